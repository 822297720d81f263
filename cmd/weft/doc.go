// Command weft inspects kernels, compiles them ahead of time, checks them, and checks the machine.
//
// Usage:
//
//	weft inspect [flags] [package] [name]   list a package's kernels and loops, or show the code of one
//	weft gen [flags] [package]              compile a package's kernels and loops, and embed them in it
//	weft vet [packages]                     find kernels and loops that cannot compile, and wrong launches
//	weft doctor                             check the driver, the GPUs and the toolkit
//
// "weft COMMAND -h" lists a command's flags. The program also serves as a tool for "go vet -vettool".
package main

// The files:
//
//	main.go     picks the command, and holds what the commands share
//	inspect.go  weft inspect
//	gen.go      weft gen, whose work is in internal/tool/generate
//	doctor.go   weft doctor
//	probe.go    the kernel that the doctor launches, whose generated code is in weft_gen.go and weft_gen.bin
//
// The work of weft vet is in package vet. Nothing imports a command, so it may import any package of Weft.
