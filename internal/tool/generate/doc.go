// Package generate compiles a package's kernels and loops ahead of time, into the format of package shipped.
//
// It is "weft gen" after package discover has found the kernels. The work has three steps, of which only the
// second needs NVIDIA's toolkit:
//
//  1. [NewPlan] runs the front end on each kernel, and notes what identifies it and what source it is made from.
//  2. [Plan.Compile] makes machine code and PTX.
//  3. [Plan.Write] writes weft_gen.bin, and the Go files that embed it and the source.
//
// For "weft gen -check", [Plan.Check] takes the place of the last two.
//
// The files are committed, and used on other machines, so no path in them may depend on where the source lay.
//
// The files:
//
//	plan.go      step 1
//	key.go       what the running program will recognise a kernel by
//	watch.go     what it will look at, to tell whether the kernel is stale
//	variable.go  the package variables that they take from the program
//	choices.go   what the autotuner has chosen, and the code that this needs
//	compile.go   step 2
//	tiles.go     the variants of a function of tiles
//	write.go     step 3
//	check.go     the comparison with what was written before
//
// Of Weft, the package may import discover, shipped, the compiler and abi, and never the root.
package generate
