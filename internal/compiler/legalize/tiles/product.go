package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// product is the plan for a [ir.TileMulAdd]. It adds a of m×k, times b of k×n, to sums of m×n.
type product struct {
	unit    unit
	factor  ir.Factor
	m, n, k int
	a, b    source

	// swapped says that the transpose is computed, from the transposes of the factors in the other order. All else
	// here describes that.
	swapped bool
	sums    layout
}

// unit is who multiplies.
type unit int

const (
	byThreads unit = iota // with ordinary arithmetic
	byWarps               // with mma.sync
	byGroups              // of four warps, with wgmma
)

// source says where a factor comes from.
type source struct {
	isFetched  bool // it lies in shared memory already
	alongDepth bool // there, its neighbours lie along k
}

// The shapes of the tensor cores' instructions. Their depth is in bytes, but for float64.
const (
	warpRows, warpCols = 16, 8
	groupRows          = 64
	maxGroupCols       = 256
	depthBytes         = 32
	groupWarps         = 4

	maxProductWarps = 8 // with more, a thread would have too few registers for its sums
	maxWarps        = 16
)

// depth returns the length along k of one instruction of the tensor cores.
func (p *product) depth() int { return max(depthBytes/p.factor.Size(), 8) }

func (p *product) resultLayout() layout {
	if p.swapped {
		return p.sums.transposed()
	}
	return p.sums
}

// planProducts picks the instructions of each product, then the number of warps, and then the layouts of the sums.
func (p *plan) planProducts() {
	p.products = map[*ir.Value]*product{}
	for v := range p.tileOps(ir.TileMulAdd) {
		p.products[v] = p.newProduct(v)
	}
	p.warps = p.countWarps()
	for _, each := range p.products {
		switch each.unit {
		case byGroups:
			each.sums = each.groupSums(p.warps)
		case byWarps:
			each.sums = each.warpSums(p.warps)
		default:
			each.sums = each.threadSums(p.warps)
		}
	}
}

func (p *plan) newProduct(v *ir.Value) *product {
	shape := p.forms[v].shape
	each := &product{
		factor: v.Tile().Factor, m: shape[down], n: shape[across], k: p.forms[v.Args[1]].shape[across],
		a: p.sourceOf(v.Args[1], across), b: p.sourceOf(v.Args[2], down),
	}
	arch := intrinsic.WarpProductArch(each.factor)
	if arch == "" || !p.has(arch) || each.k < each.depth() {
		return each
	}

	if p.GroupProducts && p.isHopper() && each.factor != ir.FactorFloat64 {
		// Only the first factor can come through registers, where its order does not matter.
		isInOrder := func(s source) bool { return s.isFetched && (s.alongDepth || each.factor.Size() == 2) }
		gains := each.m < groupRows || each.b.isFetched && !isInOrder(each.b) && isInOrder(each.a)
		if gains && each.n >= groupRows && each.m >= warpCols {
			each.swapped = true
			each.m, each.n, each.a, each.b = each.n, each.m, each.b, each.a
		}
		if each.m >= groupRows && each.n >= warpCols {
			each.unit = byGroups
			return each
		}
	}
	if p.WarpProducts && each.m >= warpRows && each.n >= warpCols {
		each.unit = byWarps
	}
	return each
}

// sourceOf describes a factor whose depth lies along some axis.
func (p *plan) sourceOf(t *ir.Value, depthAxis int) source {
	for t.IsTile(ir.TileTranspose) {
		t, depthAxis = t.Args[0], 1-depthAxis
	}
	if p.ringOf[t] == nil {
		return source{alongDepth: true}
	}
	return source{isFetched: true, alongDepth: p.innerOf(t) == depthAxis}
}

// countWarps returns how many warps are to compute.
func (p *plan) countWarps() int {
	// More threads hide more of the time that memory takes. But each must have enough to do.
	wordsEach, most := 16, maxWarps
	if len(p.products) > 0 {
		wordsEach, most = 128, maxProductWarps
	}
	warps := 1
	for v := range p.entry.Values {
		if f := p.forms[v]; isTile(v) && p.ringOf[v] == nil {
			warps = max(warps, max(f.len(), f.bytes()/4)/(wordsEach*warpSize))
		}
	}

	for _, each := range p.products {
		words := each.m * each.n * int(each.factor.Sum().Size()) / 4
		switch {
		case each.unit == byGroups && each.m > groupRows:
			warps = max(warps, 2*groupWarps)
		case each.unit == byGroups:
			warps = max(warps, groupWarps)
		case words >= 128*128:
			warps = max(warps, maxProductWarps)
		default:
			warps = max(warps, min(words/(warpRows*warpCols*2), groupWarps))
		}
	}
	return min(warps, most)
}

// multiply returns the sums after a product.
func (e *emitter) multiply(v *ir.Value) *held {
	p := e.products[v]
	sums, a, b := e.held[v.Args[0]], e.held[v.Args[1]], e.held[v.Args[2]]
	if p.swapped {
		sums, a, b = sums.transposed(), b.transposed(), a.transposed()
	}

	out := &held{form: sums.form, layout: p.sums, registers: slices.Clone(e.registersOf(sums, p.sums))}
	if p.unit != byGroups || a.shared != nil || !suitsGroups(b.shared, down) {
		e.awaitFactors()
	}
	switch p.unit {
	case byGroups:
		e.multiplyByGroups(p, out, a, b)
	case byWarps:
		e.multiplyByWarps(p, out, a, b)
	default:
		e.multiplyByThreads(p, out, a, b)
	}
	if p.swapped {
		return out.transposed()
	}
	return out
}

// inSharedMemory returns where factors lie in shared memory. It writes those that are not there yet to the scratch
// memory.
func (e *emitter) inSharedMemory(factors ...*held) []*sharedTile {
	places, used := make([]*sharedTile, len(factors)), 0
	for i, h := range factors {
		if places[i] = h.shared; h.shared != nil {
			continue
		}
		if used == 0 {
			e.meet()
		}
		places[i] = e.scratchTile(h.form, h.likelyInner(), used)
		e.writeShared(places[i], e.spread(h))
		used += roundUp(h.bytes(), sharedAlign)
	}
	if used > 0 {
		e.meet()
	}
	return places
}

// slicer gives the elements of a factor that a thread needs for the depths from k on, as positions from there.
type slicer func(k int) func(at step) *ir.Value

// readSlices reads a factor from shared memory, one slice at a time. The layout is that of a slice.
func (e *emitter) readSlices(from *sharedTile, slice layout, depthAxis int) slicer {
	return func(k int) func(step) *ir.Value {
		registers := e.readShared(from, slice, along(depthAxis, k))
		return func(at step) *ir.Value { return registers[slice.register(at)] }
	}
}

// firstFactorSlices gives the first factor to tensor cores. One that is in registers stays there, if its layout allows.
func (e *emitter) firstFactorSlices(p *product, a *held) slicer {
	slice := p.firstFactor()
	if a.shared != nil {
		return e.readSlices(a.shared, slice, across)
	}
	whole := layout{slices.Concat(slice.registers, powers(across, p.depth(), p.k)), slice.threads}
	registers := e.registersOf(a, whole)
	return func(k int) func(step) *ir.Value {
		return func(at step) *ir.Value { return registers[whole.register(at.plus(along(across, k)))] }
	}
}
