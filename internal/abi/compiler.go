package abi

import (
	"errors"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// The host reaches the compiler only through these interfaces, so that a program can be built without it.

// ErrNoSource means that a kernel's source, or what is needed to read it, is not at hand.
var ErrNoSource = errors.New("source is missing")

// ErrOutOfMemory means that a device has too little memory left. The driver and the simulator both return it.
var ErrOutOfMemory = errors.New("out of device memory")

// ErrEdited means that the source is not what the running executable was built from.
var ErrEdited = errors.New("source was edited after the build")

// Front is a function that the compiler's front end has accepted.
type Front interface {
	// Describe returns what holds for every variant.
	Describe() *Info
	// Remember returns what the function is made from, and leaves in memo what a later build needs to recognise that.
	// Funcs are the function and those among its arguments. Key stands for all else that decides the code.
	Remember(memo Memo, key string, funcs []executable.Func) Basis
	// Variant compiles the function as far as NVVM IR, for launches like the given one on one kind of GPU.
	// Arch names that, as "sm_90" does. It refuses the instructions that such a GPU lacks.
	// Unless sample is nil, the code may rely on the sizes of that launch, as far as its terms say.
	Variant(launch Launch, sample *guard.Sizes, arch string) (Unit, error)
	// Fingerprint returns what the autotuner's choices know it by.
	Fingerprint() Fingerprint
}

// Unit is one variant, from which the later stages are made.
type Unit interface {
	// Terms returns what the host must do to launch it.
	Terms() Terms
	// Types returns the source of each compiled function, with the types of its variables.
	Types() (string, error)
	// Checks lists the run-time checks that remain, by line.
	Checks() string
	// Allocations lists what takes memory from the heap, by line.
	Allocations() string
	// Unsupported lists what a GPU cannot run and has become a panic, by line.
	Unsupported() string
	// IR returns the variant as a device that runs NVVM IR takes it: the text, the name of the entry function,
	// and the table for decoding what that records.
	IR() (text, entry string, table *record.Table)
	// LLVM returns the NVVM IR as NVIDIA's compiler takes it.
	LLVM() string
	// PTX returns NVIDIA's portable assembly.
	PTX() (string, error)
	// SASS returns the machine code as text, with the source line before each run of instructions.
	SASS() (string, error)
	// FlowGraph returns the machine code's basic blocks, for Graphviz.
	FlowGraph() (string, error)
	// Link returns the machine code, ready to load. Memo, unless it is nil, keeps what NVIDIA's tools have made,
	// so that they need not run again for the same code.
	Link(memo Memo) (*Binary, error)
}

// Memo keeps values from one run of a program to another. It may lose any.
type Memo interface {
	// Get fills in what value points to, and reports whether the key has anything.
	Get(key string, value any) bool
	Put(key string, value any)
}
