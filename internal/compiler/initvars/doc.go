// Package initvars runs lowered IR inside the compiler, to give package variables the values that they have
// once the program has started.
//
// A kernel that reads
//
//	var squares = makeSquares()
//
// needs the table in the GPU's memory. The compiler may be running in another process than the program, as it does
// under weft gen, so it cannot look at the variable. Instead package lower translates the code that initialises it,
// and a [Machine] interprets that. Then [Machine.Export] turns the variable, and all that it points to, into
// globals of the kernel's module.
//
// Some code cannot run here, for example because it calls the operating system or takes too long. That gives a
// [Failure], and [Machine.Spoil] keeps kernels from using what the code may have left half written.
//
//	machine.go   the machine, its limits and its failures
//	execute.go   running functions and instructions
//	atomic.go    the operations of package sync/atomic
//	memory.go    pointers, and the objects that they point into
//	export.go    from objects to globals
//
// Package writers, below this one, finds which code writes a variable. Of Weft's packages, initvars may import only ir.
package initvars
