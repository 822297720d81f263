package ir

import (
	"go/token"
	"slices"
)

// Intrinsic is an operation that the IR only passes on: a function outside the module, inline PTX, or
// instructions of LLVM.
//
// Package intrinsic has the table of those that Weft knows. Lowering makes others from what a user has declared
// with //weft:ptx and //weft:extern.
type Intrinsic struct {
	// Name is what dumps and errors call it. Without PTX or LLVM, it is also the symbol of the function to call.
	Name string
	// Go lists the Go functions whose calls become this intrinsic, as "path.Func" or "path.Type.Method".
	Go []string

	Operands []Operand
	Results  []Type
	Effect   Effect
	Greatest int64 // if not 0, its one result lies between 0 and this
	Fences   bool  // it lets the thread see what the host or another kernel writes meanwhile

	// Arch is the least architecture that has it, such as "sm_80". With a suffix it is narrower, as in PTX:
	// "sm_90a" is that chip alone, and "sm_100f" its family. It is empty if every GPU that Weft supports has it.
	Arch string
	// Older, if set, takes its place where Arch is lacking, and gives the same results.
	Older *Intrinsic
	// PTX, if set, is the text of its instructions. There $0, $1, ... are the results and then the operands.
	PTX string
	// LLVM, if set, is instead the instructions of LLVM that compute its one result, one to a line. They have the
	// form of [StandIn.Code], and the host runs them as they are.
	LLVM string
	// FastMath, if set, takes its place under the option of that name.
	FastMath *Intrinsic

	// Host computes its one result inside the compiler, for code that initialises package variables. Operands and
	// result are in the form of [Details.Bits]. It is nil if only a GPU can.
	Host func(args []int64) int64
	// StandIn takes its place when tests run emitted code on the host. It is nil if nothing can.
	StandIn *StandIn

	Extern *Extern        // if set, Name is the glue that calls it
	Pos    token.Position // of PTX that a user has written
}

// Operand describes one argument of an [Intrinsic].
type Operand struct {
	Type Type
	// Immediate says that the value is a part of the instruction, and so must be a constant by the time of emission.
	Immediate bool
	// ReadWrite says that the instruction updates the operand's register in place, as it does an accumulator.
	// A value never changes, so the new one is a result: result 0 for the first such operand, 1 for the next, and
	// so on. The PTX names the register by the number of the result.
	ReadWrite bool
	// Space is the memory that a pointer must point into. The instruction gets an address within that space, and
	// not the generic address that the IR holds.
	Space AddressSpace
	// OnlyRead says that nothing is written through a pointer, whatever the intrinsic's effect.
	OnlyRead bool
}

// StandIn does the work of an [Intrinsic] on the host, where LLVM's lli runs threads one after another.
type StandIn struct {
	// Function, if set, is a function of LLVM or of the C library that takes and gives the same.
	Function string
	// Code is otherwise the LLVM instructions to run, if any. They find the operands in %0, %1, ... and leave
	// the result in %r.
	Code string
	// Opaque keeps LLVM from optimising the code together with what surrounds it.
	Opaque bool
}

// Effect says what an [Intrinsic] may do.
type Effect uint8

// The effects.
const (
	Pure      Effect = iota // nothing: the result depends on the arguments alone
	Reads                   // it reads through its pointer arguments
	Writes                  // it also writes through them, or has another effect on the thread
	Cooperate               // it also orders memory, or meets other threads
)

// MayWrite reports whether an intrinsic with this effect may change anything.
func (e Effect) MayWrite() bool { return e == Writes || e == Cooperate }

// Intrinsic applies in and returns its results.
func (b *Builder) Intrinsic(in *Intrinsic, args ...*Value) []*Value {
	if len(in.Results) == 1 {
		return []*Value{b.Emit(OpIntrinsic, in.Results[0], Details{Aux: in}, args...)}
	}
	return b.ResultsOf(b.Emit(OpIntrinsic, Void, Details{Aux: in}, args...))
}

// OperandsOf returns plain operands of the given types.
func OperandsOf(types ...Type) []Operand {
	operands := make([]Operand, len(types))
	for i, t := range types {
		operands[i].Type = t
	}
	return operands
}

// OperandsFor returns what each of args is to the intrinsic. One that lists no operands, such as the glue of an
// extern, takes its arguments as they come.
func (in *Intrinsic) OperandsFor(args []*Value) []Operand {
	if in.Operands == nil {
		return OperandsOf(TypesOf(args)...)
	}
	return in.Operands
}

// accepts reports whether args have the types of the intrinsic's operands. It does not ask that an immediate be
// constant: optimisation may still make it so, and if not, that is the user's mistake rather than the compiler's.
func (in *Intrinsic) accepts(args []*Value) bool {
	return slices.EqualFunc(in.OperandsFor(args), args, func(operand Operand, arg *Value) bool {
		return arg.Type == operand.Type && arg.Type != Void
	})
}
