package uses

import (
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// For a *T of the host's, a launch copies one T. If that is an element of an array, Go lets package unsafe get at the
// others, and on a device those are not there:
//
//	row := unsafe.Slice(matrix.first, matrix.cols)
//
// So each use of package unsafe says how many bytes it needs. That is passed back through unsafe.Pointers and the
// integers that they are made, to the pointers with a type that they come from.

// unbounded is the need of an offset or a length that is not constant.
const unbounded = math.MaxInt64

// startNeeds begins at the instructions that give memory a type.
func (f *flow) startNeeds(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Call:
		builtin, isBuiltin := instr.Call.Value.(*ssa.Builtin)
		if isBuiltin && (builtin.Name() == "Slice" || builtin.Name() == "String") {
			start := instr.Call.Args[0]
			bytes, size := extentOf(instr.Call.Args[1]), sizeOfTarget(start)
			if bytes != unbounded {
				bytes *= size
			}
			f.need(start, bytes)
		}
	case *ssa.Convert:
		if pointee(instr.Type()) != nil && !isOfAtomicPointer(instr.Parent()) {
			f.need(instr.X, sizeOfTarget(instr))
		}
	}
}

func sizeOfTarget(pointer ssa.Value) int64 { return gotypes.TypeOf(pointee(pointer.Type())).Size() }

// extentOf returns the value of a small constant that is not negative, and else unbounded.
func extentOf(v ssa.Value) int64 {
	if c, isConstant := v.(*ssa.Const); isConstant && c.Uint64() <= math.MaxInt32 {
		return c.Int64()
	}
	return unbounded
}

// need notes that code may use that many bytes from the address v on.
func (f *flow) need(v ssa.Value, bytes int64) {
	if bytes <= f.needs[v] {
		return
	}
	if f.isPassing[v] { // a loop or a recursion would add to it for ever
		bytes = unbounded
	}
	f.needs[v], f.isPassing[v] = bytes, true
	defer delete(f.isPassing, v)

	if convert, isConvert := v.(*ssa.Convert); isConvert {
		f.need(convert.X, bytes)
		return
	}
	if target := pointee(v.Type()); target != nil {
		_, isArray := target.Underlying().(*types.Array) // whose offsets are taken to be those of its elements
		if bytes > sizeOfTarget(v) && (!isArray || bytes != unbounded) {
			f.mark(v, left)
		}
		return
	}
	f.needBehind(v, bytes)
}

// needBehind is need for an unsafe.Pointer or a uintptr.
func (f *flow) needBehind(v ssa.Value, bytes int64) {
	after := func(offset int64) int64 {
		if offset == unbounded || bytes == unbounded {
			return unbounded
		}
		return bytes + offset
	}
	var sources []ssa.Value
	switch v := v.(type) {
	case *ssa.BinOp:
		if offset := extentOf(v.Y); offset != unbounded && (v.Op == token.ADD || v.Op == token.XOR && offset == 0) {
			f.need(v.X, after(offset))
		} else {
			sources, bytes = []ssa.Value{v.X, v.Y}, unbounded
		}
	case *ssa.Phi:
		sources = v.Edges
	case *ssa.ChangeType:
		sources = []ssa.Value{v.X}
	case *ssa.Call:
		if builtin, isBuiltin := v.Call.Value.(*ssa.Builtin); isBuiltin && builtin.Name() == "Add" {
			f.need(v.Call.Args[0], after(extentOf(v.Call.Args[1])))
		} else {
			sources = f.sourcesOf(v)
		}
	default:
		sources = f.sourcesOf(v)
	}
	for _, source := range sources {
		f.need(source, bytes)
	}
}

// sourcesOf returns what an unsafe.Pointer may be that comes from a caller, a callee or memory. An integer that does is
// no address, by Go's rules.
func (f *flow) sourcesOf(v ssa.Value) (sources []ssa.Value) {
	if _, isConstant := v.(*ssa.Const); isConstant || !isAddress(v.Type()) {
		return nil
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		for _, site := range f.calls[v.Parent()] {
			sources = append(sources, site.Args[slices.Index(v.Parent().Params, v)])
		}
		if !f.unseen[v.Parent()] {
			return sources
		}
	case *ssa.Call:
		if callee := v.Call.StaticCallee(); f.hasBody[callee] {
			return resultsOf(callee, 0)
		}
	case *ssa.Extract:
		if call, isCall := v.Tuple.(*ssa.Call); isCall && f.hasBody[call.Call.StaticCallee()] {
			return resultsOf(call.Call.StaticCallee(), v.Index)
		}
	}
	return append(sources, f.keptRaw...)
}

// resultsOf returns what each return statement of fn gives as its result number i.
func resultsOf(fn *ssa.Function, i int) (results []ssa.Value) {
	for _, b := range fn.Blocks {
		if exit, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return); ok {
			results = append(results, exit.Results[i])
		}
	}
	return results
}

// gatherRaw notes the unsafe.Pointers that an instruction lets go where their way is not followed.
func (f *flow) gatherRaw(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store, *ssa.MapUpdate, *ssa.MakeInterface, *ssa.MakeClosure:
	case *ssa.Return:
		if !f.unseen[instr.Parent()] {
			return
		}
	case ssa.CallInstruction:
		if _, isBuiltin := instr.Common().Value.(*ssa.Builtin); isBuiltin || f.hasBody[instr.Common().StaticCallee()] {
			return
		}
	default:
		return
	}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil && types.Identical((*operand).Type().Underlying(), types.Typ[types.UnsafePointer]) {
			f.keptRaw = append(f.keptRaw, *operand)
		}
	}
}
