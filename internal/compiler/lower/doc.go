// Package lower translates go/ssa to package ir, and refuses the Go that a GPU cannot run.
//
// [Lower] starts at a kernel and translates each function that it meets, once. For these lines:
//
//	func scale(y []float32, i int) {
//		y[i] *= 2
//	}
//
// it gives a function of four scalars, in which the check that Go implies is an instruction:
//
//	func scale(start ptr, len i64, cap i64, i i64)
//		v1 = ult i len
//		check v1 i len "index out of range [%x] with length %y"
//		v2 = offset start i scale=4
//		v3 = load v2
//		v4 = fmul v3 2
//		store v2 v4
//
// Four ideas run through the package:
//
//   - A Go value is a list of scalars, or if it is large, the address of a copy that never changes (value.go).
//   - Whatever Go would allocate gets a slot in the thread's frame if its size is constant. A later pass moves the
//     slots that would have to outlive their frame to the heap (memory.go, heap.go).
//   - A kernel's code is all the code there is. So a call through a func value or an interface is a switch over the
//     functions or types that this code can put there (dynamic.go).
//   - What has no translation becomes an [ir.OpUnsupported], and lowering carries on, so that the user learns of all
//     problems at once (refuse.go).
//
// The builder appends an instruction as soon as it is asked for one, and Go evaluates nested calls from left to right.
// So the order of the calls in this package is the order of the code, and decides which of two checks fails first.
//
// The files that hold the machinery:
//
//	lower.go                 the request, the result, and the steps between them
//	entry.go                 the function that the GPU starts, which unpacks the kernel's arguments
//	loopentry.go             the same for the body of a loop
//	capture.go               the variables that the host's closures have captured
//	reach.go                 the plan by which a launch brings the host's data
//	value.go, layout.go      how a Go value is held, and how that follows from its type
//	types.go                 small questions about Go types
//	function.go, origin.go   declaring a function, and its name in a stack
//	body.go, phi.go          walking its blocks
//	instruction.go           from each instruction of go/ssa to the file that handles it
//	order.go                 the order of the checks in a statement
//	unevaluated.go           the range expressions that are not evaluated
//	check.go                 run-time checks
//	refuse.go, doomed.go     refusals, and why those on the way to a panic do not count
//	unsupported.go           the option that turns all of them into panics
//	advice.go                what to write in place of a library's function, or of a package variable
//	unroll.go                the //weft:unroll above a loop
//	debug.go                 keeping variables where a debugger finds them
//
// The files for the features of the language:
//
//	constant.go, memory.go           constants; variables, loads and stores
//	arithmetic.go, complex.go        operators on numbers
//	compare.go, minmax.go            comparisons; min and max
//	convert.go, rounding.go          conversions of numbers, and the rounding that they promise
//	aggregate.go                     fields and elements
//	slice.go, append.go              slice expressions, make, copy and clear; append
//	heap.go                          allocating
//	map.go, maptable.go, maphash.go  maps; the functions for each type of map; the hash of a key
//	string.go, stringconvert.go      strings, and conversions to and from them
//	stringshare.go                   when such a conversion needs no copy
//	builtin.go, unsafe.go            the other built-in functions; package unsafe
//	call.go, closure.go              calls; func values
//	interface.go, assertion.go       interfaces; type assertions
//	dynamic.go                       the switches that func values and interfaces need
//	defer.go, panic.go               defer and panic
//	deferlist.go                     defer in a loop
//	recover.go, catchable.go         recover; the copies of the functions whose panics it may get
//	runtimeerror.go, typetext.go     run-time errors as values; the names of types in them
//	goroutine.go, forkjoin.go        the goroutines that a library starts and waits for
//	print.go, encode.go, describe.go printing, which leaves values for the host to format
//	variable.go                      package variables, and running the code that initialises them
//	live.go                          those that a launch takes from the host instead
//	rawvariable.go                   what such a variable points to, if it is an unsafe.Pointer
//
// The files for functions whose Go body is not what a GPU runs:
//
//	intrinsic.go             which functions the compiler provides itself; those that are one instruction
//	intrinsic_table.go       the list of those that take more, which the other intrinsic_*.go expand
//	standin.go               what runs of the standard library by way of package standin
//	reflect.go, format.go    what that needs to know of types, for errors and sort; for fmt
//	formatted.go             which structs, maps and pointers fmt can look into; formatparts.go has how
//	once.go, hostonly.go     tables that are built under a sync.Once; what a copy of the host's data cannot do
//	hostonce.go              a sync.Once in the host's data
//	directive.go             the //weft: comments on a function
//	ptx.go, ptxupdate.go     //weft:ptx, inline assembly, and the variables that it updates in place
//	extern.go, ccall.go      //weft:extern, and the call of CUDA C++ that it stands for
//
// Of Weft's packages, it may import abi and those below that, and the compiler's source, ir, intrinsic, devrt,
// initvars and uses.
package lower
