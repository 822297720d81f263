package emulate

// An address in another block's shared memory has that block's rank, plus 1, above the address that it has there.
const (
	rankShift = 24
	inBlock   = 1<<rankShift - 1
	noRank    = 0xFE // which no cluster has
)

// mapAddress is mapa. A rank that the cluster lacks is an error only when the address is used.
func (in *instruction) mapAddress() step {
	isGeneric := !in.has("shared::cluster")
	if isGeneric {
		in.need("u64")
	} else {
		in.need("u32")
	}
	r := in.scalars(3)
	return func(t *thread) {
		address, rank := t.r[r[1]], min(t.r[r[2]], noRank)
		if isGeneric && address>>regionShift != sharedRegion {
			t.failf("the address %#x is not in shared memory", address)
		}
		address &^= offsetMask &^ inBlock
		if rank != uint64(t.block.rank) {
			address |= (rank + 1) << rankShift
		}
		t.r[r[0]] = address
	}
}

// locate returns the block that an address in the cluster's shared memory belongs to, and the address there.
func (t *thread) locate(address uint64) (*block, uint64) {
	if address <= inBlock {
		return t.block, address
	}
	return t.peer(address>>rankShift - 1), address & inBlock
}

// peer returns a block of the cluster, and fails if its shared memory is gone.
func (t *thread) peer(rank uint64) *block {
	blocks := t.block.cluster.blocks
	if rank >= uint64(len(blocks)) {
		t.failf("a cluster of %d has no block of rank %d", len(blocks), rank)
	}
	if blocks[rank].live == 0 {
		t.failf("it reaches the shared memory of block %d, which has ended", blocks[rank].number)
	}
	return blocks[rank]
}

// peers returns the blocks that have a bit in the mask.
func (t *thread) peers(mask uint64) (blocks []*block) {
	if mask == 0 {
		t.failf("the mask has no block")
	}
	for rank := uint64(0); mask>>rank != 0; rank++ {
		if mask>>rank&1 != 0 {
			blocks = append(blocks, t.peer(rank))
		}
	}
	return blocks
}
