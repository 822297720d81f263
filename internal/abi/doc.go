// Package abi holds what the compiler and the host must agree on, as plain data: how Go values become a kernel's
// arguments, and what a compiled kernel is. The compiler makes these values and devices use them, so that neither
// needs the other.
//
// # The rule for arguments
//
// A launch writes its arguments into a frame: a block of bytes that the device hands to the kernel. Five parts of
// Weft need to know what lies where in it. The launch fills it, the compiler builds the kernel's entry from it, the
// simulator turns it back into Go values, and "weft gen" and "weft vet" foresee it from source. Some of them have
// the types of reflect, and others those of go/types, so the rule is written over [Type], which both can give.
//
// The rule has two halves:
//
//   - [PlanOf] and [FormOf] say what a kernel's parameters look like in the frame. The answer is a tree of forms.
//   - [Form.Fit] says whether an argument may stand for a parameter, and in which [Way] it gets into the frame.
//
// To pass a new kind of Go value, give it a case in formOf. If it can be put together from the existing kinds and
// slots, nothing else has to change. A new [Kind], [Slot] or [Way]
// needs a case wherever those are followed, and each such place panics with [Unknown] until it has one.
// Read [PlanVersion] before you change what is accepted already.
//
// # Files
//
//	type.go      Type, the description of a Go type; what plain data is
//	reflect.go   Type, for the running program (package gotypes has it for source)
//	typetext.go  the text that identifies a type in stored code
//	plan.go      which functions are kernels, and where their parameters lie
//	form.go      what one value looks like in the frame
//	fit.go       which argument fits which parameter
//	convert.go   numbers that stand for another type, as constants do
//	binding.go   what the funcs and interfaces among the arguments hold
//	subject.go   all that a kernel is compiled for, with what its closures and its data hold
//	shapes.go    where the links of a type are, for package reach
//	maps.go      the entries of a type of map, and the parts of its keys, for package hashmap
//
//	kernel.go    what the compiler has found out about a kernel
//	variant.go   what one variant of it assumes, and its code
//	terms.go     how to launch one that relies on sizes, or bundles threads
//	tiles.go     the matrices of a function of tiles, and how to launch one
//	fingerprint.go  what the autotuner's choices know a kernel by
//	options.go   the choices that change the code
//	compiler.go  the compiler, as the host sees it
//	problem.go   why it has refused a kernel, and the text for that
//	input.go     CUDA C++ and other files to link
//	hash.go      noticing that such files, or Go source, have changed
//	basis.go     the source that a kernel is made from, across builds
//
// Package reach has the plan for captured variables, and for arguments that lead to more than plain data.
// Package hashmap has the table that a map is on a device.
// Package guard holds the test that a launch must pass to use a variant that relies on its sizes. Package interval
// holds the arithmetic on bounds that the guard and the compiler share.
// Package float8 converts 8-bit floats, for package gpu and the compiler.
//
// # Imports
//
// This is the lowest layer: of Weft it imports only its own subpackages. It must not import go/types, which
// a program that is built with the tag weft_nojit does not link.
package abi
