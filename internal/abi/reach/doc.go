// Package reach describes the Go data that a kernel reaches beyond its plain arguments: what closures capture, the
// package variables that are no constants, and whatever pointers, slices, strings, interfaces and funcs lead to from
// there. The compiler makes a [Plan], and a launch follows it.
//
// # Data on a device
//
// A value has the same size and offsets as on the host. Only its links differ, which are the words that lead elsewhere:
//
//	pointer, slice, string   the address of the copy
//	interface                the [Key] of its type, and the value if that is one pointer, or else the address of a copy
//	func                     the address of a record: the function's key, and the address of each captured variable
//	map                      the address of a table of package hashmap, which the code only reads
//	*weft.Buffer             the address of a slice of its elements
//
// A link in a field that the code never selects is not followed. It keeps the host's bits, which mean nothing on the
// device, but which the code may still move about as a part of a struct.
//
// # The frame
//
// A plan adds words to the frame of package abi. Its steps fill them from the host's memory, with the host's addresses.
// Its entries then say which of those words are links that the kernel uses. For a body that captures p, and reads p.x[i]:
//
//	Capture   the closure  →  the address of the variable p
//	Load      that address →  p
//	Load      p            →  the slice p.x, which is the only entry that is accessed
//
// So the kernel has p.x as a parameter, and neither the closure nor *p is copied.
//
// # Files
//
//	plan.go     steps and entries
//	shape.go    where the links of a type are
//	written.go  whether a kernel may overwrite any
//
// "weft gen" stores these types as JSON, so the names and meanings of their fields are fixed.
// Of Weft, the package imports only packages executable and hashmap.
package reach
