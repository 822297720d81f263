// Package cuda is the back end for NVIDIA's GPUs: it implements [device.Device] with the CUDA driver.
//
// A queue is a stream of CUDA, with some memory through which its kernels report panics and printed lines. The aims
// throughout are that a launch allocates nothing and calls the driver once, that no queue waits for another unless
// told to, and that waiting goroutines do not each hold an OS thread.
//
//	device.go    finding the GPUs, and starting one
//	kernel.go    loading a kernel
//	queue.go     making and closing queues
//	launch.go    launching a kernel
//	tiles.go     what the launch of a function of tiles adds to that
//	report.go    how kernels report panics and printed lines, and how the host collects them
//	log.go       the memory that kernels print to
//	pool.go      ordinary memory: allocating, freeing, and giving it back to the system
//	memory.go    pinned, managed and shareable memory
//	copy.go      copies and fills
//	staging.go   the pinned memory through which Go memory is copied
//	event.go     waiting for the device
//	graph.go     replaying a recording as a graph of CUDA
//	freelist.go  keeping the driver's objects for reuse
//
// Of Weft, it imports device, the packages below abi, and nvidia/driver and nvidia/native. It does not import the
// compiler or the simulator.
package cuda
