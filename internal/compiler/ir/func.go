package ir

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/reach"
)

// Func is a function.
type Func struct {
	Name     string
	Origin   *Origin
	Params   []*Value
	Results  []Type
	Blocks   []*Block // the first is the entry, and has no predecessors
	Inlining Inlining
	Kernel   *Kernel // set only on the function that the GPU starts

	// Catchable says that the function's panics may be recovered. The code that calls it notes their stack itself.
	Catchable bool

	leaves    map[leafKey]*Value
	numValues int
	numBlocks int
}

// Inlining is what is asked of calls to a function, by its source or by a pass.
type Inlining uint8

// The choices.
const (
	InlineAuto Inlining = iota
	InlineAlways
	InlineNever
)

// Kernel holds what only the entry of a kernel has: its link to the argument frame, and what is known of its launch.
type Kernel struct {
	Params []abi.Param // one for each of [Func.Params]

	// Reach says what the links among the parameters lead to. It is nil if they lead only to plain data.
	// Variants share it, and must not change it.
	Reach *reach.Plan

	MaxThreads, MinBlocks, MaxRegisters int // as the options give them; 0 if not set

	Cluster int // the blocks of a cluster, along X; 0 without clusters

	// These are as in [abi.Launch], and zero as long as nothing is assumed.
	Block     [3]int
	GridAxes  int
	SmallGrid bool

	// Premises gathers what the passes rely on of the launch's sizes. It is nil if the code must serve all sizes.
	Premises *guard.Builder
	// Bundle says how many of the program's threads each of the GPU's runs. It is zero for one.
	Bundle abi.Bundle

	// Tiles is set for a function of tiles. Variants share it, and must not change it.
	Tiles *abi.Tiles
	// TileLaunch says how to launch such a function, once it has become the work of threads.
	TileLaunch *abi.TileLaunch
	// TradedRegisters is how many each thread must start with, if its warps hand registers to each other.
	TradedRegisters int

	// OverrunsSlices says that package unsafe may go past a slice's length, without asking for its capacity.
	OverrunsSlices bool
}

// Entry returns what the plan says of a parameter, or nil if that is no link of the plan.
func (k *Kernel) Entry(param int) *reach.Entry {
	if k.Reach == nil || k.Params[param].IsExtra || k.Params[param].IsHeap {
		return nil
	}
	for i := range k.Reach.Entries {
		if entry := &k.Reach.Entries[i]; entry.Address() == k.Params[param].Offset {
			return entry
		}
	}
	return nil
}

// FrameEnd returns the offset in the frame after the last parameter.
func (k *Kernel) FrameEnd() (end int64) {
	for _, p := range k.Params {
		end = max(end, p.Offset+max(p.Bytes, abi.WordSize))
	}
	return end
}

// LeadsToLinks reports whether a parameter points to more than plain data.
func (k *Kernel) LeadsToLinks(param int) bool {
	entry := k.Entry(param)
	if entry == nil {
		return false
	}
	link := cmp.Or(entry.Target, &entry.Link)
	hasElem := link.Kind == reach.Pointer || link.Kind == reach.Slice || link.Kind == reach.String
	return !hasElem || !k.Reach.Shapes[link.Elem].IsPlain()
}

// HasRoomForExtras reports whether the kernel f may take n more. They count towards CUDA's limit on parameters.
func (f *Func) HasRoomForExtras(n int64) bool {
	bytes := n * abi.WordSize
	for _, param := range f.Kernel.Params {
		bytes += param.Bytes + abi.WordSize // a word holds a scalar, or the padding after a large value
	}
	return bytes <= abi.MaxArgumentBytes
}

// Extra returns the parameter in which the host passes a number that it has worked out.
// F must have premises, and room for it.
func (f *Func) Extra(e guard.Extra, t Type) *Value {
	place, isNew := f.Kernel.Premises.Extra(e)
	if isNew {
		f.Kernel.Params = append(f.Kernel.Params, abi.Param{Name: string(e.Kind), IsExtra: true})
		return f.AddParam(t)
	}
	first := slices.IndexFunc(f.Kernel.Params, func(p abi.Param) bool { return p.IsExtra })
	return f.Params[first+place]
}

// Block is a run of instructions that is entered at the top and left at the bottom, unless it panics.
type Block struct {
	ID     int // unique in its function, and below [Func.NumBlocks]
	Func   *Func
	Values []*Value

	Exit Exit
	Args []*Value // of the exit
	Loc  *Loc     // of the exit

	Preds []*Block // in the order of the arguments of the block's phis
	Succs []*Block

	// edgeHints says where the block last stood among the Preds of each successor. They may be out of date.
	edgeHints [2]int

	Cold bool // it seldom runs: only on the way to a panic, or if the test before a loop's fast copy fails

	// These are for a loop's header.
	Unroll    int  // how many copies of the body to ask NVVM for; 0 leaves that to NVVM
	UnrollAll bool // a copy for each trip is asked for, if their number becomes known
}

// MaxUnroll is the most copies of a loop's body that may be asked for.
const MaxUnroll = 1024

// Exit is how a block ends.
type Exit uint8

// The exits.
const (
	Open        Exit = iota // it is still being built
	Jump                    // to Succs[0]
	Branch                  // to Succs[0] if Args[0] holds, else to Succs[1]
	Return                  // with Args as the results
	Unwind                  // out of the function, with a panic that has been recorded
	Unreachable             // control never gets here
)

// NewFunc returns a function with an empty entry block.
func NewFunc(name string, origin *Origin, params, results []Type) *Func {
	f := &Func{Name: name, Origin: origin, Results: results, leaves: map[leafKey]*Value{}}
	for _, t := range params {
		f.AddParam(t)
	}
	f.NewBlock()
	return f
}

// AddParam appends a parameter.
func (f *Func) AddParam(t Type) *Value {
	p := f.NewValue(OpParam, t)
	p.Index = int32(len(f.Params))
	f.Params = append(f.Params, p)
	return p
}

// KernelParam returns what is known of v if it is a parameter of a kernel's entry f, and otherwise nil.
func (f *Func) KernelParam(v *Value) *abi.Param {
	if v.Op != OpParam || f.Kernel == nil {
		return nil
	}
	return &f.Kernel.Params[v.Index]
}

// NewBlock appends an empty block.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.numBlocks, Func: f}
	f.numBlocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue returns a value that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	v := &Value{ID: f.numValues, Op: op, Type: t, Args: slices.Clone(args)}
	f.numValues++
	return v
}

// NumValues bounds the IDs of values, for a table that is indexed by them.
func (f *Func) NumValues() int { return f.numValues }

// NumBlocks bounds the IDs of blocks, for a table that is indexed by them.
func (f *Func) NumBlocks() int { return f.numBlocks }

// leafKey identifies a value that belongs to no block. A function has one value for each key, so two constants
// or addresses are equal exactly if their pointers are.
type leafKey struct {
	op     Op
	typ    Type
	bits   int64
	global *Global
}

func (f *Func) leaf(key leafKey) *Value {
	if v := f.leaves[key]; v != nil {
		return v
	}
	v := f.NewValue(key.op, key.typ)
	v.Bits = key.bits
	if key.global != nil {
		v.Aux = key.global
	}
	f.leaves[key] = v
	return v
}

// Const returns the constant of type t with those bits.
func (f *Func) Const(t Type, bits int64) *Value {
	return f.leaf(leafKey{op: OpConst, typ: t, bits: t.Wrap(bits)})
}

// Bool returns a boolean constant.
func (f *Func) Bool(b bool) *Value { return f.Const(Bool, boolBits(b)) }

// Int64 returns an I64 constant.
func (f *Func) Int64(n int64) *Value { return f.Const(I64, n) }

// Float returns the constant x, rounded to t.
func (f *Func) Float(t Type, x float64) *Value { return f.Const(t, FloatBits(t, x)) }

// Addr returns the address of g.
func (f *Func) Addr(g *Global) *Value { return f.leaf(leafKey{op: OpGlobal, typ: Ptr, global: g}) }

// Context returns the function's [OpContext].
func (f *Func) Context() *Value { return f.leaf(leafKey{op: OpContext, typ: Ptr}) }

// LaunchTag returns the function's [OpLaunchTag].
func (f *Func) LaunchTag() *Value { return f.leaf(leafKey{op: OpLaunchTag, typ: I64}) }

// StartLoc returns the position of f's declaration, for code that belongs to no line of it.
func (f *Func) StartLoc() *Loc { return &Loc{Origin: f.Origin, Pos: f.Origin.Pos} }

// Values yields every instruction, block by block.
func (f *Func) Values(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// Operands yields every use of a value, by instructions and by exits.
func (f *Func) Operands(yield func(*Value) bool) {
	yieldAll := func(args []*Value) bool {
		for _, a := range args {
			if !yield(a) {
				return false
			}
		}
		return true
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yieldAll(v.Args) {
				return
			}
		}
		if !yieldAll(b.Args) {
			return
		}
	}
}

// Contains reports whether any instruction of f matches.
func (f *Func) Contains(match func(v *Value) bool) bool {
	for v := range f.Values {
		if match(v) {
			return true
		}
	}
	return false
}

// Size counts the instructions, with the exit of each block.
func (f *Func) Size() int {
	n := 0
	for _, b := range f.Blocks {
		n += len(b.Values) + 1
	}
	return n
}

// Phis returns the phis at the start of b. Appending to the result does not change b.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n:n]
}

// PredIndex returns the position of pred among b's predecessors, and so among the arguments of its phis.
func (b *Block) PredIndex(pred *Block) int {
	// The block after a switch has a predecessor for each case, and a search for each would take quadratic time.
	for _, i := range pred.edgeHints {
		if i < len(b.Preds) && b.Preds[i] == pred {
			return i
		}
	}
	return slices.Index(b.Preds, pred)
}

// PhiArgs returns what each of b's phis takes from pred.
func (b *Block) PhiArgs(pred *Block) []*Value {
	var args []*Value
	edge := b.PredIndex(pred)
	for _, phi := range b.Phis() {
		args = append(args, phi.Args[edge])
	}
	return args
}
