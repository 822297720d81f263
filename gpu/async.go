package gpu

// CopyAsync starts to copy src, in global memory, to dst, in the block's shared memory, and does not wait for that.
// It needs sm_80.
//
// Dst must have 4, 8 or 16 bytes, and both must start at a multiple of that. If src is shorter, as at the edge of a
// matrix, the rest of dst becomes zeros. It panics if src is longer, or if any of the above does not hold.
// A local variable, a large argument and constant memory are not global memory, though the simulator cannot tell.
//
// Until [Thread.WaitCopies] has covered the copy, dst holds junk and src must not change. Other threads then need a
// barrier to see the result, as after any store.
func CopyAsync[T any](t Thread, dst, src []T) {
	size := len(dst) * sizeOf[T]()
	if size != 4 && size != 8 && size != 16 {
		panic("gpu: CopyAsync needs a destination of 4, 8 or 16 bytes")
	}
	if len(src) > len(dst) {
		panic("gpu: the source of a copy is longer than its destination")
	}
	to := element(dst, 0)
	checkDestination(t, to, size)
	if len(src) == 0 { // its address may be anything
		clear(dst)
		return
	}

	from, filled := element(src, 0), len(src)*sizeOf[T]()
	checkSource(t, from, size)
	switch size {
	case 4:
		copyAsync4(t, to, from, filled)
	case 8:
		copyAsync8(t, to, from, filled)
	default:
		copyAsync16(t, to, from, filled)
	}
}

// CommitCopies makes a group of the thread's calls of [CopyAsync] since the last group. That may be none.
func (t Thread) CommitCopies() { t.sim().CommitCopies() }

// WaitCopies waits for the thread's groups of copies, except for the latest few: WaitCopies(0) waits for all groups.
// It does not wait for copies that are in no group yet. At most 7 groups are left under way.
func (t Thread) WaitCopies(except int) {
	// The number is a part of the instruction.
	switch except {
	case 0:
		waitCopies(t, 0)
	case 1:
		waitCopies(t, 1)
	case 2:
		waitCopies(t, 2)
	case 3:
		waitCopies(t, 3)
	case 4:
		waitCopies(t, 4)
	case 5:
		waitCopies(t, 5)
	case 6:
		waitCopies(t, 6)
	default:
		if except < 0 {
			panic("gpu: WaitCopies has a negative count")
		}
		waitCopies(t, 7)
	}
}

// CopyBulk starts to copy src, in global memory, to the start of dst, in the block's shared memory. The current phase
// of done then also waits for those bytes. So one thread calls it, and afterwards arrives at done. It needs sm_90.
//
// Both slices must start at a multiple of 16 bytes, and src must have a multiple of 16. A phase can wait for less than
// 1 MiB. It panics if src is longer than dst, or if any of the above does not hold.
//
// Until a thread has waited for that phase, dst holds junk and src must not change.
func CopyBulk[T any](t Thread, dst, src []T, done *Barrier) {
	const grain = 16
	done.check(t)
	size := len(src) * sizeOf[T]()
	if len(src) > len(dst) {
		panic("gpu: the source of a copy is longer than its destination")
	}
	if size%grain != 0 {
		panic("gpu: CopyBulk needs a multiple of 16 bytes")
	}
	if size == 0 {
		return
	}

	to, from := element(dst, 0), element(src, 0)
	checkDestination(t, to, grain)
	checkSource(t, from, grain)
	done.expect(size)
	copyBulk(t, to, from, size, &done.state)
}

const misalignedCopy = "gpu: the memory of an asynchronous copy is not aligned"

func checkDestination[T any](t Thread, p *T, alignment int) {
	if !isShared(t, p) {
		panic("gpu: the destination of an asynchronous copy is not in the block's shared memory")
	}
	if address(p)&uintptr(alignment-1) != 0 {
		panic(misalignedCopy)
	}
}

func checkSource[T any](t Thread, p *T, alignment int) {
	if !isGlobal(t, p) {
		panic("gpu: the source of an asynchronous copy is not in global memory")
	}
	if address(p)&uintptr(alignment-1) != 0 {
		panic(misalignedCopy)
	}
}

// The compiler replaces the functions below. Their bodies are the simulator's.

func copyAsync4[T any](t Thread, to, from *T, filled int) {
	t.sim().CopyAsync(bytesAt(to, 4), bytesAt(from, filled))
}

func copyAsync8[T any](t Thread, to, from *T, filled int) {
	t.sim().CopyAsync(bytesAt(to, 8), bytesAt(from, filled))
}

func copyAsync16[T any](t Thread, to, from *T, filled int) {
	t.sim().CopyAsync(bytesAt(to, 16), bytesAt(from, filled))
}

func waitCopies(t Thread, except int) { t.sim().WaitCopies(except) }

func copyBulk[T any](t Thread, to, from *T, size int, done *uint64) {
	t.sim().CopyBulk(bytesAt(to, size), bytesAt(from, size), done)
}
