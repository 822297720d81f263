// Package opt holds the passes that make code faster. A program means the same without any of them.
// The table in package compiler says when each runs, and why there.
//
// It does only what libNVVM cannot do for us: what needs checks to be recognisable, what follows from Go's rules or
// from the launch, and what the analyses must see in order to accept a kernel without a heap.
//
// These run once for a kernel:
//
//	inline.go              inlines calls
//	simplify.go,           folds constants, shares equal values, drops dead code,
//	blocks.go, dead.go     and tidies the control flow
//	spaces.go              and knows which memory a pointer points into
//	promote.go, cells.go   moves local variables from memory to registers
//	thread.go              goes around branches whose outcome is known
//	arguments.go           has the host load what is read at fixed places of its data
//
// These run for each kind of launch:
//
//	launch.go              tells the kernel what is known of its launch
//	forward.go             reads the original of a copy that never changes
//	sink.go                fills local memory only where it is read
//	unrollall.go, peel.go  unrolls completely: on request, for a local array or a window, or to merge checks
//	unrolltiles.go         the same for an array of tiles
//	unrollsteps.go         does so where a counter doubles or halves
//	floats.go              computes in float32 what was widened only for package math
//	clamped.go             converts a clamped float to 32 bits
//	tested.go              and one that is tested before it is used
//	prove.go               deletes the checks that ranges show to pass
//	gathered.go            tests once for a run of matrix products that the warp is whole
//	lift.go                takes a check out of a short if
//	hoist.go               moves what does not change out of loops
//	version.go, affine.go, gives a loop a fast copy without checks
//	fastcopy.go, gather.go,
//	remember.go
//	lookahead.go           tests the loaded indices of several trips at once
//	merge.go, implied.go   tests neighbouring checks together
//	bytes.go               makes one access of the bytes of a word
//	narrow.go              does 64-bit arithmetic in 32 bits
//	divide.go              divides in loops by multiplying
//	filled.go, rehearse.go finds the shared memory that is written before it is read
//	shifts.go              leaves large counts to the GPU's own shifts
//	carry.go               keeps the carry of a long sum in the carry flag
//	unroll.go              asks for small loops to be unrolled further
//	addresses.go           reaches neighbouring elements from one address
//	align.go               tells accesses how they are aligned
//	keeploads.go           keeps libNVVM from parting the loads that it could merge
//
// These need a sample of the launch's sizes, and may add to the variant's guard:
//
//	stride.go              drops a loop over the grid that makes one trip
//	dividebysizes.go       divides by a launch's numbers by multiplying
//	evensizes.go           relies on rows that start at multiples of 16 bytes
//	bundle.go, lockstep.go runs several of the program's threads in one of the GPU's
//	bundlesize.go          chooses how many
//	freeblock.go           lets the host choose the size of a block
//
// These serve several passes:
//
//	loop.go                gives loops one way in and one way back
//	trips.go               counts the trips of a loop
//	evaluate.go            computes a value for given values of phis
//	early.go               lets instructions run ahead of the tests that guard them
//	demote.go              moves values to memory, so that blocks can be copied
//
// It may import ir, intrinsic, analysis and abi, but not legalize.
package opt
