package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// A closure of the host reaches the device as the addresses of the variables that it captures. So the code is the same
// whether Go has captured a variable by value or by reference, which depends on how the program was built:
//
//	func(i int) { y[i] *= a }    →    entry(n i64, y ptr, a ptr):
//	                                      c = alloca
//	                                      store c+8 y
//	                                      store c+16 a
//	                                      call body c i
//
// The pass hoist-arguments later has the host load what is only read, so that a becomes a parameter itself.

// FuncFinder gives the function of a func value, which has that type in source.
type FuncFinder func(*source.Program, *types.Signature) (*ssa.Function, error)

// TypeFinder gives the dynamic type of an interface.
type TypeFinder func(*source.Program) (types.Type, error)

// Captured tells which of a closure's variables are known for good, by their indices. It may be nil.
type Captured func(vars []executable.Variable) (map[int]Inner, error)

// Inner is what a captured func or interface holds. One of Func and Type is set.
type Inner struct {
	Func     FuncFinder
	Captured Captured // by Func
	Type     TypeFinder
}

// hostClosure is a function of which the host has a func value.
type hostClosure struct {
	reach.Closure
	fn         *ssa.Function
	freeVars   []int  // the index among fn.FreeVars of each variable
	path       string // that leads to it
	isArgument bool   // the program has passed it to the launch itself
}

// newHostClosure finds out what the host's func value of fn holds.
func (l *lowerer) newHostClosure(fn *ssa.Function, path string) (c *hostClosure, err error) {
	c = &hostClosure{Closure: reach.Closure{Name: RuntimeName(fn)}, fn: fn, path: path}
	if captures(fn) {
		c.Variables, c.freeVars, err = l.prog.Captures(fn)
	}
	l.hostClosures = append(l.hostClosures, c)
	return c, err
}

// variableType returns the type of a captured variable.
func (c *hostClosure) variableType(i int) types.Type {
	t := c.fn.FreeVars[c.freeVars[i]].Type()
	if isMethodValue(c.fn) {
		return t
	}
	return elemOf(t)
}

// isMethodValue reports whether a function that captures has a receiver by value, and not the addresses of variables.
func isMethodValue(fn *ssa.Function) bool { return fn.Parent() == nil }

// closureOver returns a func value whose variables lie at the given addresses.
func (f *function) closureOver(c *hostClosure, addresses []*ir.Value) value {
	captured := make([]value, len(c.fn.FreeVars))
	for i, address := range addresses {
		captured[c.freeVars[i]] = value{address}
		if isMethodValue(c.fn) {
			captured[0] = f.load(c.variableType(i), address)
		}
	}
	for i, v := range c.fn.FreeVars {
		if captured[i] == nil { // only dead code mentions it
			captured[i] = f.zero(v.Type())
		}
	}
	return f.closure(c.fn, captured)
}

// hostFunc returns the func value whose closure the host has at an offset of the frame.
// Name leads to it, and is "" for the kernel itself.
func (e *entryBuilder) hostFunc(fn *ssa.Function, offset int64, name string, captured Captured) (value, error) {
	c, err := e.newHostClosure(fn, name)
	if err != nil || !captures(fn) {
		return e.value(fn), err
	}
	var inner map[int]Inner
	if captured != nil {
		if inner, err = captured(c.Variables); err != nil {
			return nil, err
		}
	}

	first := e.plan.Grow(int64(len(c.Variables)) * abi.WordSize)
	step := reach.Step{Op: reach.Capture, From: offset, To: first, Func: len(e.hostClosures) - 1, Path: name}
	e.plan.Steps = append(e.plan.Steps, step)

	var addresses []*ir.Value
	for i, v := range c.Variables {
		t, at, path := c.variableType(i), first+int64(i)*abi.WordSize, joinPath(name, v.Name)
		if held, isKnown := inner[i]; isKnown {
			addresses = append(addresses, e.knownVariable(t, at, path, held))
		} else {
			addresses = append(addresses, e.link(types.NewPointer(t), abi.Holder{}, at, path).scalar())
		}
	}
	return e.closureOver(c, addresses), nil
}

func joinPath(closure, variable string) string {
	if closure == "" {
		return variable
	}
	return closure + "." + variable
}

// knownVariable returns the address of a copy of a captured func or interface. As the copy has a constant key, calls
// through it become direct. The variable's own address is at an offset of the frame.
func (e *entryBuilder) knownVariable(t types.Type, offset int64, name string, held Inner) *ir.Value {
	size := e.layout(t).size
	at := e.plan.Grow(size)
	e.plan.Steps = append(e.plan.Steps, reach.Step{Op: reach.Load, From: offset, To: at, Size: size, Path: name})

	v, err := e.knownValue(t, at, name, held)
	if err != nil {
		e.fail(name, err)
		v = e.zero(t)
	}
	copied := e.slot(t, "variable "+name)
	copied.Slot().Frozen = true
	e.store(t, copied, v)
	return copied
}

func (e *entryBuilder) knownValue(t types.Type, offset int64, name string, held Inner) (value, error) {
	if held.Func != nil {
		fn, err := held.Func(e.prog, t.Underlying().(*types.Signature))
		if err != nil {
			return nil, err
		}
		return e.hostFunc(fn, offset, name, held.Captured)
	}

	dynamic, err := held.Type(e.prog)
	if err != nil {
		return nil, err
	}
	e.addHostType(dynamic)
	e.links = append(e.links, frameLink{typ: t, dynamic: dynamic, offset: offset, path: name})
	data := e.param(ir.Ptr, abi.Param{Name: name, Offset: offset + abi.WordSize, Align: 1})
	return interfaceValue(e.Int64(e.typeKey(dynamic)), data), nil
}

// link returns a pointer, a slice or a string that the frame has at some offset, and notes it for the plan.
func (e *entryBuilder) link(t types.Type, in abi.Holder, offset int64, name string) value {
	e.links = append(e.links, frameLink{typ: t, in: in, offset: offset, path: name})
	start := e.param(ir.Ptr, abi.Param{Name: name, Offset: offset, Align: 1})
	if !isSlice(t) && !isString(t) {
		return value{start}
	}
	length := e.param(ir.I64, abi.Param{Name: name + ".len", Offset: offset + abi.WordSize, Length: true})
	if isString(t) {
		return stringValue(start, length)
	}
	return sliceValue(start, length, length)
}

// linkedArgument is [entryBuilder.link] for a form of a kernel's arguments.
func (e *entryBuilder) linkedArgument(form *abi.Form, in abi.Holder, offset int64, name string) value {
	t := gotypes.Source(form.Type)
	if in.Struct == nil && whyNoForm(t) != "" {
		return e.refuseArgument(form, name)
	}
	v := e.link(t, in, offset, name)
	e.links[len(e.links)-1].isArgument = true
	return v
}

// recordAdapter returns what a call of a func in the host's data goes to. It takes the record that the launch has
// made of the closure, and then the arguments.
func (l *lowerer) recordAdapter(c *hostClosure, params, results []types.Type) *ir.Func {
	return l.helper(c.fn.String()+".call", afterPointer(params), results, func(f *function, args []value) value {
		var addresses []*ir.Value
		for i := range c.Variables {
			addresses = append(addresses, f.Load(ir.Ptr, f.Offset(args[0].scalar(), int64(1+i)*abi.WordSize)))
		}
		return f.callFunction(c.fn, append([]value{f.closureOver(c, addresses)}, args[1:]...))
	})
}
