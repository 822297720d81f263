// Package kerneltest runs a kernel every way there is, and compares the outcomes: on the simulator, which calls
// the Go function itself; as emitted IR on the host; and on a GPU. It also assembles it for two architectures,
// which libNVVM serves with different compilers. Tests import it with a dot.
//
// A test usually starts from one of these:
//
//	run.go        [Run] makes a launch on every device
//	pure.go       [Unary] and [Binary] compare a plain function with what the Go compiler makes of it
//	refused.go    [Refused] holds the compiler's refusals against comments in the test's source
//	code.go       [Code], [PTX] and [Instructions] show what a kernel is compiled to
//
// The rest serve those, and tests that launch by themselves:
//
//	devices.go    the devices, and what to do if one or a tool is missing; [Emulated] is a GPU in software
//	assert.go     checks of errors, values and text
//	diff.go       says where two values differ
//	inputs.go     numbers to try
//	arguments.go  copies the arguments, so that each device starts from the same
//	process.go    captures output, and runs a test in a process of its own
//	standin.go    a stand-in for the CUDA driver, for tests of what Weft asks of that
//	verify.go     has the compiler verify its IR after every pass
//
// It may import any package of the module but the examples, the command and the tests.
package kerneltest
