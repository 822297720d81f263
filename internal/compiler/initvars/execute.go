package initvars

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// frame is one call that is running. Every value is held as an int64, in the form of [ir.Details.Bits].
type frame struct {
	*Machine
	values  []int64               // by ID
	results map[*ir.Value][]int64 // of each call, for the OpResults that follow it
	depth   int                   // the number of calls that lead here
	current *ir.Value             // the instruction that was begun last; nil once the call has returned
	failed  map[*ir.Value]bool    // for each call, whether it has ended in a panic that may be recovered
}

// call runs f, and returns its results, or that it has panicked. Any panic that cannot be recovered ends the run.
func (m *Machine) call(f *ir.Func, args []int64, depth int) (results []int64, failed bool) {
	fr := &frame{Machine: m, values: make([]int64, f.NumValues()), depth: depth}
	for i, p := range f.Params {
		fr.values[p.ID] = args[i]
	}
	defer fr.placeFailure()

	block := f.Blocks[0]
	var incoming []int64 // for the block's phis
	for {
		if !fr.runBlock(block, incoming) || block.Exit == ir.Unwind {
			fr.current = nil
			return make([]int64, len(f.Results)), true
		}
		if len(block.Succs) == 0 {
			fr.current = nil
			return fr.appendAll(nil, block.Args), false
		}

		// The phis all take their values at once, since one may read another.
		next := fr.successor(block)
		incoming = incoming[:0]
		for _, phi := range next.Phis() {
			incoming = append(incoming, fr.get(phi.Args[next.PredIndex(block)]))
		}
		block = next
	}
}

// placeFailure, when it is deferred, gives a failure the position of the innermost instruction in visible code.
func (fr *frame) placeFailure() {
	if fr.current == nil {
		return
	}
	r := recover()
	if failure, ok := r.(*Failure); ok && !failure.Pos.IsValid() && !fr.current.Loc.Origin.Hidden {
		failure.Pos = fr.current.Loc.Pos
	}
	panic(r)
}

// runBlock reports false if a call in the block has panicked, and the panic leaves this function too.
func (fr *frame) runBlock(block *ir.Block, incoming []int64) bool {
	for i, v := range block.Values {
		fr.current = v
		if v.Op == ir.OpPhi {
			fr.values[v.ID] = incoming[i]
		} else {
			fr.values[v.ID] = fr.execute(v)
		}
		if v.IsCall() && !v.Catches && fr.failed[v] {
			return false
		}
	}
	fr.steps += len(block.Values) + 1
	if fr.steps > MaxSteps || fr.depth > maxDepth {
		fail("it takes more than %d steps or %d nested calls", MaxSteps, maxDepth)
	}
	return true
}

func (fr *frame) successor(block *ir.Block) *ir.Block {
	if block.Exit == ir.Branch && fr.get(block.Args[0]) == 0 {
		return block.Succs[1]
	}
	return block.Succs[0]
}

func (fr *frame) get(v *ir.Value) int64 {
	switch v.Op {
	case ir.OpConst:
		return v.Bits
	case ir.OpGlobal:
		return fr.address(v.Global())
	}
	return fr.values[v.ID]
}

func (fr *frame) appendAll(to []int64, values []*ir.Value) []int64 {
	for _, v := range values {
		to = append(to, fr.get(v))
	}
	return to
}

// execute runs an instruction other than a phi. It returns the result, or 0 if there is none.
func (fr *frame) execute(v *ir.Value) int64 {
	// To allocate for every instruction would be slow. The buffer stays on the stack as long as other functions
	// get only copies of it.
	var buffer [4]int64
	args := fr.appendAll(buffer[:0], v.Args)

	switch v.Op {
	case ir.OpSelect:
		if args[0] != 0 {
			return args[1]
		}
		return args[2]

	case ir.OpAlloca:
		slot := v.Slot()
		return fr.allocate(slot.Size, object{frozen: slot.Frozen, isClosure: slot.Tag != 0})
	case ir.OpAllocate:
		return fr.allocate(args[0], object{})
	case ir.OpLocal:
		if fr.local == 0 {
			fr.local = fr.allocate(args[0], object{})
		}
		return fr.local
	case ir.OpOffset:
		return args[0] + args[1]*v.Scale
	case ir.OpLoad:
		return fr.load(v.Type, args[0])
	case ir.OpStore:
		fr.store(v.Args[1].Type, args[0], args[1])
	case ir.OpZero:
		fr.zero(args[0], args[1])
	case ir.OpMove:
		fr.move(args[0], args[1], args[2])

	case ir.OpCall:
		fr.invoke(v, v.Callee(), slices.Clone(args))
	case ir.OpDispatch:
		fr.invoke(v, v.Dispatch().Target(args[0]), slices.Clone(args[1:]))
	case ir.OpResult:
		return fr.results[v.Args[0]][v.Index]
	case ir.OpIntrinsic:
		return onHost(v.Intrinsic(), slices.Clone(args))

	case ir.OpCheck:
		if args[0] == 0 {
			fail("it panics")
		}
	case ir.OpRecord:
		fail("it panics")
	case ir.OpFailed:
		if fr.failed[v.Args[0]] {
			return 1
		}
	case ir.OpSite:
		if !v.Message().OwnFrame { // that of a panic which may be recovered does no harm
			fail("it prints")
		}

	case ir.OpUnsupported, ir.OpVariable:
		if refusal := v.Refusal(); refusal != nil {
			fail("%s", refusal.Reason)
		}
		return fr.address(v.Variable().Global)
	case ir.OpAtomic:
		return fr.atomic(v, slices.Clone(args))
	case ir.OpSpecial:
		fail("it prints or synchronises")
	default:
		return arithmetic(v, args)
	}
	return 0
}

func (fr *frame) invoke(call *ir.Value, f *ir.Func, args []int64) {
	if fr.results == nil {
		fr.results = map[*ir.Value][]int64{}
		fr.failed = map[*ir.Value]bool{}
	}
	fr.results[call], fr.failed[call] = fr.call(f, args, fr.depth+1)
}

// onHost computes an intrinsic as its row of the table says.
func onHost(row *ir.Intrinsic, args []int64) int64 {
	if row.Host == nil {
		fail("%s runs only on a GPU", row.Name)
	}
	return row.Host(args)
}

// arithmetic computes an instruction with one or two operands.
func arithmetic(v *ir.Value, args []int64) int64 {
	bits, ok := ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[len(args)-1])
	if !ok {
		fail("it converts a float that is out of range")
	}
	return bits
}
