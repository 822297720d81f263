package device

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// Device runs kernels. Its methods are safe for concurrent use.
type Device interface {
	// Properties describes the device. The caller must not change the result.
	Properties() *Properties

	// NewQueue returns an empty queue.
	NewQueue() (Queue, error)

	// WrapQueue returns a queue for a stream of CUDA that others own.
	WrapQueue(stream uintptr) (Queue, error)

	// Load makes compiled code ready to launch. A device that runs the Go function itself returns nil.
	Load(info *abi.Info, code Compiled) (Kernel, error)

	// ResidentBlocks returns how many blocks of a launch one multiprocessor holds at a time.
	ResidentBlocks(l *Launch) (int, error)

	// Free is [Queue.Free] for memory that no work uses. It works on a full device too.
	Free(p Ptr) error

	// Reclaim makes the pool give up its unused memory, which other kinds of allocation cannot have otherwise.
	// It returns about how many more bytes are freed behind work that is not over.
	Reclaim() (coming int64)

	// Pin lets the device reach some bytes of the host, none of which is pinned yet. The result does not refer to them,
	// and has no Host. The caller keeps them alive until its Release has returned.
	Pin(host []byte) (*Memory, error)

	// Reserve returns [Managed] or [Shareable] memory. Ordinary memory comes from the pool, by [Queue.Alloc].
	// If the host could not use managed memory while kernels run, the error is [errors.ErrUnsupported].
	Reserve(kind MemoryKind, bytes int64) (*Memory, error)

	// Open returns memory that another process has reserved as [Shareable], given its [Memory.Handle].
	Open(handle []byte, bytes int64) (*Memory, error)

	// Allocated returns the bytes that are in use from the pool.
	Allocated() (int64, error)

	// Profile tells an attached profiler to start or to stop.
	Profile(on bool) error
}

// Properties describe a device.
type Properties struct {
	Name            string // of the product
	Arch            string // what to compile for, such as sm_90
	Simulated       bool   // the device calls the Go function, and needs no compiled code
	Memory          int64  // in bytes
	Multiprocessors int    // the units among which blocks are shared out
	MaxThreads      int    // in a block
	MaxBlock        [3]int // threads of a block along each axis
	MaxGrid         [3]int // blocks of a grid along each axis
	MaxShared       int    // bytes of shared memory for a block, static and dynamic together
}

// MaxStaticShared is the most static shared memory that a block can have on any GPU. Static memory is that whose
// size is known when the kernel is compiled; the size of dynamic memory is given at the launch.
const MaxStaticShared = 48 << 10

// Compiled gives the code of one variant of a kernel. A device asks for the stage that it needs, so that no more is
// compiled than that: lli runs the IR, a GPU the binary, and the simulator neither.
type Compiled interface {
	// IR returns the NVVM IR, the name of the kernel in it, and the table that explains what it records.
	IR() (text, entry string, table *record.Table, err error)

	// Binary returns machine code for the device's architecture.
	Binary() (*abi.Binary, error)

	// IsLinked reports whether it has code of other languages, and so may have variables that outlast a launch.
	IsLinked() bool
}

// Kernel is what [Device.Load] made. Only that device can launch it.
type Kernel interface {
	// MaxThreads returns the size of the largest block that it can run in. That is less than the device allows if
	// each thread needs many registers.
	MaxThreads() int
}

// ImageError is wrapped by the error of [Device.Load] if the driver cannot read or run the code, though it may well
// load the same kernel from another toolkit, or for another architecture.
type ImageError struct{ Cause error }

func (e ImageError) Error() string { return e.Cause.Error() }
func (e ImageError) Unwrap() error { return e.Cause }
