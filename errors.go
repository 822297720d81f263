package weft

import (
	"errors"
	"fmt"
	"go/token"
	"runtime"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/device/sim"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/internal/nvidia/driver"
)

// Errors to test for with [errors.Is].
var (
	// ErrOutOfMemory means that a device has too little memory left. The device stays usable.
	ErrOutOfMemory = device.ErrOutOfMemory
	// ErrFreed means that a buffer was used, or freed again, after Free.
	ErrFreed = host.ErrFreed
	// ErrClosed means that a stream or a graph was used after Close.
	ErrClosed = host.ErrClosed
	// ErrDeadlock means that the simulator found threads that wait for each other in vain.
	ErrDeadlock = sim.ErrDeadlock
	// ErrDeviceLost means that a fault, such as a stray access without bounds checks, has ruined the GPU's context.
	// Every later call on that device fails with it at once, until the process restarts.
	ErrDeviceLost = driver.ErrRuined
)

// DriverError is a CUresult of the CUDA driver. Errors wrap it, so errors.Is(err, DriverError(700)) tests for an
// illegal address, and [errors.As] gives the code.
type DriverError = driver.Result

// PanicError is a panic in a kernel or a loop. The other threads run to their end, and the device stays usable.
// If several threads panic, it is that of any one.
type PanicError struct {
	Message       string // in Go's words, without "runtime error: "
	Block, Thread gpu.Dim
	Stack         []runtime.Frame // innermost first; Function, File and Line are set

	// Index is the arguments of the iteration, if the panic is in a loop such as that of [Each]. Block and Thread are
	// then zero.
	Index []int
}

// Error describes the panic: the thread, the message and the stack.
func (e *PanicError) Error() string {
	return host.PanicText(&record.Panic{
		Message: e.Message,
		Block:   fromDim(e.Block),
		Thread:  fromDim(e.Thread),
		Stack:   e.Stack,
		Index:   e.Index,
	})
}

func toDim(d [3]int) gpu.Dim   { return gpu.Dim{X: d[0], Y: d[1], Z: d[2]} }
func fromDim(d gpu.Dim) [3]int { return [3]int{d.X, d.Y, d.Z} }

// CompileError lists all that keeps a function from running on a GPU. The simulator refuses the same.
type CompileError struct {
	Problems []Problem

	function string // the one that was to be compiled
}

// Problem is one thing that a GPU cannot do. If that is inside a library, the problem is the program's call of the
// library, and its reason says what is wrong inside, and where.
type Problem struct {
	Pos            token.Position
	Reason, Advice string
	Chain          []runtime.Frame // the calls that lead there, innermost first
}

// Error lists the problems, each with its position, its advice and the calls that lead to it.
// Those that have one cause, or one remedy, are listed together.
func (e *CompileError) Error() string {
	var problems []abi.Problem
	for _, p := range e.Problems {
		problems = append(problems, abi.Problem(p))
	}
	return fmt.Sprintf("weft: cannot compile %s for the GPU:%s", e.function, abi.ProblemsText(problems))
}

// publicError gives an error of package host the form in which a program gets it. A kernel's panic and the
// compiler's refusal come bare, as a *PanicError and a *CompileError. Any other error, and nil, stays as it is.
// Every call that may run or compile a kernel must pass its error through here.
func publicError(err error) error {
	if err == nil {
		return nil // apart from the rest, so that it is inlined into a launch
	}
	return unwrapKernelError(err)
}

func unwrapKernelError(err error) error {
	if p, ok := errors.AsType[*record.Panic](err); ok {
		if p.Index != nil {
			return &PanicError{Message: p.Message, Stack: p.Stack, Index: p.Index}
		}
		return &PanicError{Message: p.Message, Block: toDim(p.Block), Thread: toDim(p.Thread), Stack: p.Stack}
	}
	if refused, ok := errors.AsType[*CompileError](err); ok {
		return refused
	}
	return err
}
