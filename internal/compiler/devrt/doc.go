// Package devrt is the run-time support that kernels get: Go that is compiled for the GPU along with them.
//
// The host never runs it. [Source] hands its text to the compiler, which adds calls of its exported functions where
// the Go compiler would call the Go runtime. They are found by name, in package lower.
//
// The files that are compiled for the device:
//
//	panic.go       recording a panic for the host
//	recover.go     holding a panic that may be recovered
//	errors.go      run-time errors as values
//	print.go       recording printed lines, and the values of any message
//	grid.go        the barrier for all blocks of a launch
//	heap.go        allocating
//	local.go       what belongs to one thread
//	strings.go     comparing strings, and UTF-8
//	complex.go     dividing complex numbers
//	primitive.go   what cannot be said in Go, and the compiler provides
//
// They may import nothing but unsafe. They get no run-time checks, as the code that records a panic must not raise
// one: here a bad index is a bad access to memory. Some of them are inlined into every kernel that can panic, so even
// a small change can cost kernels registers.
//
// The files for the host, which may import packages record and hashmap:
//
//	source.go      the text of the files above
//	layout.go      the names of package record, so that the Go compiler can check those files too
//
// Package record declares the memory that this code writes, and reads it on the host. Stored kernels write it too, so
// its layout cannot change.
package devrt
