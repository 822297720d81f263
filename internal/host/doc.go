// Package host does the work behind package weft: it owns memory, orders work, and compiles and launches kernels.
// It is written once for every device, over the interfaces of package device.
//
// Most types of package weft are defined as their namesakes here, as in "type Device host.Device". So a pointer
// converts in both directions at no cost, and stays the same pointer: a finalizer that is set here fires when the
// program drops the public value. Such a definition takes over fields but not methods. Hence these types may have
// any methods, but must have no exported or embedded field, which would become a part of the public API.
//
// Much work has two forms, one that is queued on a stream and one that waits. A function that does both takes a
// *Stream, and nil asks for the form that waits.
//
// # Files
//
//	public.go      what this package needs from package weft: its types, and the compiler
//	errors.go      the errors, and how one says in which call it arose
//	choose.go      the machine's devices, and WEFT_DEVICE
//	device.go      a device, and how a call that waits gets its queue
//	stream.go      streams; event.go and graph.go have their events and graphs
//	backlog.go     how far a stream's work has come
//	deadline.go    how a wait ends with its context
//	capture.go     the calls that are refused while a graph is recorded
//	allocation.go  a piece of memory, and who uses it
//	release.go     how and when freed memory is given back
//	short.go       what happens when memory is short
//	buffer.go      buffers, which are parts of allocations; view.go has strided views of them
//	copy.go        copies and fills
//	mapped.go      pinned and managed memory, which the host reaches too
//	pin.go         pinning a slice that the program has, and which bytes are pinned
//	interop.go     memory and streams that are shared with other libraries; ipc.go, with other processes
//	leak.go        buffers that the program has forgotten
//	kernel.go      a function that can be launched
//	launch.go      the steps of a launch; start here to follow one
//	each.go        loops, which are launched as kernels
//	repeat.go      a shortcut past them, for a launch that a stream has queued before
//	arguments.go   the frame of bytes that a kernel gets; arguments_put.go fills it by the plan of package abi,
//	               and arguments_quick.go has a shortcut for buffers and numbers
//	grid.go        from a Grid to the numbers of blocks and threads
//	staging.go     the copies on the device of a launch's host memory
//	heap.go        the heap of a launch
//	linked.go      the launch of a kernel that captures, or reaches more than plain data, which package pack copies
//	variables.go   where the package variables are that a kernel takes from the program
//	outside.go     what pack asks about buffers, pinned memory and mirrors
//	mirror.go      linked data that stays on a device
//	mover.go       the copies of a launch; log.go tells of them
//	subject.go     the functions and types that a launch is compiled for
//	instance.go    a kernel with its func and interface arguments fixed
//	variant.go     an instance that is compiled for one kind of launch
//	sizes.go       which launches of that kind its guard lets pass
//	crowded.go     the launches that have threads to spare, and the grids that they are run with
//	tuning.go      kernels of Weft's own library that another release has generated
//	generated.go   the code of weft gen, and how it gives way to the compiler
//	code.go        the stages of a variant's compilation; cache.go keeps them on disk
//
// The autotuner is a layer above kernels and launches. It has nothing to do with tuning.go.
//
//	autotune.go          a kernel that launches the fastest of several; start here
//	autotune_class.go    which launches share a choice
//	autotune_search.go   the candidates, and the order in which they are tried
//	autotune_copies.go   the copies of the arguments that they run on
//	autotune_compare.go  whether a candidate's results are the default's
//	autotune_timing.go   timing, and who wins
//	autotune_keep.go     choices in the disk cache, in generated code and in the file for weft gen
//
// # Imports
//
// It may import store, device, nvidia and abi. It must not import package weft or gpu, which lie above it, nor the
// compiler, which a program that is built with weft_nojit leaves out.
package host
