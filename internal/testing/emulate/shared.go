package emulate

import (
	"fmt"
	"slices"
)

const (
	sharedStart = 1024 // the first address of a kernel's shared memory; the system has those below
	chunkBytes  = 16
	wordBytes   = 4 // the least that a copy moves
)

// chunk is what is known of 16 bytes of shared memory.
type chunk struct {
	loading   [chunkBytes / wordBytes]*transfer // the copy that will fill each word
	storing   int                               // how many copies have yet to read it
	mbarriers uint8                             // a bit for each half that is one

	writer  *thread // the last to write it, unless the copy engine has since
	written int     // the cluster's clock then

	reads []read // the last of each warp, since the copy engine has filled it
}

type read struct {
	by    *thread
	clock int
}

func (c *chunk) noteRead(t *thread, clock int) {
	c.reads = append(slices.DeleteFunc(c.reads, func(r read) bool { return r.by.warp == t.warp }), read{t, clock})
}

// fillByEngine fails if a thread's read may still be under way. A barrier does not wait for that: only a fence does,
// the reader's own or that of the thread which starts the copy.
func (t *thread) fillByEngine(b *block, address uint64) {
	c := &b.chunks[address/chunkBytes]
	for _, r := range c.reads {
		if max(r.by.fenced, t.fenced) <= r.clock {
			t.failf("no fence.proxy.async has followed the read of thread %d from %s",
				r.by.number, t.describeShared(b, address))
		}
	}
	c.reads = c.reads[:0]
}

// sharedRange fails unless the bytes are the block's.
func (t *thread) sharedRange(b *block, address, size uint64) []byte {
	bytes := within(b.shared, address, size)
	if bytes == nil || address < sharedStart {
		t.failf("the %d bytes at %#x are outside shared memory, which is from %#x to %#x",
			size, address, sharedStart, len(b.shared))
	}
	return bytes
}

// sharedBytes returns memory that the thread itself reads or writes.
func (t *thread) sharedBytes(b *block, address, size uint64, how access) []byte {
	bytes := t.sharedRange(b, address, size)
	for at := address; at < address+size; at = alignUp(at+1, chunkBytes) {
		c := t.usableChunk(b, at, min(address+size-at, chunkBytes-at%chunkBytes), how)
		if how == writing {
			c.writer, c.written = t, b.cluster.clock
		} else {
			c.noteRead(t, b.cluster.clock)
		}
	}
	return bytes
}

// usableChunk returns the chunk that has some bytes, and fails if a copy or an mbarrier has a claim on them.
func (t *thread) usableChunk(b *block, address, size uint64, how access) *chunk {
	c := &b.chunks[address/chunkBytes]
	for _, load := range c.loading[address%chunkBytes/wordBytes : (address+size-1)%chunkBytes/wordBytes+1] {
		if load != nil {
			t.failf("%s is still being filled by %v of thread %d%s",
				t.describeShared(b, address), load.origin, load.issuer.number, t.ofBlock(load.issuer.block))
		}
	}
	if how == writing && c.storing > 0 {
		t.failf("%s may still be read by the copy engine", t.describeShared(b, address))
	}
	if c.mbarriers&(halfOfChunk(address)|halfOfChunk(address+size-1)) != 0 {
		t.failf("%s is an mbarrier", t.describeShared(b, address))
	}
	return c
}

func (t *thread) describeShared(b *block, address uint64) string {
	return fmt.Sprintf("shared memory at %#x%s", address, t.ofBlock(b))
}

// ofBlock names a block in a message, unless it is the thread's own.
func (t *thread) ofBlock(b *block) string {
	if b == t.block {
		return ""
	}
	return fmt.Sprintf(" of block %d", b.number)
}

func halfOfChunk(address uint64) uint8 { return 1 << (address / 8 % 2) }

// engineChunk returns 16 bytes for the copy engine or a warpgroup's product to read. They see a thread's write only
// after a fence: the writer's own, or one of those who start the reading, whose latest was at the time fenced.
func (t *thread) engineChunk(address uint64, fenced int) []byte {
	bytes := t.sharedRange(t.block, address, chunkBytes)
	c := t.usableChunk(t.block, address, chunkBytes, reading)
	if c.writer != nil && max(c.writer.fenced, fenced) <= c.written {
		t.failf("no fence.proxy.async has followed the write of thread %d to shared memory at %#x",
			c.writer.number, address)
	}
	return bytes
}

// swizzle flips that many bits of an address from bit 4 up, where the bits from 7 up are set.
func swizzle(address uint64, bits int) uint64 { return address ^ address>>7&(1<<bits-1)<<4 }
