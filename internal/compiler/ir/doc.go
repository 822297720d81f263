// Package ir is the compiler's own form of a program, between go/ssa and NVVM IR.
//
// A [Module] is an entry function and all that it calls. A [Func] is a graph of blocks, and a [Block] is a list of
// instructions. Each instruction is a [Value]: it is computed in one place and never changes (static single
// assignment). Where two paths bring different values, a phi at the start of the block picks one.
//
// The Go statement y[i] = 2 * x, for a []float32, looks like this in a dump:
//
//	v5 = ult bool v3 v2                  is i below len(y), as unsigned numbers?
//	v6 = check void v5 v3 v2 "index..."  if not, panic with these two numbers
//	v7 = offset ptr v1 v3 scale=4        &y[i]
//	v8 = fmul f32 2 v4
//	v9 = store void v7 v8 align=4
//
// Three things set it apart from LLVM's IR:
//
//   - Every value is a scalar. Lowering takes small structs and arrays apart, and keeps large ones in memory.
//   - Memory has no types. It is addressed in bytes and laid out as on the host.
//   - A run-time check is one instruction, [OpCheck], so that passes can recognise, move and delete it.
//
// The files:
//
//	type.go, op.go            the scalar types and the instructions
//	module.go, func.go        modules, functions and blocks
//	value.go                  instructions, and the details that they carry
//	memory.go, call.go,       those details, by subject
//	atomic.go, special.go,
//	intrinsic.go, extern.go
//	tile.go                   operations on whole tiles
//	position.go, problem.go   where code came from, and why it is refused
//	route.go                  the calls that lead to it
//	builder.go, control.go    appending instructions, and branches and loops
//	eval.go, fold.go          computing with constants, and algebraic identities
//	edit.go, clone.go         changing and copying code
//	inline.go, panic.go       copying a callee into its caller, and sending panics to a handler
//	dom.go                    the order of blocks, and dominators
//	print.go                  the text of a dump
//	verify.go, typecheck.go   the rules that every pass must keep
//
// Of Weft's packages, it may import only abi and those below that.
package ir
