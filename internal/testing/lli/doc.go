// Package lli is a device for tests, which runs the compiler's output without a GPU.
//
// The simulator runs a kernel's Go function, and so says nothing about the compiler. This device takes the emitted
// NVVM IR, puts stand-ins in the place of the GPU's instructions, and runs it on the host with two of LLVM's
// programs: the optimiser opt, and the JIT lli. Threads run one after another, so they cannot cooperate.
//
// The device's memory is a slice. Each launch writes it to a file, starts lli on that file, and reads it back.
//
//	device.go    the device, and loading a kernel
//	queue.go     memory and launches
//	standin.go   replacing intrinsics, by the table of package intrinsic
//	align.go     testing what each access claims of its alignment
//	program.go   the main function that calls a kernel for each thread
//	text.go      the string constants that a kernel leaves in the host's data
//
// It may import the packages of abi and device, and of the compiler ir and intrinsic.
package lli
