package emulate

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// transfer is an asynchronous copy. Its addresses are checked when it starts, and its data moves as late as it may.
type transfer struct {
	issuer *thread
	origin origin
	pieces []piece
	tensor *abi.Tensor // nil unless the copy engine makes it

	inFlight bool   // it has yet to write or read shared memory
	read     []byte // what a store has read there, and has yet to write
}

// piece pairs a chunk of shared memory with as many of its bytes as global memory has.
type piece struct {
	shared uint64
	global []byte
}

// copyGroups is those of a thread's copies in one direction that it has not waited for.
type copyGroups struct {
	copies []*transfer
	ends   []int // where in copies each committed group ends
	landed int   // how many of the copies are known to be over
}

func (g *copyGroups) commit() { g.ends = append(g.ends, len(g.copies)) }

// allBut returns the copies of all committed groups but the last few.
func (g *copyGroups) allBut(left uint64) []*transfer {
	if left >= uint64(len(g.ends)) {
		return nil
	}
	return g.copies[:g.ends[len(g.ends)-1-int(left)]]
}

// open returns the copies that may not have landed.
func (g *copyGroups) open() []*transfer {
	for g.landed < len(g.copies) && !g.copies[g.landed].inFlight {
		g.landed++
	}
	return g.copies[g.landed:]
}

func (t *thread) newTransfer(pieces []piece, tensor *abi.Tensor) *transfer {
	c := &transfer{issuer: t, origin: t.place(), pieces: pieces, tensor: tensor, inFlight: true}
	t.block.transfers = append(t.block.transfers, c)
	return c
}

func (t *thread) startLoad(pieces []piece, tensor *abi.Tensor) *transfer {
	c := t.newTransfer(pieces, tensor)
	for _, p := range pieces {
		t.sharedRange(p.shared, chunkBytes)
		t.usableChunk(p.shared, chunkBytes, writing).loading = c
	}
	return c
}

// land ends a load, unless it is over.
func (c *transfer) land() {
	b := c.issuer.block
	for _, p := range c.pieces {
		bytes := b.shared[p.shared:][:chunkBytes]
		clear(bytes[copy(bytes, p.global):])
		b.chunks[p.shared/chunkBytes] = chunk{}
		if c.tensor == nil { // cp.async writes as its thread would
			b.chunks[p.shared/chunkBytes] = chunk{writer: c.issuer, written: b.clock}
		} else if c.tensor.TF32 {
			for word := range slices.Chunk(bytes, 4) {
				put(word, roundToTF32(get(word), false))
			}
		}
	}
	c.pieces, c.inFlight = nil, false
}

func (t *thread) startStore(pieces []piece, tensor *abi.Tensor) *transfer {
	fenced := t.warp.lastFence()
	for _, p := range pieces {
		t.engineChunk(p.shared, fenced)
		t.block.chunks[p.shared/chunkBytes].storing++
	}
	return t.newTransfer(pieces, tensor)
}

func (w *warp) lastFence() (clock int) {
	for i := range w.lanes {
		clock = max(clock, w.lanes[i].fenced)
	}
	return clock
}

// readSource is the first half of a store.
func (c *transfer) readSource() {
	if !c.inFlight {
		return
	}
	b := c.issuer.block
	for _, p := range c.pieces {
		c.read = append(c.read, b.shared[p.shared:][:chunkBytes]...)
		b.chunks[p.shared/chunkBytes].storing--
	}
	c.inFlight = false
}

// writeDestination is the second half.
func (c *transfer) writeDestination() {
	for i, p := range c.pieces {
		copy(p.global, c.read[i*chunkBytes:])
	}
	c.pieces, c.read = nil, nil
}

// finishTransfers is for the end of a block, when its shared memory goes to another.
func (b *block) finishTransfers() {
	for _, c := range b.transfers {
		if c.inFlight {
			c.issuer.failAt(c.origin, "the block has ended with this copy in flight")
		}
		c.writeDestination()
	}
}

// asyncCopy is all that starts with cp.async.
func (in *instruction) asyncCopy() step {
	in.need("async")
	if in.has("bulk") {
		return in.bulkCopy()
	}
	switch in.take("commit_group", "wait_group", "wait_all", "mbarrier") {
	case "commit_group":
		return func(t *thread) { t.copies.commit() }
	case "wait_group":
		left := in.scalars(1)[0]
		return func(t *thread) { landAll(t.copies.allBut(t.r[left])) }
	case "wait_all":
		return func(t *thread) { landAll(t.copies.open()) }
	case "mbarrier":
		return in.arriveWhenCopied()
	}

	in.need("cg", "ca")
	in.need("shared", "shared::cta")
	in.need("global")
	r := in.scalars(min(max(len(in.operands), 3), 4))
	return func(t *thread) {
		to, from, size, present := t.r[r[0]], t.r[r[1]], t.r[r[2]], t.r[r[len(r)-1]]
		if size != chunkBytes || present > size {
			t.failf("it cannot copy %d of %d bytes", present, size)
		}
		if (to|from)%chunkBytes != 0 {
			t.failf("the addresses %#x and %#x are not both multiples of %d", to, from, chunkBytes)
		}
		p := piece{shared: to}
		if present > 0 {
			p.global = t.bytes(ir.GlobalSpace, from, present, 1, reading)
		}
		t.copies.copies = append(t.copies.copies, t.startLoad([]piece{p}, nil))
	}
}

func landAll(copies []*transfer) {
	for _, c := range copies {
		c.land()
	}
}

// arriveWhenCopied is cp.async.mbarrier.arrive. Without noinc, it adds the arrival that it will make.
func (in *instruction) arriveWhenCopied() step {
	in.need("shared", "shared::cta")
	in.needAll("arrive", "b64")
	added, at := int(bit(!in.has("noinc"))), in.scalars(1)[0]
	return func(t *thread) {
		p := t.mbarrier(t.r[at])
		p.pending += added
		p.due = append(p.due, completion{copies: t.copies.open(), arrivals: 1, issuer: t, origin: t.place()})
	}
}

func (in *instruction) bulkCopy() step {
	switch in.need("commit_group", "wait_group", "tensor") {
	case "commit_group":
		return func(t *thread) { t.stores.commit() }
	case "wait_group":
		onlyRead, left := in.has("read"), in.scalars(1)[0]
		return func(t *thread) {
			for _, c := range t.stores.allBut(t.r[left]) {
				c.readSource()
				if !onlyRead {
					c.writeDestination()
				}
			}
		}
	}

	in.need("3d")
	in.take("tile")
	if in.need("global", "shared::cluster", "shared::cta") == "global" { // the destination comes first
		in.needAll("shared::cta", "bulk_group")
		in.expect(4, 1)
		box, from := in.operands[0].registers, in.operands[1]
		return func(t *thread) {
			t.stores.copies = append(t.stores.copies, t.startStore(t.box(box, from.address(t), writing)))
		}
	}
	in.needAll("global", "mbarrier::complete_tx::bytes")
	in.expect(1, 4, 1)
	to, box, counter := in.operands[0], in.operands[1].registers, in.operands[2]
	return func(t *thread) {
		p, c := t.mbarrier(counter.address(t)), t.startLoad(t.box(box, to.address(t), reading))
		bytes := len(c.pieces) * chunkBytes
		p.due = append(p.due, completion{copies: []*transfer{c}, bytes: bytes, issuer: t, origin: c.origin})
	}
}
