package devrt

import "unsafe"

// Many threads may panic at once, and there is room for one report. The first thread to set Context.Owner gets to write
// it. That thread then adds the values of its message, and each call that the panic leaves.
//
// A site is the number of a place in the kernel that can panic or print. The host has a table of them.

// threadBits is the number of bits that the index of a thread in its block takes: a block has at most 1024 threads.
const threadBits = 10

// linear numbers the places of a box of size dim from 0, with x changing fastest, and returns the number of index.
func linear(index, dim [3]uint32) uint64 {
	const x, y, z = 0, 1, 2
	row := uint64(index[z])*uint64(dim[y]) + uint64(index[y])
	return row*uint64(dim[x]) + uint64(index[x])
}

// threadID returns a number that no other thread of the launch has. It is not 0, which stands for no owner.
func threadID() uint64 {
	return linear(blockIdx(), gridDim())<<threadBits + linear(threadIdx(), blockDim()) + 1
}

// newHeader returns the start of a report or a line that this thread writes, and that size bytes of values follow.
func newHeader(site uint32, size uint64) Header {
	return Header{
		Module: uint32(launchTag() & ModuleMask),
		Site:   site,
		Block:  blockIdx(),
		Thread: threadIdx(),
		Size:   size,
	}
}

// RecordPanic notes a panic at site, unless another thread's came first. X and y are the operands of a failed check.
// As in Go, a thread's later panic replaces its earlier one, which happens if a deferred call panics.
func RecordPanic(site uint32, x, y uint64) {
	id := threadID()
	if claim(id) || load(&context().Owner) == id {
		report(site, x, y)
	}
}

// RecordLastPanic is [RecordPanic] for a thread that has not panicked before, and ends at once.
//
// It is inlined into kernels, so it must need few registers. This thread will never ask whether it is the owner, so it
// does not compute its ID, and claims the report with a number that is no thread's.
func RecordLastPanic(site uint32, x, y uint64) {
	if claim(NoFailure) {
		report(site, x, y)
	}
}

// claim makes id the owner of the report if that has none yet, and reports whether it has done so.
// It looks first, which is cheaper than the swap when many threads fail.
func claim(id uint64) bool {
	return load(&context().Owner) == 0 && compareAndSwap(&context().Owner, 0, id) == 0
}

// report starts the report afresh, and stops the later launches of the stream. Only the owner may call it.
func report(site uint32, x, y uint64) {
	c := context()
	c.Failed, c.Halt = launchTag(), 0
	c.Report.X, c.Report.Y, c.Report.Depth = x, y, 0
	c.Report.Header = newHeader(site, 0)
}

// ownsPanic reports whether the report is of this thread's panic.
func ownsPanic() bool { return load(&context().Owner) == threadID() }

// RecordValues adds the values of a message to the panic that this thread has just noted. They come in two lists, as
// for [Print]. If they do not fit, it adds none, and the host shows the fixed text of the site.
//
//weft:noinline
func RecordValues(values, more []any) {
	r := context().Report
	if ownsPanic() && encodeAll(nil, values, more) <= PayloadSize {
		r.Size = encodeAll(unsafe.Pointer(&r.Payload), values, more)
	}
}

// RecordFrame notes a call that the panic is leaving. Of a stack that is too deep, the outermost calls are lost.
func RecordFrame(site uint32) {
	r := context().Report
	if ownsPanic() && r.Depth < MaxSites {
		r.Sites[r.Depth] = site
		r.Depth++
	}
}

// SealPanic ends the report of a thread that goes on after its panic, as one of a function of tiles does. A later panic
// of that thread, which may only follow from the first, cannot replace it. X, y and z are the block of the program's
// grid.
func SealPanic(x, y, z uint32) {
	if c := context(); ownsPanic() {
		c.Report.Block, c.Report.Thread = [3]uint32{x, y, z}, [3]uint32{}
		compareAndSwap(&c.Owner, threadID(), NoFailure)
	}
}

// Panicked reports whether any thread has panicked by now.
func Panicked() bool { return load(&context().Owner) != 0 }
