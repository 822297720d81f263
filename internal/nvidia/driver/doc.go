// Package driver calls the CUDA driver, libcuda. It is a thin layer: most methods make one call, and the decisions
// are left to package cuda. Call [Count] before all else, as that loads the driver.
//
//	driver.go    loading the driver, and binding its functions
//	errors.go    its status codes
//	device.go    a GPU and its attributes
//	context.go   a GPU's context, through which all further calls go
//	memory.go    device memory: allocating, copying, filling, sharing between processes
//	pool.go      device memory that is allocated in the order of a stream
//	pinned.go    host memory that the device can reach
//	module.go    loading and launching kernels
//	tensormap.go describing a matrix to the copy engine
//	stream.go    queues of work, and callbacks from them
//	event.go     points in a stream's work
//	graph.go     captured work
//
// Each file starts with the driver's functions that it uses, under the names that NVIDIA documents. Beside each
// constant stands its name in cuda.h.
//
// Calls are safe from any goroutine; [Context] says how. A pointer must be converted to uintptr in the very call
// that takes it; package native says why. Of Weft, this package imports only that and abi.
package driver
