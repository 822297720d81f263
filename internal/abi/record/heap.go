package record

import "unsafe"

// Like layout.go, this file is compiled into kernels, and stored kernels have its offsets and constants built in.
//
// A thread allocates first from a little room in its frame. When that is full it borrows a slot from the launch's
// heap, and gives it back when it ends. Slots come in tiers, each with slots eight times as large as the one before.
// So a million threads that allocate a little need no slot, and a few can have a lot.
//
//	[Tier] for each tier | the mailboxes of each tier | the slots of each tier

// Heap is the parameter that tells a kernel where the slots are.
type Heap struct {
	Base    uint64 // the address of the first [Tier]
	Share   uint32 // the bytes that the slots of one tier may take, unless one slot is larger
	Threads uint32 // how many threads can run at once; no tier has more slots
}

// Tier counts the threads that have asked for one of its slots, and those that have given one back. It starts as
// zero, like its mailboxes.
type Tier struct {
	Asked    uint64
	_        [120]byte // the two are in different lines of the cache
	Returned uint64
	_        [120]byte
}

// The sizes of a heap's parts.
const (
	FrameRoom    = 512     // bytes that a thread can allocate before it needs a slot
	SmallestSlot = 4 << 10 // bytes of a slot in the first tier
	MaxTiers     = 7       // enough for MaxHeapSize
	MaxHeapSize  = 1 << 30 // that one thread can be allowed
	MailboxSize  = 8
	tierShift    = 3
)

// SlotSize returns the bytes of a slot in a tier, if a thread may allocate limit bytes. The last tier has that many.
func SlotSize(tier int, limit uint64) uint64 {
	return min(SmallestSlot<<(tierShift*uint(tier)), limit)
}

// Tiers returns how many tiers there are.
func Tiers(limit uint64) int {
	last := 0
	for SlotSize(last, limit) < limit {
		last++
	}
	return last + 1
}

// Slots returns how many slots a tier has.
func (h *Heap) Slots(tier int, limit uint64) uint64 {
	return uint64(max(min(h.Share/uint32(SlotSize(tier, limit)), h.Threads), 1))
}

// Mailboxes returns the offset from Base of the first mailbox of a tier. A tier has one for each slot.
// For the tier after the last, that is the end of what must start as zero.
func (h *Heap) Mailboxes(tier int, limit uint64) uint64 {
	offset := MaxTiers * uint64(unsafe.Sizeof(Tier{}))
	for t := range tier {
		offset += h.Slots(t, limit) * MailboxSize
	}
	return offset
}

// FirstSlot returns the offset from Base of the first slot of a tier. For the tier after the last, that is the size
// of the whole heap.
func (h *Heap) FirstSlot(tier int, limit uint64) uint64 {
	offset := h.Mailboxes(Tiers(limit), limit)
	for t := range tier {
		offset += h.Slots(t, limit) * SlotSize(t, limit)
	}
	return offset
}
