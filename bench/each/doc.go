// Package each measures weft.Each: beside hand-written kernels, and what it costs to call and to give data.
//
// There are no loops to keep in step with the kernels of ../sets. [WriteProgram] copies those packages into a module,
// and adds a loop form of each kernel that can have one. That program then calls [Main].
//
//	derive.go   from the source of a kernel to that of its loop
//	program.go  the module with the copies
//	loop.go     what the derived source refers to
//	kernels.go  comparing and timing kernels and their loops
//	costs.go    a call, the data's way to the device, and the loop without a GPU
//	table.go    the tables of ratios
package each
