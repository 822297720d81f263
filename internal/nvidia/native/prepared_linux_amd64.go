package native

import "unsafe"

// purego copies room for 32 integers and 8 floats three times for each call, which adds 5% to a launch. This takes the
// same way into C as purego does, and loads only what is there.

// cgocall runs a C function of one argument on the system's stack, and lets other goroutines run meanwhile.
// The runtime keeps it reachable by this name for packages such as purego.
//
//go:linkname cgocall runtime.cgocall
func cgocall(function uintptr, arg unsafe.Pointer) int32

// callPrepared is the address of the C function in prepared_linux_amd64.s.
var callPrepared uintptr

// Call makes the call, and returns its result as a C int.
func (p *Prepared) Call() int32 { return cgocall(callPrepared, unsafe.Pointer(p)) }
