// Package weft runs plain Go on NVIDIA GPUs.
//
// [Each] runs a loop. Its body is an ordinary closure, and whatever that reaches is copied to the device and back.
// A [Buffer] or a [Mirror] keeps data there.
//
// A kernel is a function whose first parameter is a [gpu.Thread]. [JIT] wraps it, and [Kernel.Launch] runs
// it once for each thread of a [Grid]: on a GPU, compiled from its source at first use, or on the simulator
// if there is none. A panic in a kernel comes back as a [*PanicError]. [Autotune] finds a kernel's fastest launch.
//
// # Arguments
//
// Plain data is any type without pointers, slices, strings, maps, channels, funcs or interfaces.
//
//   - A parameter of plain data takes that value. An int or float64 serves for another numeric type where
//     a Go constant of that value would.
//   - A []T takes a [*Buffer] of T or a host []T. Its capacity in the kernel is its length.
//   - A *T takes a [*Buffer] of one T, or a host *T.
//   - A struct with slices takes the same struct, or one with the same field names that holds buffers.
//   - A func takes any func value, and an interface takes a value by these rules.
//     The kernel is compiled for that function, or that value's type.
//   - Anything else but a map, a channel or an unsafe.Pointer is passed with all that the kernel reaches through it,
//     as a captured variable is.
//
// # Host memory
//
// A waiting launch owns each host slice whole until it returns. It copies it in, and back if the kernel may
// write it and has not panicked. Slices that overlap on the host overlap in the kernel. A queued launch
// copies its host slices before it returns, and refuses those that the kernel may write;
// but slices of pinned or managed buffers it uses in place.
//
// # Order
//
// A call that waits first waits for the work that streams have queued on its buffers. Each panic goes to the
// call or the stream that launched its kernel, and to no other. Streams wait for each other only
// through [Stream.After].
package weft
