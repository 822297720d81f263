// Package intrinsic is the table of the GPU's operations that the IR has no instruction for.
//
// Each row is an [ir.Intrinsic], and says all that the compiler knows of one operation. Lowering finds there which
// Go function becomes which row, the verifier the types, the passes the effects, the emitter the symbol or the PTX,
// package initvars how to compute it on the host, and package lli what to run in its place.
//
// To make a Go function one instruction, write the function with a body for the simulator, and add a row to the
// list for its subject:
//
//	{
//		Name: "cp.async",
//		Go:   []string{gpu + "CopyAsync"},
//		Operands: []ir.Operand{
//			{Type: ir.Ptr, Space: ir.SharedSpace},
//			{Type: ir.Ptr, Space: ir.GlobalSpace},
//			{Type: ir.I32, Immediate: true},
//		},
//		Effect: ir.Cooperate,
//		Arch:   "sm_80",
//		PTX:    "cp.async.ca.shared.global [$0], [$1], $2;",
//	},
//
// The operands are the scalars of the function's parameters in order: an array or a struct gives several, and a
// gpu.Thread none. The results likewise. Integers and booleans are converted where the row has another width, a
// result by extending it with zeros. A generic function has one row for each type, and the first operand chooses.
//
// An accumulator is a parameter and a result of the function, and its operands are marked ReadWrite. An Immediate
// must be a constant once the passes have run; with the option Optimize off, that means in the call itself. [Check]
// refuses one that is not, and any row whose Arch is newer than the target, unless it names an Older one to take
// its place. The tests of this package have such rows, for mma.sync, wgmma and cp.async.
//
// A function that takes more than one instruction, or must look at its types, is expanded by package lower instead:
// see its intrinsic_table.go.
//
// A row that the compiler itself applies also has an exported name. The files:
//
//	table.go    the table, and finding rows in it
//	math.go     functions of floats: those of libdevice, and single instructions
//	half.go     arithmetic on 16-bit floats
//	float8.go   conversions of 8-bit floats
//	bits.go     functions of integers
//	carry.go    sums, products and quotients of long numbers
//	thread.go   registers, barriers and shuffles
//	memory.go   fences, and loads and stores that LLVM cannot express
//	matrix.go   a warp's matrix products, and the loads of their factors
//	async.go    asynchronous copies and their barriers; tests of the kind of memory
//	cluster.go  clusters of blocks, and how their threads end
//	visitors.go which of those let others reach a block's shared memory
//	atomic.go   atomic operations
//	tilememory.go, tileproduct.go
//	            what operations on tiles turn into
//	opaque.go   plain operations, written so that NVIDIA's optimisers cannot see through them
//	check.go    replacing or refusing what an architecture lacks; immediates that are not constant
//	llvm.go     LLVM's names of types, and helpers for stand-ins
//
// Of Weft's packages, it may import only ir and abi.
package intrinsic
