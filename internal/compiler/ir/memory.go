package ir

import (
	"go/types"
	"maps"
	"slices"
)

// Space is the kind of memory that a [Global] lives in.
type Space uint8

// The spaces.
const (
	ReadOnly      Space = iota // initialised data in global memory
	Constant                   // initialised data in the constant bank
	Shared                     // one copy for each block of threads
	DynamicShared              // shared memory whose size the launch gives
)

// IsShared reports whether s is shared memory of either kind.
func (s Space) IsShared() bool { return s == Shared || s == DynamicShared }

// IsReadOnly reports whether memory in s holds its initial data for as long as a kernel runs.
func (s Space) IsReadOnly() bool { return s == ReadOnly || s == Constant }

// Global is memory that outlives every function.
type Global struct {
	Name        string
	Space       Space
	Size, Align int64
	Data        []byte            // nil means zeros
	Pointers    map[int64]Address // the pointers in Data, by their offsets
	Variable    bool              // it is a package variable, which initialisation code may write
	IsText      bool              // it is the bytes of a string constant
	Scratch     bool              // it is shared memory that need not be cleared
	Barriers    int64             // it is shared memory that consists of so many of gpu.Barrier
}

// The bytes of a gpu.Barrier, and the offsets of the fields that passes read.
const (
	BarrierSize     = 24
	BarrierArrivals = 8
	BarrierTickets  = 12
	BarrierPhase    = 16
)

// Address is a place inside a global.
type Address struct {
	Global *Global
	Offset int64
}

// GridLeader is where the threads of a block elect the one that waits for the rest of the grid.
var GridLeader = &Global{Name: "grid.leader", Space: Shared, Size: 16, Align: 16, Scratch: true}

// Departures is where a block counts its threads that have ended, and the blocks of its cluster that have.
var Departures = &Global{Name: "departures", Space: Shared, Size: 16, Align: 16, Scratch: true}

// PointerOffsets returns the keys of g.Pointers in order.
func (g *Global) PointerOffsets() []int64 { return slices.Sorted(maps.Keys(g.Pointers)) }

// ConstantBytes returns how much of the constant bank g takes, with what it points to directly.
func (g *Global) ConstantBytes() int64 {
	parts := map[*Global]bool{g: true}
	for _, target := range g.Pointers {
		parts[target.Global] = true
	}
	var total int64
	for part := range parts {
		if part.Space == Constant {
			total += part.Size
		}
	}
	return total
}

// Slot describes the memory of an [OpAlloca].
type Slot struct {
	Size, Align int64

	// Tag, if it is not 0, is what the first word always holds. A closure has the key of its function there,
	// so a call through it can be resolved without following stores.
	Tag int64
	// Frozen says that nothing writes the memory once it is filled.
	Frozen bool
	// Demoted says that the slot holds an SSA value for a short while, so that a pass can copy blocks freely.
	Demoted bool

	What string     // how a refusal names it
	Var  *types.Var // the Go variable, if a debugger is to see it
}

// Allocation describes an [OpAllocate].
type Allocation struct {
	What      string   // allocates, as a user is told
	Refusal   *Refusal // nil if the module has a heap
	Uncleared bool     // the memory may hold anything
	Replaces  bool     // it is to be a larger copy of a slice, so the code goes on to move that here
	// Grows marks the allocation in the branch that append takes if its slice has no room.
	// A kernel that can be shown never to take that branch is accepted.
	Grows bool
}

// Variable is a package variable whose value has yet to be computed.
type Variable struct {
	Global  *Global
	Refusal *Refusal // why a kernel may not use it; nil as long as it may
}

// CacheHint says how an [OpLoad] or an [OpStore] is to use the caches. A pass that rebuilds an access must
// keep it. Only [Uncached] changes more than the speed.
type CacheHint uint8

// The hints.
const (
	NoHint       CacheHint = iota
	Streaming              // the data will hardly be used again
	OnlyL2                 // keep it out of the first level
	LastUse                // for loads: it will not be used again
	Uncached               // for loads: fetch it anew
	WriteThrough           // for stores: write it to memory at once
)

// String returns PTX's name for the hint.
func (h CacheHint) String() string {
	return [...]string{NoHint: "", Streaming: "cs", OnlyL2: "cg", LastUse: "lu", Uncached: "cv", WriteThrough: "wt"}[h]
}
