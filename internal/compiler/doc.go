// Package compiler drives the stages that turn a Go function into machine code. A caller can stop after any of them.
//
//	Analyse         Go source → go/ssa → IR, with the refusals that hold on every GPU. It needs nothing from
//	                NVIDIA, and runs once for a kernel and the funcs and types among its arguments.
//	Front.Variant   IR → NVVM IR, for one kind of launch and one architecture
//	Unit.PTX        NVVM IR → PTX
//	Unit.Link       NVVM IR → cubin
//
// The work is done by the packages below this one, in this order:
//
//	source     finds the function's source, and loads what it reaches
//	lower      translates that to ir, with intrinsic, devrt, initvars and uses
//	analysis   finds facts, and reasons to refuse
//	opt        makes the code faster
//	legalize   makes it runnable
//	nvvm       writes NVVM IR; errata works around NVIDIA's faults, and link runs NVIDIA's tools
//
// The files here:
//
//	front.go     Analyse
//	fingerprint.go  the hashes by which a choice of the autotuner names a kernel
//	unit.go      Variant, and the stages after it
//	sample.go    sizes for code that is compiled with no launch at hand
//	locals.go    refuses machine code that takes more local memory than a thread can have
//	passes.go    the table of passes
//	pipeline.go  runs the table
//	switches.go  reads WEFT_PASSES, which dumps, times and switches off passes
//	inspect.go   the texts that a user can ask for
//	errors.go    faults of the compiler itself
//
// It may import the packages below it, abi and nvidia. It knows nothing of devices.
package compiler
