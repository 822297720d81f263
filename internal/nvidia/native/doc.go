// Package native loads shared libraries and calls their C functions, without cgo. So a program that uses Weft builds
// with no C compiler, and starts on a machine that has none of NVIDIA's libraries.
//
//	library.go    loading a library, and finding its functions
//	open_*.go     the same, for each operating system
//	call.go       calls from Go to C, and back
//	prepared*     a quicker call, for launches
//	thread*.go    getting along with C's threads while Go is initialised
//	memory.go     strings, pointers and results that cross between the two
//
// # Passing pointers
//
// Every argument is a uintptr, which the Go runtime does not know to be a pointer. It may free the memory, or move
// it along with the goroutine's stack, while C still uses the address. The directive go:uintptrescapes prevents both:
// the compiler puts the memory on the heap, and keeps it alive until the call returns. But it sees only the
// conversions that are written in the list of arguments:
//
//	f.Call(uintptr(unsafe.Pointer(&n))) // right
//
//	address := uintptr(unsafe.Pointer(&n))
//	f.Call(address) // wrong: n may have moved
//
// A function that passes such arguments on to [Func.Call] needs the directive too.
//
// The package imports nothing of Weft.
package native
