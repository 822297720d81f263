package weft

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/host"
)

// Code is a function as compiled for one GPU architecture and one kind of launch.
// Each stage is made when it is first asked for, and none needs a GPU.
type Code host.Code

func (c *Code) impl() *host.Code { return (*host.Code)(c) }

// Inspect compiles a kernel, the body of a loop, or any function that those could call, without running it.
// A kernel is compiled for the usual launch, or for the arguments of [For].
func Inspect(fn any, opts ...Option) (*Code, error) {
	code, err := host.Inspect(define(fn, opts), defaultArch)
	return (*Code)(code), publicError(err)
}

// Name returns the function's name, with its type arguments.
func (c *Code) Name() string { return c.impl().Name() }

// Types returns the source of each function that is compiled, with its signature and the types of its variables.
func (c *Code) Types() (string, error) { return c.text(abi.Unit.Types) }

// Allocations lists what takes memory from the heap, by file and line. It is empty for a kernel that has no heap.
func (c *Code) Allocations() (string, error) {
	return c.text(func(u abi.Unit) (string, error) { return u.Allocations(), nil })
}

// Checks lists the run-time checks that optimisation has left, by file and line.
func (c *Code) Checks() (string, error) {
	return c.text(func(u abi.Unit) (string, error) { return u.Checks(), nil })
}

// Unsupported lists the places that [PanicIfUnsupported] has turned into panics, by file and line.
func (c *Code) Unsupported() (string, error) {
	return c.text(func(u abi.Unit) (string, error) { return u.Unsupported(), nil })
}

// LLVM returns the NVVM IR that Weft hands to NVIDIA's compiler.
func (c *Code) LLVM() (string, error) {
	return c.text(func(u abi.Unit) (string, error) { return u.LLVM(), nil })
}

// PTX returns NVIDIA's portable assembly.
func (c *Code) PTX() (string, error) { return c.text(abi.Unit.PTX) }

// SASS returns a kernel's machine code, with the Go line before each run of instructions. It needs nvdisasm.
func (c *Code) SASS() (string, error) { return c.text(abi.Unit.SASS) }

// FlowGraph returns the basic blocks of a kernel's machine code, for Graphviz. It needs nvdisasm.
func (c *Code) FlowGraph() (string, error) { return c.text(abi.Unit.FlowGraph) }

// text returns the listing that stage makes.
func (c *Code) text(stage func(u abi.Unit) (string, error)) (string, error) {
	text, err := c.impl().Text(stage)
	return text, publicError(err)
}

// Resources is what a kernel takes of a GPU.
type Resources struct {
	Registers               int // of a thread
	SpillStores, SpillLoads int // bytes moved because the registers are too few
	SharedBytes             int // of a block, without dynamic shared memory
	LocalBytes              int // of a thread's stack
}

// Resources assembles a kernel, and returns what it takes.
func (c *Code) Resources() (Resources, error) {
	resources, err := c.impl().Resources()
	return Resources(resources), publicError(err)
}
