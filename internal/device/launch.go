package device

import (
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
)

// Launch is one run of a kernel. The caller may reuse it, with its slices, as soon as [Queue.Launch] returns, so a
// queue must copy what it needs later.
type Launch struct {
	Kernel      Kernel    // from [Device.Load]
	Info        *abi.Info // what the compiler knows of the kernel
	Grid        [3]int    // blocks along each axis
	Block       [3]int    // threads of a block along each axis
	Shared      int       // bytes of dynamic shared memory for each block
	Cooperative bool      // all blocks run at the same time, so that they can wait for each other
	Tracing     bool      // the tracing of package diag is not paused

	// Frame holds the parameters after the thread as Go lays them out, each at the next multiple of 8 bytes,
	// with device addresses. The values in interfaces follow.
	Frame []byte

	// Extras are the parameters that the variant takes after those of Info. Nothing changes them afterwards.
	Extras []uint64

	// The rest is for a device that calls the Go function.
	Func      reflect.Value // that function
	Bindings  []abi.Binding // what the funcs and interfaces in Frame hold
	Options   *abi.Options  // which other devices find compiled into the code
	IsAwaited bool          // the caller does nothing until the kernel has run
	Data      any           // what the addresses in Frame lead to, which must stay alive until the kernel has run
}

// BlockThreads returns the number of threads in each block.
func (l *Launch) BlockThreads() int {
	return l.Block[0] * l.Block[1] * l.Block[2]
}

// Blocks returns the number of blocks in the grid.
func (l *Launch) Blocks() int64 {
	return int64(l.Grid[0]) * int64(l.Grid[1]) * int64(l.Grid[2])
}

// CheckResident refuses a cooperative launch with more blocks than limit, which is how many the whole device holds
// at a time. The blocks that run would wait for ever for those that have no room.
func CheckResident(l *Launch, limit int) error {
	if l.Blocks() > int64(limit) {
		return fmt.Errorf("a cooperative launch has %d blocks, and the device holds %d of this size at a time",
			l.Blocks(), limit)
	}
	return nil
}
