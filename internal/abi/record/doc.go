// Package record turns what a kernel has recorded, a panic or a printed line, into text and Go stacks.
//
// The device formats nothing, and writes only numbers. The compiler numbers each place that can panic or print, which
// is called a site, and describes all sites and types in a [Table]. For x[i] with i out of range:
//
//	the table has     site 3: "index out of range [%x] with length %y", in main.kernel at main.go:12
//	the device writes site 3, X = 7, Y = 5, and which thread it was
//	the host makes    index out of range [7] with length 5, with that stack
//
// Where a message has values, as a call of fmt.Printf has, the device writes those after the site, and the host
// rebuilds them and calls the real fmt.
//
//	layout.go   the memory that kernels write; it is also compiled into them
//	heap.go     the same for the memory that their threads allocate from
//	source.go   its text, for that purpose
//	table.go    the table
//	message.go  the message of a site
//	report.go   reading a panic, and the log of printed lines
//	text.go     formatting recorded values
//	decode.go   rebuilding those values
//	types.go    finding their Go types
//	hidden.go   which frames are left out of stacks
//
// # What must not change
//
// Code that weft gen has stored in format 1 must keep running. It writes the types of layout.go, and values as
// decode.go reads them. Its table is stored as JSON, with the names of the fields and the numbers of [Format].
//
// The package imports nothing of Weft, as the compiler and all devices share it.
package record
