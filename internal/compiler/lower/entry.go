package lower

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// kernelEntry returns the function that the GPU starts. Its parameters are the scalars of the argument frame. It puts
// them together into Go values, by the plan of package abi that the host follows too, and calls the kernel:
//
//	func saxpy(t gpu.Thread, a float32, x []float32)
//
//	entry(a f32, x ptr, x.len i64):
//		saxpy(a, x, x.len, x.len)
func (l *lowerer) kernelEntry(kernel *ssa.Function) (*ir.Func, error) {
	plan := gotypes.PlanOf(kernel.Signature)
	e := l.newEntry(kernel, l.frameSize(plan))
	args := []value{nil} // a gpu.Thread holds no scalars
	if l.ofTiles = abi.IsOfTiles(gotypes.TypeOf(kernel.Signature)); l.ofTiles {
		e.Kernel.Tiles = new(abi.Tiles)
		args[0] = e.tileBlock()
	}
	for i, param := range plan.Params {
		declared := kernel.Signature.Params().At(1 + i)
		name := declared.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("arg", 1+i)
		}
		e.at(declared.Pos())
		args = append(args, e.argument(param.Form, abi.Holder{}, param.Offset, name))
	}

	e.at(kernel.Pos())
	e.self(kernel)(args)
	return e.finish()
}

// frameSize returns the bytes that a launch fills by the plan: with the parameters, and the values of interfaces.
func (l *lowerer) frameSize(plan *abi.Plan) int64 {
	size := plan.Size
	for _, binding := range l.Bindings {
		if binding.Type == nil {
			continue
		}
		if held, err := binding.Type(l.prog); err == nil { // an error is reported at the parameter
			size = max(size, binding.Data+abi.FormOf(gotypes.TypeOf(held)).Room())
		}
	}
	return size
}

// newEntry starts the entry function for a kernel or a body, whose launch fills that many bytes of the frame.
func (l *lowerer) newEntry(root *ssa.Function, size int64) *entryBuilder {
	origin := *l.origin(root)
	origin.Hidden = true // or a stack would show the kernel twice
	entry := ir.NewFunc(root.String(), &origin, nil, nil)
	entry.Kernel = new(ir.Kernel)

	l.plan.FrameSize = size
	l.plan.Self = l.plan.Grow(abi.WordSize)
	l.unseen[root] = true
	start := ir.At(entry.Blocks[0], &ir.Loc{Origin: &origin, Pos: origin.Pos})
	l.entry = &entryBuilder{function: &function{lowerer: l, Builder: start}}
	return l.entry
}

// self returns what calls the kernel or the body, with what that has captured.
func (e *entryBuilder) self(root *ssa.Function) (call func(args []value)) {
	if !captures(root) {
		return func(args []value) { e.callFunction(root, args) }
	}
	closure, err := e.rootFunc(root, e.plan.Self, "", e.Captured)
	if err != nil {
		e.err = errors.Join(e.err, err)
		return func([]value) {}
	}
	return func(args []value) { e.callFunction(root, append([]value{closure}, args...)) }
}

// rootFunc is [entryBuilder.hostFunc] for a closure that the launch itself puts in the frame.
func (e *entryBuilder) rootFunc(fn *ssa.Function, offset int64, name string, captured Captured) (value, error) {
	e.funcRoots = append(e.funcRoots, reach.Entry{Link: reach.Link{Kind: reach.Func, Offset: offset, Path: name}})
	index := len(e.hostClosures)
	v, err := e.hostFunc(fn, offset, name, captured)
	e.hostClosures[index].isArgument = true
	return v, err
}

func (e *entryBuilder) finish() (*ir.Func, error) {
	if size := e.plan.FrameSize - abi.WordSize; size > abi.MaxArgumentBytes { // Self is no parameter
		e.refuse(nil, "pass large values by pointer or in a slice",
			"the arguments take %d bytes, and the limit is %d", size, abi.MaxArgumentBytes)
	}
	e.Return()
	return e.Func, e.err
}

// fail notes that a func or a type cannot be found in source.
func (e *entryBuilder) fail(name string, err error) {
	if !errors.Is(err, source.ErrNotLoaded) { // then lowering starts again once it is
		e.err = errors.Join(e.err, within(name, err))
	}
}

// entryBuilder builds the entry function. Each method that returns a value takes a form, the offset at which that lies
// in the frame, and a name for messages and debuggers, such as "scene.lights[2]".
type entryBuilder struct {
	*function
	err error // from finding in source the functions and types that the arguments are bound to
}

// param adds a parameter to the entry function, and notes where the host is to find it in the frame.
func (e *entryBuilder) param(t ir.Type, p abi.Param) *ir.Value {
	p.Wide = t == ir.I64
	e.Kernel.Params = append(e.Kernel.Params, p)
	return e.AddParam(t)
}

// argument rebuilds a Go value from the frame. In is the field that it is, if any.
func (e *entryBuilder) argument(form *abi.Form, in abi.Holder, offset int64, name string) value {
	// The plan refuses these for their private fields, which would mean nothing to the user.
	if abi.IsThread(form.Type) || abi.IsTile(form.Type) {
		return e.refuseArgument(form, name)
	}

	switch form.Kind {
	case abi.Plain:
		return e.plainArgument(form, offset, name)
	case abi.Memory:
		return e.memoryArgument(form, offset, name)
	case abi.Bound:
		return e.boundArgument(form, offset, name)
	case abi.Struct:
		return e.structArgument(form, offset, name)
	case abi.Array:
		return e.arrayArgument(form, offset, name)
	case abi.Linked:
		return e.linkedArgument(form, in, offset, name)
	default:
		panic(abi.Unknown(form.Kind))
	}
}

// plainArgument takes plain data as one parameter for each scalar, or if it has too many, as the address of a copy.
func (e *entryBuilder) plainArgument(form *abi.Form, offset int64, name string) value {
	held := e.layout(gotypes.Source(form.Type))
	if held.indirect {
		return value{e.param(ir.Ptr, abi.Param{Name: name, Offset: offset, Bytes: held.size, Align: held.align})}
	}

	var scalars value
	for _, each := range held.leaves {
		isLastStride := form.EndsInStride && each.offset == form.Size-abi.WordSize
		p := abi.Param{Name: name, Offset: offset + each.offset, LastStride: isLastStride}
		scalars = append(scalars, e.param(each.typ, p))
	}
	return scalars
}

// memoryArgument makes a value of one scalar for each slot.
func (e *entryBuilder) memoryArgument(form *abi.Form, offset int64, name string) value {
	var scalars value
	var length *ir.Value
	for i, slot := range form.Slots {
		at := offset + int64(i)*abi.WordSize
		switch slot {
		case abi.Address:
			scalars = append(scalars, e.param(ir.Ptr, abi.Param{Name: name, Offset: at, Align: form.Elem.Type.Align()}))
		case abi.Length:
			length = e.param(ir.I64, abi.Param{Name: name + ".len", Offset: at, Length: true})
			scalars = append(scalars, length)
		case abi.Capacity:
			scalars = append(scalars, length) // with no parameter of its own, the optimiser knows the two to be equal
		default:
			panic(abi.Unknown(slot))
		}
	}
	return scalars
}

// structArgument puts the fields together in memory, which works however the struct is held.
func (e *entryBuilder) structArgument(form *abi.Form, offset int64, name string) value {
	t := gotypes.Source(form.Type)
	whole := e.slot(t, "parameter "+name)
	whole.Slot().Frozen = true
	for i, field := range form.Fields {
		address := e.Offset(whole, field.Offset)
		v := e.argument(field.Form, abi.Holder{Struct: form.Type, Field: i}, offset+field.Offset, name+"."+field.Name)
		e.store(gotypes.Source(field.Type), address, v)
	}
	return e.part(t, whole)
}

// arrayArgument puts the elements together in memory.
func (e *entryBuilder) arrayArgument(form *abi.Form, offset int64, name string) value {
	t := gotypes.Source(form.Type)
	whole := e.slot(t, "parameter "+name)
	whole.Slot().Frozen = true

	// A huge array is refused for its size in the end, and should not cost much until then.
	for i := range min(form.Len, abi.MaxArgumentBytes/max(form.Elem.Size, 1)+1) {
		within := i * form.Elem.Size
		address := e.Offset(whole, within)
		v := e.argument(form.Elem, abi.Holder{}, offset+within, fmt.Sprintf("%s[%d]", name, i))
		e.store(gotypes.Source(form.Elem.Type), address, v)
	}
	return e.part(t, whole)
}

// boundArgument returns the func or interface that the request fixes at offset.
func (e *entryBuilder) boundArgument(form *abi.Form, offset int64, name string) value {
	t := gotypes.Source(form.Type)
	i := slices.IndexFunc(e.Bindings, func(b Binding) bool { return b.Offset == offset })
	if i < 0 {
		return e.refuse(t, "give example arguments, with weft.For",
			"the kernel is compiled for the value of parameter %s, and none is given", name)
	}

	v, err := e.boundValue(t, e.Bindings[i], name)
	if err == nil {
		return v
	}
	// If the source is only not loaded yet, lowering starts again once it is.
	if !errors.Is(err, source.ErrNotLoaded) {
		e.err = errors.Join(e.err, fmt.Errorf("parameter %s: %w", name, err))
	}
	return e.zero(t)
}

// boundValue returns the value of type t that a binding stands for.
func (e *entryBuilder) boundValue(t types.Type, binding Binding, name string) (value, error) {
	switch {
	case binding.Func != nil:
		fn, err := binding.Func(e.prog)
		if err != nil {
			return nil, err
		}
		return e.rootFunc(fn, binding.Offset, name, binding.Captured)

	case binding.Type != nil:
		held, err := binding.Type(e.prog)
		if err != nil {
			return nil, err
		}
		form := abi.FormOf(gotypes.TypeOf(held))
		content := e.argument(form, abi.Holder{}, binding.Data, name)
		return e.makeInterface(held, content), nil
	}
	return e.zero(t), nil
}

func (e *entryBuilder) refuseArgument(form *abi.Form, name string) value {
	t := gotypes.Source(form.Type)
	advice := "pass what the kernel needs of it as numbers, or in a slice"
	if isTile(t) {
		advice = "pass a gpu.View2, and load the tile from that"
	}
	return e.refuse(t, advice, "parameter %s has type %s, which cannot be passed to a GPU", name, typeName(t))
}
