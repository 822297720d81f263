package opt

import (
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/abi/strided"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

const (
	// maxHoistDepth is how many pointers the host follows for a kernel, one after the other.
	maxHoistDepth = 6

	// maxHoistedFrame is the size of a frame past which nothing more is hoisted. Large frames make launches slow.
	maxHoistedFrame = 2 << 10
)

// HoistArguments has the host load what a kernel reads at fixed places of the host's data, and pass it as parameters:
//
//	func k(p ptr)                  func k(p ptr, p.x ptr, p.x.len i64)
//	v1 = load ptr p          →     check i < p.x.len
//	v2 = load i64 p+8              store p.x[i]
//	check i < v2
//	store v1[i]
//
// A captured slice is then all that a slice argument is: its length can join a guard, and its elements can be known not
// to overlap others. And what is no longer read on the device need not be copied there.
//
// That is allowed if the kernel does not write those places. The pass sees to it that it does not through the same
// pointer. Whether another leads there depends on the data, so the launch finds that out.
//
// It returns the pointers of the module as it leaves it.
func HoistArguments(m *ir.Module, pointers analysis.Pointers, clean func(*ir.Func)) analysis.Pointers {
	h := hoister{Func: m.Entry, plan: m.Entry.Kernel.Reach, places: map[[2]int64]int64{}, params: map[slot]*ir.Value{}}
	for range maxHoistDepth {
		if !h.round(pointers) {
			break
		}
		h.Commit()
		clean(m.Entry)
		pointers = analysis.NewPointers(m)
	}
	return pointers
}

type hoister struct {
	*ir.Func
	plan   *reach.Plan
	places map[[2]int64]int64 // in the frame, by that of a pointer and the offset from it
	params map[slot]*ir.Value
}

// slot is a scalar in the frame.
type slot struct {
	place int64
	typ   ir.Type
}

// round hoists the loads through the parameters that there are, and reports whether there were any.
func (h *hoister) round(pointers analysis.Pointers) (changed bool) {
	for v := range h.Values {
		if v.Op != ir.OpLoad || v.Hint != ir.NoHint || h.plan.FrameSize > maxHoistedFrame {
			continue
		}
		base, offset := v.Args[0].Base()
		if base.Op != ir.OpParam {
			continue
		}
		entry := h.Kernel.Entry(int(base.Index))
		if entry == nil || entry.Target == nil || pointers.MayWrite(h.Func, int(base.Index)) {
			continue
		}
		if param := h.paramFor(*entry, offset, v.Type); param != nil {
			v.ReplaceWith(param)
			changed = true
		}
	}
	return changed
}

// paramFor returns the parameter that stands for a load from an entry's target, or nil if none can.
func (h *hoister) paramFor(from reach.Entry, offset int64, t ir.Type) *ir.Value {
	if from.Target.Kind == reach.Buffer {
		place, _ := h.step(reach.Step{Op: reach.Open, From: from.Address(), Size: 3 * abi.WordSize, Path: from.Path})
		return h.wordOf(reach.Link{Path: from.Path}, place, offset, t)
	}

	shape := &h.plan.Shapes[from.Target.Elem]
	if offset < 0 || offset+t.Size() > shape.Size || offset%t.Size() != 0 {
		return nil
	}
	load := reach.Step{Op: reach.Load, From: from.Address(), Assumed: true, Path: from.Path}
	link, isLink := h.plan.LinkAt(shape, offset)
	if !isLink {
		if t == ir.Ptr {
			return nil
		}
		load.Offset, load.Size = offset, t.Size()
		place, _ := h.step(load)
		return h.param(t, describeNumber(shape, offset, from.Path, place))
	}

	switch link.Kind {
	case reach.Pointer, reach.Buffer, reach.Slice, reach.String:
	default: // only the kernel can ask what an interface or a func holds
		return nil
	}
	within := offset - link.Offset
	load.Offset, load.Size, load.IsLink = link.Offset, h.plan.Size(&link), true
	place, isNew := h.step(load)
	link.Offset, link.Path = place, from.Path+link.Path
	if isNew {
		entry := reach.Entry{Link: link}
		if link.Kind == reach.Pointer || link.Kind == reach.Buffer {
			entry.Target = &link
		}
		h.plan.Entries = append(h.plan.Entries, entry)
	}
	return h.wordOf(link, place, within, t)
}

// step adds a step to the plan, unless it has it, and returns the place of what it gives.
func (h *hoister) step(s reach.Step) (place int64, isNew bool) {
	key := [2]int64{s.From, s.Offset<<8 | s.Size}
	if place, ok := h.places[key]; ok {
		return place, false
	}
	s.To = h.plan.Grow(s.Size)
	h.places[key] = s.To
	h.plan.Steps = append(h.plan.Steps, s)
	return s.To, true
}

// wordOf returns the parameter for the address, the length or the capacity of a link at some place of the frame.
// It returns nil if the word is loaded as something else.
func (h *hoister) wordOf(link reach.Link, place, within int64, t ir.Type) *ir.Value {
	switch {
	case within == 0 && t == ir.Ptr:
		return h.param(t, abi.Param{Name: link.Path, Offset: place, Align: 1})
	case within == abi.WordSize && t == ir.I64:
		return h.param(t, abi.Param{Name: link.Path + ".len", Offset: place + within, Length: true})
	case within == 2*abi.WordSize && t == ir.I64:
		return h.param(t, abi.Param{Name: link.Path + ".cap", Offset: place + within, Length: true})
	}
	return nil
}

// describeNumber describes the parameter for plain data at some offset of a shape.
func describeNumber(shape *reach.Shape, offset int64, path string, place int64) abi.Param {
	const layoutSize = int64(unsafe.Sizeof(strided.Layout{}))
	for _, layout := range shape.Views {
		if within := offset - layout; 0 <= within && within < layoutSize {
			isLastStride := within == layoutSize-abi.WordSize
			return abi.Param{Name: fmt.Sprint(path, ".layout.", within), Offset: place, LastStride: isLastStride}
		}
	}
	if offset > 0 {
		path += fmt.Sprint("+", offset)
	}
	return abi.Param{Name: path, Offset: place}
}

func (h *hoister) param(t ir.Type, p abi.Param) *ir.Value {
	key := slot{place: p.Offset, typ: t}
	if h.params[key] == nil {
		p.Wide = t == ir.I64
		p.LastStride = p.LastStride && p.Wide
		h.Kernel.Params = append(h.Kernel.Params, p)
		h.params[key] = h.AddParam(t)
	}
	return h.params[key]
}
