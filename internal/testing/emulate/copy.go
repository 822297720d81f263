package emulate

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// transfer is an asynchronous copy. Its addresses are checked when it starts, and its data moves as late as it may.
type transfer struct {
	issuer *thread
	origin origin
	block  *block // whose shared memory it writes or reads
	pieces []piece
	engine bool // the copy engine makes it
	rounds bool // to TF32

	inFlight bool   // it has yet to write or read shared memory
	read     []byte // what a store has read there, and has yet to write
}

// piece pairs a chunk of shared memory, or some words of one, with as many of its bytes as global memory has.
type piece struct {
	shared, size uint64
	global       []byte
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

func (t *thread) newTransfer(b *block, pieces []piece) *transfer {
	c := &transfer{issuer: t, origin: t.place(), block: b, pieces: pieces, inFlight: true}
	b.transfers = append(b.transfers, c)
	return c
}

func (t *thread) startLoad(b *block, pieces []piece) *transfer {
	c := t.newTransfer(b, pieces)
	for _, p := range pieces {
		t.sharedRange(b, p.shared, p.size)
		t.usableChunk(b, p.shared, p.size, writing).setLoading(p, c)
	}
	return c
}

func (c *chunk) setLoading(p piece, load *transfer) {
	for at := p.shared; at < p.shared+p.size; at += wordBytes {
		c.loading[at%chunkBytes/wordBytes] = load
	}
}

// startBulkLoad is startLoad by the copy engine, which counts the bytes on an mbarrier of the same block.
func (t *thread) startBulkLoad(b *block, pieces []piece, counter uint64, rounds bool) {
	p, c := t.mbarrier(b, counter), t.startLoad(b, pieces)
	for _, each := range pieces {
		t.fillByEngine(b, each.shared)
	}
	c.engine, c.rounds = true, rounds
	bytes := len(pieces) * chunkBytes
	p.due = append(p.due, completion{copies: []*transfer{c}, bytes: bytes, issuer: t, origin: c.origin})
}

// land ends a load, unless it is over.
func (c *transfer) land() {
	b := c.block
	for _, p := range c.pieces {
		bytes, filled := b.shared[p.shared:][:p.size], &b.chunks[p.shared/chunkBytes]
		clear(bytes[copy(bytes, p.global):])
		filled.setLoading(p, nil)
		filled.writer = nil
		if !c.engine { // cp.async writes as its thread would
			filled.writer, filled.written = c.issuer, b.cluster.clock
		}
		if c.rounds {
			for word := range slices.Chunk(bytes, wordBytes) {
				put(word, roundToTF32(get(word), false))
			}
		}
	}
	c.pieces, c.inFlight = nil, false
}

func (t *thread) startStore(pieces []piece) *transfer {
	fenced := t.warp.lastFence()
	for _, p := range pieces {
		t.engineChunk(p.shared, fenced)
		t.block.chunks[p.shared/chunkBytes].storing++
	}
	return t.newTransfer(t.block, pieces)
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
	b := c.block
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
			c.issuer.failAt(c.origin, fmt.Sprintf("block %d has ended with this copy in flight", b.number))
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
		if size != 4 && size != 8 && size != chunkBytes || present > size {
			t.failf("it cannot copy %d of %d bytes", present, size)
		}
		if (to|from)%size != 0 {
			t.failf("the addresses %#x and %#x are not both multiples of %d", to, from, size)
		}
		p := piece{shared: to, size: size}
		if present > 0 {
			p.global = t.bytes(ir.GlobalSpace, from, present, 1, reading)
		}
		t.copies.copies = append(t.copies.copies, t.startLoad(t.block, []piece{p}))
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
		p := t.mbarrier(t.block, t.r[at])
		p.pending += added
		p.due = append(p.due, completion{copies: t.copies.open(), arrivals: 1, issuer: t, origin: t.place()})
	}
}

func (in *instruction) bulkCopy() step {
	switch in.take("commit_group", "wait_group", "tensor") {
	case "":
		return in.loadBytes()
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
			pieces, _ := t.box(box, from.address(t), writing)
			t.stores.copies = append(t.stores.copies, t.startStore(pieces))
		}
	}
	return in.loadBox()
}

// loadBox is the copy of a box to the block's own shared memory, or to the same place in each block of a mask.
func (in *instruction) loadBox() step {
	in.needAll("global", "mbarrier::complete_tx::bytes")
	targets := func(t *thread) []*block { return []*block{t.block} }
	if in.has("multicast::cluster") {
		in.expect(1, 4, 1, 1)
		mask := in.operands[3].registers[0]
		targets = func(t *thread) []*block { return t.peers(t.r[mask]) }
	} else {
		in.expect(1, 4, 1)
	}
	to, box, counter := in.operands[0], in.operands[1].registers, in.operands[2]
	return func(t *thread) {
		pieces, tensor := t.box(box, to.address(t), reading)
		for _, b := range targets(t) {
			t.startBulkLoad(b, pieces, counter.address(t), tensor.TF32)
		}
	}
}

// loadBytes is cp.async.bulk without a tensor.
func (in *instruction) loadBytes() step {
	in.need("shared::cluster", "shared::cta")
	in.needAll("global", "mbarrier::complete_tx::bytes")
	r := in.scalars(4)
	return func(t *thread) {
		to, from, size := t.r[r[0]], t.r[r[1]], t.r[r[2]]
		if (to|from|size)%chunkBytes != 0 {
			t.failf("%#x, %#x and the size %d are not all multiples of %d", to, from, size, chunkBytes)
		}
		var pieces []piece
		for at := uint64(0); at < size; at += chunkBytes {
			global := t.bytes(ir.GlobalSpace, from+at, chunkBytes, 1, reading)
			pieces = append(pieces, piece{shared: to + at, size: chunkBytes, global: global})
		}
		t.startBulkLoad(t.block, pieces, t.r[r[3]], false)
	}
}
