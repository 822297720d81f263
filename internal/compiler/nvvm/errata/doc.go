// Package errata holds every workaround for a fault of NVIDIA's compiler, assembler and linker. Were those right,
// the package could go. docs/architecture.md lists the faults.
//
// Some are avoided by passes over our IR, which the table in package compiler runs last:
//
//	wraploop.go      a loop that runs until its counter wraps is unrolled wrongly
//	readonly.go      a load that may be from read-only memory is taken to be
//	stored.go        a noalias pointer that is stored makes others seem so too
//	negation.go      a negation moves across a bitcast
//	floatcompare.go  comparisons of floats are folded without regard to NaN and to the sign of zero
//
// Some concern instructions that libNVVM makes out of others, so they can be mended only in its PTX:
//
//	ptx.go           four faults of the assembler
//	listing.go       just enough of a reader of PTX for those
//
// The rest concern the link:
//
//	flags.go         options that switch a faulty part off
//	family.go        link-time optimisation forgets that the target is a family, such as sm_100f
//	frames.go        the table of call frames that a debugger reads
//
// It may import ir, intrinsic, analysis and nvidia/toolkit.
package errata
