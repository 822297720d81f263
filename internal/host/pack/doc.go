// Package pack gets Go's linked data to a device and back, by a plan of package reach.
//
// A [Packer] takes a launch through these steps:
//
//  1. It follows the plan's steps, which fill the rest of the frame from closures and from the host's memory.
//  2. It walks from the links in the frame. Whatever a link leads to is an object, and the link an edge.
//  3. It sorts the objects by address. Those that overlap form a span, which moves as a whole, so aliasing is kept.
//  4. It gives each span a place in one piece of the device's memory. Small spans, and all that hold links, are copied
//     into an image, in which the edges are then pointed at the copies. So a million objects travel as one copy.
//     Large spans of plain data go straight from where they are.
//  5. After the kernel, it compares the part of the image that may have been written with what it has sent, and changes
//     just those bytes on the host. So a field that another goroutine has set meanwhile keeps its value.
//
// Memory that the device reaches already is left where it is: buffers, managed memory, and a [Mirror].
//
// # Files
//
//	packer.go    the state of one launch, and what the host asks of it
//	table.go     a plan, with the host's types and funcs that it knows
//	steps.go     step 1
//	walk.go      step 2; dynamic.go has its interfaces and funcs, and visited.go its set of objects
//	maps.go      the table for a map; nativemaps.go has the copy that Go's own code runs on
//	resident.go  the memory that is not copied
//	place.go     steps 3 and 4; sort.go has the sort
//	conflict.go  memory that has two types, or that the kernel writes while the host has read it
//	send.go      the copies to the device
//	straight.go  the large spans of plain data, there and back
//	receive.go   step 5; origin.go finds the host's value for a link that the kernel has stored
//	path.go      the way to an object, for errors
//	mirror.go    data that stays
//
// Of Weft, the package may import only abi and the packages below it.
package pack
