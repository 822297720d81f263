package gotypes

import (
	"go/types"

	"github.com/weft-gpu/weft/internal/abi"
)

// IsThread reports whether t is gpu.Thread.
func IsThread(t types.Type) bool {
	return abi.IsThread(TypeOf(t))
}

// IsKernel reports whether a function of that signature can be launched. A method cannot.
func IsKernel(sig *types.Signature) bool {
	return sig.Recv() == nil && abi.CheckKernel(TypeOf(sig)) == nil
}

// IsOfTiles reports whether a function of that signature is a function of tiles.
func IsOfTiles(sig *types.Signature) bool {
	return abi.IsOfTiles(TypeOf(sig))
}

// PlanOf returns the plan of the frame for a signature that [IsKernel] accepts.
func PlanOf(sig *types.Signature) *abi.Plan {
	return abi.PlanOf(TypeOf(sig))
}

// TypeText returns the text that identifies t in stored code.
func TypeText(t types.Type) string {
	return abi.TypeText(TypeOf(t))
}

// NotPlain returns the part of t that keeps it from being plain data, or nil if it is plain.
//
// If that part is the private field of a gpu.Thread, it returns the thread: the compiler's messages should name
// a type that the user has written.
func NotPlain(t types.Type) types.Type {
	trail := abi.NotPlainTrail(TypeOf(t))
	if trail == nil {
		return nil
	}
	if len(trail) > 1 && abi.IsThread(trail[1]) {
		return Source(trail[1])
	}
	return Source(trail[0])
}

// HeldText is [abi.HeldText] for a type in source.
func HeldText(t types.Type) string {
	return abi.HeldText(TypeOf(t))
}
