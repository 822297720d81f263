package tiles

import "github.com/weft-gpu/weft/internal/compiler/ir"

// assignLayouts gives each tile a layout. A product dictates that of its sums. Each layout is then handed on to the
// tiles that meet it, so that few elements have to move between threads. What is left over gets the layout that suits
// its memory, the largest tile first. Where two that meet differ all the same, the code moves one.
func (p *plan) assignLayouts() {
	p.layouts = map[*ir.Value]layout{}
	for v, product := range p.products {
		p.layouts[v] = product.resultLayout()
	}
	for {
		for before := -1; before < len(p.layouts); {
			before = len(p.layouts)
			for v := range p.entry.Values {
				p.handOn(v)
			}
		}
		seed, inner := p.largestWithoutLayout()
		if seed == nil {
			return
		}
		p.layouts[seed] = streaming(p.forms[seed], inner, p.warps)
	}
}

// lacksLayout reports whether v is a tile that needs one and has none. One whose elements are all equal has every
// layout.
func (p *plan) lacksLayout(v *ir.Value) bool {
	_, has := p.layouts[v]
	return isTile(v) && !has && !v.IsTile(ir.TileFull)
}

// handOn passes layouts between a tile and those that it is made from.
func (p *plan) handOn(v *ir.Value) {
	if !isTile(v) {
		return
	}
	turn := func(l layout, to *ir.Value) layout {
		if v.IsTile(ir.TileTranspose) {
			return l.transposed()
		}
		return l.within(p.forms[to].shape)
	}
	sources := v.Args
	if v.IsTile(ir.TileMulAdd) { // its factors are read in layouts of their own
		sources = sources[:1]
	}

	for _, source := range sources {
		if !isTile(source) {
			continue
		}
		own, hasOwn := p.layouts[v]
		theirs, hasTheirs := p.layouts[source]
		from, to := p.forms[source].len(), p.forms[v].len()
		switch {
		case hasTheirs && !hasOwn && from >= to:
			p.layouts[v] = turn(theirs, v)
		case hasOwn && p.lacksLayout(source) && from <= to:
			p.layouts[source] = turn(own, source)
		}
	}
}

// largestWithoutLayout returns such a tile, or nil, and the axis along which it is best spread.
func (p *plan) largestWithoutLayout() (seed *ir.Value, inner int) {
	best := 0
	consider := func(t *ir.Value, axis, rank int) {
		if score := 2*p.forms[t].len() + rank; p.lacksLayout(t) && score > best {
			seed, inner, best = t, axis, score
		}
	}
	for v := range p.entry.Values {
		if v.Op == ir.OpTile && v.Tile().Kind.IsAccess() {
			consider(accessed(v), p.innerOf(v), 1)
		}
		consider(v, across, 0)
	}
	return seed, inner
}
