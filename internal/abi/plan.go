package abi

import (
	"fmt"
	"reflect"
	"slices"
)

// PlanVersion numbers the rule by which arguments are laid out in a frame.
//
// Code that "weft gen" has stored reads its arguments at fixed offsets, and says which plan it was built for.
// Programs keep that code across upgrades of Weft, so a plan that a release has used stays: a change that moves
// or reinterprets a byte of a frame which that plan accepts needs a new number, and the old plan must still be made.
const PlanVersion = 1

// WordSize is the bytes of an address or a length in a frame. Each argument starts at a multiple of it.
const WordSize = 8

// MaxArgumentBytes is the most that a kernel's arguments may take. That counts the values that interfaces hold.
// CUDA allows 32,764 bytes, and two words are Weft's own.
const MaxArgumentBytes = 32744

// Plan says where a kernel's parameters lie in its frame. They follow each other in order, each at the next multiple
// of [WordSize] and laid out as Go lays it out in memory. For func(t gpu.Thread, a float32, x []float32):
//
//	 0  a
//	 8  the address of x
//	16  its length
//	24  its capacity
//
// The values that interfaces hold come after the parameters, in the order in which a launch meets them.
// A plan cannot place those, as their types differ from launch to launch: see [Binding].
//
// Plans and their forms are shared, and must not be changed.
type Plan struct {
	Params []Member // those after the thread or the block, which takes no room
	Size   int64    // of the frame, before any value of an interface is added
}

// CheckKernel returns why a func type is not that of a kernel, or nil if it is one.
func CheckKernel(fn Type) error {
	params, results := fn.Signature()
	if len(params) == 0 || !IsThread(params[0]) && !IsTileBlock(params[0]) {
		return fmt.Errorf("%v is not a kernel: its first parameter must be a gpu.Thread or a tile.Block", fn)
	}
	if len(results) > 0 {
		return fmt.Errorf("%v is not a kernel: it has results; write them to a slice or through a pointer", fn)
	}
	return nil
}

// IsOfTiles reports whether a func type starts as that of a function of tiles does.
func IsOfTiles(fn Type) bool {
	params, _ := fn.Signature()
	return len(params) > 0 && IsTileBlock(params[0])
}

// The frame of a loop starts with its numbers of columns, rows and planes. Those that it has no index for are 1.
const (
	LoopCols      = 0
	LoopRows      = WordSize
	LoopPlanes    = 2 * WordSize
	LoopFrameSize = 3 * WordSize
)

// LoopIndices returns how many indices a func type takes if it is that of a loop's body, and otherwise 0.
func LoopIndices(fn Type) int {
	params, results := fn.Signature()
	isOther := func(t Type) bool { return t.Kind() != reflect.Int || t.PkgPath() != "" }
	if len(results) > 0 || len(params) > 3 || slices.ContainsFunc(params, isOther) {
		return 0
	}
	return len(params)
}

// PlanOf returns the plan for a func type that [CheckKernel] accepts.
func PlanOf(kernel Type) *Plan {
	if r, ok := kernel.(*reflected); ok {
		return r.plan()
	}
	return planOf(kernel)
}

func planOf(kernel Type) *Plan {
	params, _ := kernel.Signature()

	plan := new(Plan)
	for _, param := range params[1:] {
		form := FormOf(param)
		plan.Params = append(plan.Params, Member{Offset: plan.Size, Form: form})
		plan.Size += form.Room()
	}
	return plan
}
