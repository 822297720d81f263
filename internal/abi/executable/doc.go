// Package executable tells what the running program knows about itself and its functions.
//
// A kernel reaches Weft as a func value, which is little more than an address. The compiler needs to know where
// its source is, and the disk cache and generated code need to recognise it in another run. All of them ask here.
// A launch also has to find the variables that the value captures.
//
// The files:
//
//	func.go        the name, file and line of a func value
//	closure.go     the fields in which a func value keeps what it captures
//	locate.go      which of those is which variable of the source
//	dictionary.go  what a func value that is made in generic code knows of its type arguments
//	variable.go    where the package variables are
//	twin.go        whether another file has them in the same places
//	release.go     checking that an untested release of Go lays out closures as expected
//	machine.go     finding the addresses that machine code names
//	image.go       where the program's code, types and constants are in memory
//	tables.go      what the runtime keeps to itself: the type arguments of a function, and the program's files
//	identity.go    where the executable is, and what tells one build of it from another
//	file_*.go      the part of that which depends on the system
//
// Where the Go code is built as a C library, "the executable" is that library.
//
// The package imports nothing of Weft.
package executable
