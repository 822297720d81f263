package tiles

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Check refuses all uses of tiles that [Expand] could not turn into right code.
func Check(m *ir.Module, pointers analysis.Pointers) []ir.Problem {
	if !slices.ContainsFunc(m.Funcs(), func(f *ir.Func) bool { return f.Contains(isOfTiles) }) && !m.IsOfTiles() {
		return nil
	}
	c := &checker{module: m, pointers: pointers, refusals: map[*ir.Value]*ir.Refusal{}}
	// Each step may count on those before it.
	for _, check := range []func(){c.checkPlaces, c.checkShapes, c.checkFit, c.checkEffects} {
		if check(); len(c.refusals) > 0 {
			break
		}
	}
	return m.Problems(func(v *ir.Value) *ir.Refusal { return c.refusals[v] })
}

type checker struct {
	module   *ir.Module
	pointers analysis.Pointers
	forms    forms
	refusals map[*ir.Value]*ir.Refusal
}

func (c *checker) refuse(v *ir.Value, advice, format string, args ...any) {
	c.refusals[v] = &ir.Refusal{Reason: fmt.Sprintf(format, args...), Advice: advice}
}

// checkPlaces makes sure that tiles are only in the registers of the entry.
func (c *checker) checkPlaces() {
	for _, f := range c.module.Funcs() {
		for v := range f.Values {
			switch {
			case v.Op == ir.OpTile && !c.module.IsOfTiles():
				c.refuse(v, "call it from a kernel whose first parameter is a tile.Block",
					"a tile belongs to a whole block, so only a function of tiles can have one")
			case v.Op == ir.OpCall && (slices.ContainsFunc(v.Args, isTile) || v.Callee().Contains(isOfTiles)):
				c.refuse(v, "use a loop", "a function that handles tiles cannot be recursive")
			case v.Op == ir.OpLoad && isTile(v), v.Op == ir.OpStore && isTile(v.Args[1]):
				c.refuse(v, "make it in the kernel, keep it in a variable, "+
					"and index an array of tiles by constants or in a short loop of a constant length",
					"a tile cannot lie in memory")
			}
		}
	}
}

func isTile(v *ir.Value) bool { return v.Type == ir.Tile }

// checkShapes makes sure that each tile has a form. It refuses only those whose own operation is to blame.
func (c *checker) checkShapes() {
	c.forms = findForms(c.module.Entry)
	unset := c.maybeUnset()
	for v := range c.module.Entry.Values {
		if v.Op == ir.OpTile && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return unset[a] }) {
			c.refuse(v, "start it with tile.Zeros", "this tile may be the zero value of its type")
		}
	}
	if len(c.refusals) > 0 {
		return
	}

	for v := range c.module.Entry.Values {
		if v.Op != ir.OpTile {
			continue
		}
		if kind := v.Tile().Kind; kind == ir.TileReduce || kind == ir.TileScan {
			if axis := v.Args[1]; !axis.Is(0) && !axis.Is(1) {
				c.refuse(v, "", "the axis must be the constant 0 or 1")
			}
		}
		if _, hasForm := c.forms[v]; isTile(v) && !hasForm && len(c.refusals) == 0 {
			c.refuseShape(v)
		}
	}
}

func (c *checker) refuseShape(v *ir.Value) {
	lengths := statedShape(v)
	if lengths != nil && lengths[0].IsConst() && lengths[1].IsConst() {
		c.refuse(v, "", "the shape is %d×%d, and %s", lengths[0].Bits, lengths[1].Bits, abi.TileShapeRule)
		return
	}
	c.refuse(v, "pass constants; for several shapes, write a kernel for each that calls one function",
		"a tile's shape must be known when the kernel is compiled")
}

// maybeUnset returns the tiles that no operation may have made.
func (c *checker) maybeUnset() map[*ir.Value]bool {
	entry := c.module.Entry
	unset := map[*ir.Value]bool{entry.Const(ir.Tile, 0): true}
	for before := 0; before < len(unset); {
		before = len(unset)
		for v := range entry.Values {
			if isChoice(v) && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return unset[a] }) {
				unset[v] = true
			}
		}
	}
	return unset
}

// checkFit makes sure that the arguments of each operation fit each other.
func (c *checker) checkFit() {
	for v := range c.module.Entry.Values {
		switch {
		case isChoice(v):
			for _, a := range v.Args {
				if own, other := c.forms[v].shape, c.forms[a].shape; isTile(a) && own != other {
					c.refuse(a, "", "this tile is %v, and takes the place of one that is %v", other, own)
				}
			}
		case v.IsTile(ir.TileInput):
			to, from := c.forms[v.Args[0]].shape, c.forms[v.Args[1]].shape
			if from[0] != 1 && from[0] != to[0] || from[1] != 1 && from[1] != to[1] {
				c.refuse(v, "", "%v cannot be broadcast to %v", from, to)
			}
		case v.IsTile(ir.TileMulAdd):
			c.checkProduct(v)
		}
	}
}

func (c *checker) checkProduct(v *ir.Value) {
	sum, a, b := c.forms[v.Args[0]].shape, c.forms[v.Args[1]].shape, c.forms[v.Args[2]].shape
	if a[0] != sum[0] || a[1] != b[0] || b[1] != sum[1] {
		c.refuse(v, "", "a product of %v and %v cannot be added to %v", a, b, sum)
	}
	if want := v.Tile().Factor.Sum(); want != v.Tile().Elem {
		names := map[ir.Type]string{ir.I32: "int32", ir.F32: "float32", ir.F64: "float64"}
		c.refuse(v, "", "products of these factors are added up in %s, and not in %s", names[want],
			names[v.Tile().Elem])
	}
}

// checkEffects makes sure that each instruction can be run by all threads, or else by one.
func (c *checker) checkEffects() {
	entry := c.module.Entry
	effects := findEffects(c.module)
	inWalk := map[*ir.Value]bool{}
	for _, w := range findWalks(entry) {
		c.checkWalk(w, effects)
		for v := range w.values {
			inWalk[v] = true
		}
	}

	for v := range entry.Values {
		if inWalk[v] {
			continue
		}
		reads, writes := c.pointers.Touches(v)
		switch {
		case effects.needsOwnState(v):
			c.refuse(v, "do it on the host, or use an array",
				"a function of tiles can allocate only in a function that it applies")
		case v.Op == ir.OpTile:
			if reads.Add(writes); reads.Globals || len(reads.Allocas) > 0 {
				c.refuse(v, "pass it as an argument, or read it in tile.Generate",
					"tiles are loaded from and stored to memory that the launch gives, and not to the kernel's own variables")
			}
		case len(writes.Allocas) > 0 && (writes.IsGiven() || effects.isOpaque(v)):
			c.refuse(v, "write the two in separate statements, or use //weft:inline",
				"this may change both the function's own variables and what lies outside, which needs threads")
		case len(writes.Allocas) > 0 && v.Op == ir.OpCall && effects.atomic[v.Callee()]:
			c.refuse(v, "return the value, or use //weft:inline",
				"this may both read an atomic and change the function's own variables, which needs threads")
		}
	}
}

// checkWalk makes sure that the trips of a walk can run at once, and several times.
func (c *checker) checkWalk(w *walk, effects *effects) {
	const (
		writeAdvice = "return the value, and use tile.Reduce, tile.Store or tile.AtomicAdd on the result"
		subject     = "a function that is applied to a tile runs for all elements at once, so it cannot "
	)
	header := w.next.Block
	if slices.ContainsFunc(header.Preds, w.has) && len(header.Phis()) > 0 {
		c.refuse(w.start, writeAdvice, subject+"change a variable that it has captured")
	}
	isElsewhere := func(b *ir.Block) bool { return b != header && !w.has(b) }
	for _, b := range w.blocks {
		if b.Exit == ir.Return || slices.ContainsFunc(b.Succs, isElsewhere) {
			c.refuse(w.start, "", "a function of tiles cannot defer calls while a function is applied that may panic")
			return
		}
	}

	for v := range w.values {
		_, writes := c.pointers.Touches(v)
		isCaptured := func(alloca *ir.Value) bool { return !w.has(alloca.Block) }
		switch {
		case v.Op == ir.OpTile && (len(v.Args) == 0 || v.Args[0] != w.start):
			if !v.IsTile(ir.TileBlock) && !v.IsTile(ir.TileGrid) {
				c.refuse(v, "pass the tile to tile.Map2, or take the element before", subject+"work on tiles")
			}
		case writes.IsGiven() || slices.ContainsFunc(writes.Allocas, isCaptured):
			c.refuse(v, writeAdvice, subject+"write anything but its own variables")
		case effects.isOpaque(v):
			c.refuse(v, "print an element with Tile.At, or run the kernel without a GPU",
				subject+"print, or run PTX or C++ that has an effect")
		}
	}
}

// effects says which functions do something that pointers do not show.
type effects struct {
	opaque, ownState, atomic analysis.FuncSet
}

func findEffects(m *ir.Module) *effects {
	funcs := m.Funcs()
	having := func(match func(*ir.Value) bool) analysis.FuncSet {
		found := analysis.LeadingTo(funcs, func(f *ir.Func) bool { return f.Contains(match) })
		maps.DeleteFunc(found, func(f *ir.Func, _ bool) bool { return f == m.Entry })
		return found
	}
	isAtomic := func(v *ir.Value) bool { return v.Op == ir.OpAtomic && !v.Loc.Origin.EndsWaits }
	return &effects{opaque: having(isOpaqueItself), ownState: having(needsOwnStateItself), atomic: having(isAtomic)}
}

// isOpaque reports whether v has an effect that must happen once, or gives each thread another result.
func (e *effects) isOpaque(v *ir.Value) bool {
	return isOpaqueItself(v) || v.Op == ir.OpCall && e.opaque[v.Callee()]
}

func isOpaqueItself(v *ir.Value) bool {
	if v.Op == ir.OpCall { // only a line that is printed passes its site on
		return len(v.Args) > 0 && v.Args[0].Op == ir.OpSite && !v.Args[0].Message().OwnFrame
	}
	return v.Op == ir.OpIntrinsic && v.Intrinsic().Effect != ir.Pure && !v.Loc.Origin.EndsWaits
}

// needsOwnState reports whether v uses what each thread has for itself.
func (e *effects) needsOwnState(v *ir.Value) bool {
	return needsOwnStateItself(v) || v.Op == ir.OpCall && e.ownState[v.Callee()]
}

func needsOwnStateItself(v *ir.Value) bool { return v.Op == ir.OpAllocate || v.Op == ir.OpLocal }
