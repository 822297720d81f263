package lower

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file decides which calls do not go to a Go body. There are three kinds:
//
//   - A function that is one instruction has a row in the table of package intrinsic.
//   - One that takes more than that has a row in intrinsic_table.go.
//   - One that only the host can run is refused.

const (
	gpuPath     = abi.ModulePath + "/gpu"
	stridedPath = abi.ModulePath + "/internal/abi/strided"
)

// provided lowers a call that does not go to a Go body, and reports whether c is one.
func (f *function) provided(c *call) (value, bool) {
	name := qualifiedName(c.fn)
	if name == "" {
		return nil, false
	}
	needsThread := isProvided(name) && slices.ContainsFunc(paramTypes(c.fn.Signature), isThread)
	if needsThread && f.ofTiles {
		return f.refuse(c.resultType(), "use the functions of package tile, or write a kernel that takes a gpu.Thread",
			"%s needs a thread, and a function of tiles has none", RuntimeName(c.fn)), true
	}
	if needsThread && f.Options.Loop.IsSet() {
		return f.refuse(c.resultType(), "write a kernel, and launch it with weft.JIT",
			"%s needs a thread, and a loop has only iterations", RuntimeName(c.fn)), true
	}
	if rows := intrinsic.Implementing(name); rows != nil {
		return f.applyIntrinsic(rows, c), true
	}
	if expand := expansionOf(name); expand != nil {
		return expand(f, c), true
	}
	if f.hostOnce && name == "sync.Once.Do" {
		return f.requireDone(c), true
	}
	f.takesLocks = f.takesLocks || strings.HasPrefix(name, "sync.") && strings.Contains(name, "Mutex.") && f.Heap
	if f.cannotCall(c.fn, name) {
		return f.refuse(c.resultType(), insteadOf(c.fn, hostAdvice),
			"%s needs the Go runtime or the operating system", RuntimeName(c.fn)), true
	}
	return nil, false
}

// isProvided reports whether the compiler has code of its own for the function with that qualified name.
func isProvided(name string) bool {
	return intrinsic.Implementing(name) != nil || expansionOf(name) != nil
}

// isOpaque reports whether lowering never reads the body of a function, which then need not be loaded.
// The name of a method is "Type.Method".
func (r *Request) isOpaque(path, name string) bool {
	return isProvided(path+"."+name) || r.needsHost(path, name)
}

// qualifiedName returns the name by which the tables know fn: "path.Func" or "path.Type.Method", without type
// arguments. It is "" for literals and wrappers.
func qualifiedName(fn *ssa.Function) string {
	if fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn.Pkg == nil || fn.Parent() != nil {
		return ""
	}
	if recv := fn.Signature.Recv(); recv != nil {
		return fn.Pkg.Pkg.Path() + "." + receiverName(recv) + "." + fn.Name()
	}
	return fn.Pkg.Pkg.Path() + "." + fn.Name()
}

// hostOnly lists the packages, with those below them, that need the Go runtime or the operating system.
// A call into one is refused at the call, which says more than a list of what it does inside.
var hostOnly = []string{
	"fmt", "log", "net", "os", "reflect", "runtime", "syscall", "testing",
	"internal/reflectlite", "internal/sync", "internal/godebug",
	abi.ModulePath + "/internal/device/sim",
	abi.ModulePath + "/internal/host",
}

// isHostOnly reports whether only the host can run the package with that path.
func isHostOnly(path string) bool {
	if path == abi.ModulePath || path == "sync" { // but not those below them, such as gpu and sync/atomic
		return true
	}
	if path == "net/url" { // which is only about text
		return false
	}
	return slices.ContainsFunc(hostOnly, func(root string) bool {
		return path == root || strings.HasPrefix(path, root+"/")
	})
}

// applyIntrinsic lowers a call of a function that the given rows implement. Package intrinsic states the rules.
func (f *function) applyIntrinsic(rows intrinsic.Family, c *call) value {
	var operands value
	var params []types.Type // that each operand is a part of
	for i, arg := range c.args {
		for _, x := range f.spread(c.paramType(i), arg) {
			operands = append(operands, x)
			params = append(params, c.paramType(i))
		}
	}
	var wanted []leaf
	for result := range c.fn.Signature.Results().Variables() {
		wanted = append(wanted, f.allLeaves(result.Type())...)
	}

	row := rows[0]
	if len(rows) > 1 {
		row = rows.For(operands[0].Type)
	}
	if f.FastMath && row.FastMath != nil {
		row = row.FastMath
	}
	if len(operands) != len(row.Operands) || len(wanted) != len(row.Results) {
		panic(fmt.Sprintf("lower: the intrinsic %s does not fit the signature of %v", row.Name, c.fn))
	}

	for i, operand := range row.Operands {
		operands[i] = f.toOperand(operands[i], params[i], operand.Type)
	}
	scalars := f.Intrinsic(row, operands...)
	for i, want := range wanted {
		scalars[i] = f.fromResult(scalars[i], want.typ)
	}

	var results value
	for result := range c.fn.Signature.Results().Variables() {
		n := len(f.allLeaves(result.Type()))
		results = append(results, f.gather(result.Type(), scalars[:n])...)
		scalars = scalars[n:]
	}
	return results
}

// allLeaves returns the scalars of a t, even if it is indirect. An instruction takes each in a register, and the
// accumulator of a matrix product can have more than a hundred.
func (f *function) allLeaves(t types.Type) []leaf {
	held := f.layout(t)
	if !held.indirect {
		return held.leaves
	}
	var all []leaf
	include := func(part types.Type, offset int64) {
		for _, each := range f.allLeaves(part) {
			all = append(all, leaf{offset: offset + each.offset, typ: each.typ})
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		for i := range t.Len() {
			include(t.Elem(), i*f.elemSize(t))
		}
	case *types.Struct:
		for i, offset := range held.offsets {
			include(t.Field(i).Type(), offset)
		}
	}
	return all
}

// spread returns one scalar of v, which is a t, for each of [function.allLeaves].
func (f *function) spread(t types.Type, v value) value {
	if !f.layout(t).indirect {
		return v
	}
	var scalars value
	for _, each := range f.allLeaves(t) {
		scalars = append(scalars, f.Load(each.typ, f.Offset(v.address(), each.offset)))
	}
	return scalars
}

// gather is the opposite of [function.spread].
func (f *function) gather(t types.Type, scalars value) value {
	if !f.layout(t).indirect {
		return scalars
	}
	p := f.temporary(t)
	for i, each := range f.allLeaves(t) {
		f.Store(f.Offset(p, each.offset), scalars[i])
	}
	return value{p}
}

// toOperand gives x, which is a scalar of a parameter of type param, the width that an instruction takes.
func (f *function) toOperand(x *ir.Value, param types.Type, want ir.Type) *ir.Value {
	if x.Type == want {
		return x
	}
	signed := hasInfo(param, types.IsInteger) && isSigned(param)
	return f.Resize(x, want, signed)
}

// fromResult converts an integer that an instruction gives to the integer or boolean that the Go function returns.
func (f *function) fromResult(x *ir.Value, want ir.Type) *ir.Value {
	switch {
	case x.Type == want:
		return x
	case want == ir.Bool:
		return f.FromBits(x, ir.Bool)
	}
	return f.Resize(x, want, false)
}
