// Package discover finds a package's kernels, launches and loops in its source, without running it.
//
// A running program simply hands Weft a func value, options and arguments. "weft gen", "weft vet" and "weft inspect"
// have only the source, and must work out what those will be. So this package follows values from each call of
// weft.JIT or Launch back to where they are made: through parameters, results, variables and fields, in every package
// that imports Weft or is the user's, and for each instance of a generic function.
//
// # An example
//
//	func apply(t gpu.Thread, f func(float32) float32, x []float32) { ... }
//
//	var kernel = weft.JIT(apply, weft.FMA(false))
//
//	func run(f func(float32) float32, x []float32) error {
//		return kernel.Launch(weft.Over(len(x)).Threads(128), f, x)
//	}
//
//	func main() {
//		run(halve, data)
//		run(square, data)
//	}
//
// The kernel is compiled once for each function that is passed to it. So the answer is two instances, "main.apply for
// main.halve" and "main.apply for main.square", each with FMA off and blocks of 128 threads. [Find] gets there in
// three steps.
//
// First it walks the code (flow.go). It enters each function of the package, and from there each one that is called or
// mentioned. A function gets a [frame] for every call that passes it something of interest, so run has three: one for
// each call in main, and one in which nothing is known of its parameters. The walk notes two things:
//
//	the stores:        kernel <- the result of weft.JIT(...)
//	the calls of Weft: JIT, FMA, and in each frame of run, Over, Threads and Launch
//
// Then it asks where the operands of each Launch come from (launch.go). A [value] is a value of go/ssa in one frame,
// and its origins are where the trail of copies ends (origin.go). In the frame for the first call of run:
//
//	the receiver:  a load of kernel -> what is stored in kernel -> the call of weft.JIT
//	the arguments: a slice -> its two elements -> out of their interfaces -> f and x
//	f:             a parameter -> the frame's first argument -> the function halve
//	the grid:      the call of Threads, with the constant 128, on a call of Over with one axis
//
// That gives the call of weft.JIT a [use]: these arguments, with this shape. The frame for the second call gives
// another. In the third frame the trail of f ends at the parameter, which is no function, so it leads to no instance.
//
// Last it reads each call of weft.JIT in the same way (kernel.go). The function is apply. The options are one call of
// weft.FMA with a constant, which package settings resolves just as it will at run time (options.go). The arguments of
// each use say what the func and interface parameters hold (arguments.go). Every combination of a function, settings
// and bindings is an [Instance], and equal ones are merged.
//
// A call of weft.Each is both at once: its body is the function, and its options are read in the same way (loop.go).
//
// # How exact it is
//
// The analysis ignores conditions and the order of statements: a variable may hold whatever is stored in it anywhere.
// The one exception is where package algo chooses its kernels by the types of operands (typetest.go).
// It does not follow values through others' packages that do not import Weft, and it has fixed limits. So it may find
// an instance that never runs, or miss one that does. Neither can make wrong code run, since a launch looks its kernel
// up by what it really is. A kernel or a launch that cannot be made out at all is reported as a [Doubt].
//
// Each answer is worked out once (growing.go), and the fields of each struct are places of their own (place.go). So one
// call of package algo does not meet the values of another, and the work grows in proportion to the calls.
//
// # The files
//
//	discover.go    [Find], and what it returns
//	instance.go    an [Instance]
//	analyse.go     how that is handed to the compiler
//	recognise.go   whether a launch can tell it from others
//	flow.go        the walk
//	frame.go       its frames, and which calls share one
//	typetest.go    the branches of package algo that it leaves out
//	growing.go     the sets that hold its answers
//	place.go       the places that values are stored in
//	origin.go      where a value comes from, and which functions or constants it may be
//	list.go        which elements a slice may have, such as that of a variadic call
//	call.go        calls of package weft
//	launch.go      what a call of Launch or Compile says
//	kernel.go      what a call of weft.JIT says
//	loop.go        what a call of Each or its kin says
//	autotune.go    what a call of weft.Autotune says
//	options.go     from calls of options to settings
//	arguments.go   from arguments to bindings
//	captured.go    what the funcs and interfaces in a closure hold
//	data.go        what those further into the data may hold
//	made.go        the types and funcs that the program makes
//	library.go     those that libraries make for it
//	mismatch.go    arguments that a launch would refuse
//	gridshapes.go  from grids to shapes
//	tiles.go       what is different for a function of tiles
//
// Of Weft, the package may import the compiler and abi. It knows the root only by its import path.
package discover
