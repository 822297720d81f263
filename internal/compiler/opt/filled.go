package opt

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// SkipZeroing finds the shared arrays that a block fills before it reads them, and marks them as in no need of
// clearing. That saves the stores, and a barrier before the first load.
//
//	tile[ty][tx] = in[i]
//	t.Sync()
//	out[j] = tile[tx][ty]
//
// Ranges tell which bytes may ever be read. Each must be written by some thread, whichever way that takes, and a
// barrier must lie between that store and the first read of any thread; see rehearse.go. A thread that panics leaves
// its bytes unwritten while the others go on, so an array stays cleared if a check remains before its stores.
func SkipZeroing(m *ir.Module) {
	kernel, funcs := m.Entry, m.Funcs()
	if slices.Contains(kernel.Kernel.Block[:], 0) {
		return
	}
	usedElsewhere := ir.Globals(slices.DeleteFunc(funcs, func(f *ir.Func) bool { return f == kernel }))
	for _, g := range ir.Globals([]*ir.Func{kernel}) {
		if !g.Space.IsShared() || g.Scratch || slices.Contains(usedElsewhere, g) {
			continue
		}
		if array := (sharedArray{kernel.Addr(g)}); array.isFilledFirst(kernel) {
			scratch := *g // other variants share g
			scratch.Scratch = true
			array.address.ReplaceWith(kernel.Addr(&scratch))
			kernel.Commit()
		}
	}
}

// sharedArray is the memory of one call of gpu.Shared, or that of gpu.DynamicShared.
type sharedArray struct{ address *ir.Value }

func (a sharedArray) holds(p *ir.Value) bool { return p.Root() == a.address }

func (a sharedArray) isDynamic() bool { return a.address.Global().Space == ir.DynamicShared }

// followedBytes is how much of the dynamic memory is followed. The last byte stands for all after it too.
const followedBytes = 48 << 10

func (a sharedArray) size() int64 {
	if a.isDynamic() {
		return followedBytes
	}
	return a.address.Global().Size
}

func (a sharedArray) isFilledFirst(kernel *ir.Func) bool {
	if a.escapes(kernel) {
		return false
	}
	written := rehearse(kernel, a)
	if !slices.Contains(written, true) {
		return false
	}
	if a.isDynamic() {
		written[followedBytes-1] = false
	}
	for i, isRead := range a.mayBeRead(kernel) {
		if isRead && !written[i] {
			return false
		}
	}
	return true
}

// escapes reports whether an address in the array is used other than to reach memory then and there.
func (a sharedArray) escapes(f *ir.Func) bool {
	for v := range f.Values {
		addresses := 0 // how many of the first arguments are
		switch v.Op {
		case ir.OpOffset, ir.OpLoad, ir.OpStore, ir.OpAtomic, ir.OpZero:
			addresses = 1
		case ir.OpMove:
			addresses = 2
		}
		if slices.ContainsFunc(v.Args[addresses:], a.holds) {
			return true
		}
	}
	return false
}

// access is a part of the array. Its size is that of the whole array if it is not known.
type access struct {
	start *ir.Value
	size  int64
}

// readBy returns what v reads of the array, if anything.
func (a sharedArray) readBy(v *ir.Value) (read access, ok bool) {
	switch v.Op {
	case ir.OpLoad:
		read = access{v.Args[0], v.Type.Size()}
	case ir.OpAtomic:
		read = access{v.Args[0], v.Args[len(v.Args)-1].Type.Size()} // for a load that of a pointer, which is enough
	case ir.OpMove:
		read = access{v.Args[1], a.size()}
		if bytes := v.Args[2]; bytes.IsConst() {
			read.size = bytes.Bits
		}
	default:
		return read, false
	}
	return read, a.holds(read.start)
}

// writtenBy returns what v surely writes of the array, if anything.
func (a sharedArray) writtenBy(v *ir.Value) (written access, ok bool) {
	switch {
	case v.Op == ir.OpStore:
		written = access{v.Args[0], v.Args[1].Type.Size()}
	case (v.Op == ir.OpZero || v.Op == ir.OpMove) && v.Args[len(v.Args)-1].IsConst():
		written = access{v.Args[0], v.Args[len(v.Args)-1].Bits}
	default:
		return written, false
	}
	return written, a.holds(written.start)
}

// mayBeRead tells for each byte whether any thread may ever read it.
func (a sharedArray) mayBeRead(f *ir.Func) []bool {
	isRead := make([]bool, a.size())
	ranges := analysis.NewRanges(f, f.Kernel)
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		read, ok := a.readBy(v)
		if !ok {
			return
		}
		starts, ok := a.offsetsOf(read.start, ranges)
		if !ok {
			starts, read.size = []int64{0}, a.size()
		}
		for _, start := range starts {
			if a.isDynamic() {
				start = min(start, followedBytes-1)
			}
			mark(isRead, start, start+read.size)
		}
	})
	return isRead
}

// offsetsOf lists where in the array p may point. It fails if the list would be longer than the array.
func (a sharedArray) offsetsOf(p *ir.Value, ranges *analysis.Ranges) (offsets []int64, ok bool) {
	if p == a.address {
		return []int64{0}, true
	}
	bases, ok := a.offsetsOf(p.Args[0], ranges)
	index := indexBounds(p.Args[1], ranges, maxSumDepth)
	if !ok || !index.Within(analysis.Between(-a.size(), a.size())) || int64(len(bases))*(index.Hi-index.Lo) > a.size() {
		return nil, false
	}
	for _, base := range bases {
		for i := index.Lo; i <= index.Hi; i++ {
			offsets = append(offsets, base+i*p.Scale)
		}
	}
	return offsets, true
}

const maxSumDepth = 4

// indexBounds bounds an I64. Beyond its range, it knows that j stops at 24 in "for j := 0; j < 32; j += 8".
func indexBounds(v *ir.Value, ranges *analysis.Ranges, depth int) analysis.Interval {
	bounds := ranges.Of(v)
	switch {
	case v.Op == ir.OpAdd && depth > 0:
		x, y := indexBounds(v.Args[0], ranges, depth-1), indexBounds(v.Args[1], ranges, depth-1)
		if x.Within(signed32) && y.Within(signed32) {
			return bounds.Meet(analysis.Between(x.Lo+y.Lo, x.Hi+y.Hi))
		}
	case v.Op == ir.OpPhi && len(v.Args) == 2 && bounds.Within(signed32):
		for i, next := range v.Args {
			if first := v.Args[1-i]; first.IsConst() && next.Op == ir.OpAdd && next.Args[0] == v {
				start, step := ranges.Of(first), ranges.Of(next.Args[1])
				isSmall := start.Within(signed32) && step.Within(analysis.Between(1, 1<<16)) // so it never wraps
				if isSmall && next.Args[1].IsConst() && bounds.Hi >= start.Lo {
					bounds.Hi -= (bounds.Hi - start.Lo) % step.Lo
				}
			}
		}
	}
	return bounds
}

// mark sets the flags from one index up to the other, as far as they exist.
func mark(flags []bool, from, to int64) {
	for i := max(from, 0); i < min(to, int64(len(flags))); i++ {
		flags[i] = true
	}
}
