package devrt

import "unsafe"

// The compiler replaces each call of these functions by instructions. Their bodies are there only for the Go compiler.

const deviceOnly = "devrt runs on the device only"

// context returns the memory that the kernels of this stream share. It is a hidden parameter of every kernel.
func context() *Context { panic(deviceOnly) }

// launchTag returns the other hidden parameter, which tells this launch and its kernel from all others.
func launchTag() uint64 { panic(deviceOnly) }

// These give the x, y and z of the registers that CUDA knows by the same names.

func threadIdx() [3]uint32 { panic(deviceOnly) }
func blockIdx() [3]uint32  { panic(deviceOnly) }
func blockDim() [3]uint32  { panic(deviceOnly) }
func gridDim() [3]uint32   { panic(deviceOnly) }

// These are atomic for the whole device, but put no other access in order: that takes a [fence]. Each returns the value
// that the word had before, which is not what the functions of sync/atomic do.

func compareAndSwap(word *uint64, old, replacement uint64) uint64 { panic(deviceOnly) }
func add(word *uint64, delta uint64) uint64                       { panic(deviceOnly) }
func load(word *uint64) uint64                                    { panic(deviceOnly) }

// fence makes all threads of the device see this thread's earlier accesses to memory before its later ones.
func fence() { panic(deviceOnly) }

// anyInBlock waits for all threads of the block that have not ended, and reports whether any of them has passed true.
func anyInBlock(vote bool) bool { panic(deviceOnly) }

// gridLeader returns a word of the block's shared memory, in which [SyncGrid] holds its election.
func gridLeader() *uint64 { panic(deviceOnly) }

// encode writes the key of the dynamic type of x and then its value, as package record reads them, at the offset "at"
// from out. It returns the offset after them. If out is nil it only counts.
func encode(out unsafe.Pointer, at uint64, x any) uint64 { panic(deviceOnly) }

// local returns what belongs to this thread. A pointer that is stored there keeps its target out of the frames.
func local() *Local { panic(deviceOnly) }

// heapSize returns the bytes that a thread may allocate, which is a constant and a multiple of 8.
func heapSize() uint64 { panic(deviceOnly) }

// These panic unless ok holds, with a message that says what has run out.

func checkHeapSize(ok bool) { panic(deviceOnly) }
func checkGotSlot(ok bool)  { panic(deviceOnly) }

// nap lets other threads run for a few microseconds.
func nap() { panic(deviceOnly) }
