// Package fuzz compares the compiler with the Go compiler on random functions.
//
// [Source], [FormulaSource], [GridSource], [SharedSource], [GraphSource], [HeapSource] and [TileSource] write the text
// of a program. A test builds and runs it, and its main function calls back into this package, to run each function on
// the host and on a device. These are the kinds of program:
//
//	function.go      writes functions with loops, structs, slices and panics,
//	statement.go     their statements
//	expression.go    and their expressions
//	access.go        vector views, and accesses with cache hints
//	bytes.go         words that are put together from bytes, or taken apart
//	recover.go       deferred calls, and recover
//	check.go         runs those
//
//	formula.go       writes short formulas, for the faults of optimisers
//	idioms.go        lists what they are made of
//	formulacheck.go  runs those
//
//	grid.go          writes kernels for many threads, whose code relies on a launch's sizes and is bundled
//	gridlaunch.go    draws their launches
//	gridcheck.go     runs those
//
//	shared.go        writes kernels that fill shared memory, or fail to, before they read it
//	sharedcheck.go   runs those
//
//	graph.go         writes loops over graphs of Go's own data: what they capture, and their methods and closures
//	graphtypes.go    the types of that data
//	graphpath.go     the ways through it
//	graphbody.go     the statements that read and write it
//	graphdata.go     builds a graph of such types
//	graphcompare.go  compares two
//	graphcheck.go    runs the loops
//
//	heap.go          writes functions that allocate, use maps and recover
//	heaprules.go     their kinds of value, and the statements for each
//	heapprelude.go   the types and functions that those use
//	heapcheck.go     runs them
//
//	tile.go            writes functions of tiles: their statements and views
//	tileexpression.go  their tiles, and the functions that they apply
//	tiledata.go        draws their arguments
//	tilecheck.go       runs them
//
// All kinds share these:
//
//	writer.go        the frame of a program, and random choices
//	session.go       the device and the exit status of a running program
//
// A seed always gives the same function, so that a failure can be reported by its number. That holds only as long as
// the random numbers are drawn in the same order, and the lists that they choose from stay as they are. An entry
// stands in a list several times to make it more likely.
//
// It may import the public API, host and kerneltest.
package fuzz
