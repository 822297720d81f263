package devrt

import "unsafe"

// Package record describes the heap. This file is a thread's side of it.
//
// A thread takes slots in the order of their tiers, and never two of one tier. So a thread that waits for a slot waits
// only for threads that can go on, unless those wait for it at a barrier.

// arena is the memory that a thread allocates from.
type arena struct {
	next   unsafe.Pointer // the first free byte of the room or slot in use
	left   uint64         // how many are free there
	beyond uint64         // the bytes that the thread may allocate besides those
	heap   Heap
	tiers  uint32           // those below this one are used up
	held   [MaxTiers]uint32 // one more than the number of the slot that it holds in each tier, or 0
}

// StartHeap gives the thread the room in its frame.
func StartHeap(heap *Heap, room unsafe.Pointer) {
	a := &local().arena
	a.heap = *heap
	a.next, a.left = room, min(FrameRoom, heapSize())
	a.beyond = heapSize() - a.left
}

// RestartHeap is [StartHeap] for a function of tiles, where a thread may have had a heap before.
func RestartHeap(heap *Heap, room unsafe.Pointer) {
	local().arena = arena{}
	StartHeap(heap, room)
}

// Allocate returns memory that is not cleared. Bytes must be a multiple of 8.
func Allocate(bytes uint64) unsafe.Pointer {
	a := &local().arena
	if bytes > a.left {
		a.grow(bytes)
	}
	p := a.next
	a.next, a.left = unsafe.Add(p, bytes), a.left-bytes
	return p
}

// Regrow returns memory that starts with a copy of the used bytes at old, and is otherwise cleared. Bytes must be
// a multiple of 8. It is a call, since code that builds text has hundreds of appends, and each would have these loops.
//
//weft:noinline
func Regrow(old unsafe.Pointer, used, bytes uint64) unsafe.Pointer {
	fresh := Allocate(bytes)
	var at uint64
	if uintptr(old)%8 == 0 {
		for ; at+8 <= used; at += 8 {
			*(*uint64)(unsafe.Add(fresh, at)) = *(*uint64)(unsafe.Add(old, at))
		}
	}
	for word := at; word < bytes; word += 8 {
		*(*uint64)(unsafe.Add(fresh, word)) = 0
	}
	for ; at < used; at++ {
		*(*byte)(unsafe.Add(fresh, at)) = *(*byte)(unsafe.Add(old, at))
	}
	return fresh
}

// grow moves on to a slot that has room for that many bytes.
//
//weft:noinline
func (a *arena) grow(bytes uint64) {
	allowed := a.left + a.beyond
	checkHeapSize(bytes <= allowed) // which also fails if the thread is in the last tier already

	tier := int(a.tiers)
	for SlotSize(tier, heapSize()) < bytes {
		tier++
	}
	held := a.borrow(tier)
	checkGotSlot(held != 0)
	a.held[tier], a.tiers = uint32(held), uint32(tier+1)

	size := SlotSize(tier, heapSize())
	a.next = a.at(a.heap.FirstSlot(tier, heapSize()) + (held-1)*size)
	a.left = min(size, allowed)
	a.beyond = allowed - a.left
}

func (a *arena) at(offset uint64) unsafe.Pointer {
	return unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&a.heap.Base)), offset)
}

func (a *arena) counts(tier int) *Tier { return &(*[MaxTiers]Tier)(a.at(0))[tier] }

// mailbox returns the word through which the slot passes that is given back as number n of its tier. It holds one more
// than the slot's number, or 0. Each waiting thread looks at a word of its own, and none has to search.
func (a *arena) mailbox(tier int, n uint64) *uint64 {
	slots := a.heap.Slots(tier, heapSize())
	return (*uint64)(a.at(a.heap.Mailboxes(tier, heapSize()) + n%slots*MailboxSize))
}

// borrow returns one more than the number of a free slot, or 0 if it has waited in vain.
func (a *arena) borrow(tier int) uint64 {
	counts := a.counts(tier)
	ticket := add(&counts.Asked, 1)
	if ticket < a.heap.Slots(tier, heapSize()) { // no thread has had this one yet
		return ticket + 1
	}

	mailbox := a.mailbox(tier, ticket)
	for wait := (waiting{counts: counts}); ; {
		if held := load(mailbox); held != 0 && compareAndSwap(mailbox, held, 0) == held {
			fence()
			return held
		}
		if wait.isInVain() {
			return 0
		}
	}
}

// EndHeap gives back the thread's slots.
func EndHeap() {
	if a := &local().arena; a.tiers != 0 {
		a.giveBack()
	}
}

//weft:noinline
func (a *arena) giveBack() {
	fence() // or a late store of this thread could land in the next one's data
	for tier := range int(a.tiers) {
		if a.held[tier] == 0 {
			continue
		}
		// If the mailbox is still full, the thread that will empty it has asked already.
		counts := a.counts(tier)
		mailbox := a.mailbox(tier, add(&counts.Returned, 1))
		wait := waiting{counts: counts}
		for done := false; !done; {
			done = compareAndSwap(mailbox, 0, uint64(a.held[tier])) == 0 || wait.isInVain()
		}
	}
}

// waiting bounds a wait for other threads.
type waiting struct {
	counts   *Tier
	returned uint64 // as it was last seen
	naps     uint32 // since that has changed
}

const (
	napsPerLook = 64      // the counters are shared by all that wait, so they are read rarely
	maxNaps     = 1 << 23 // half a minute or so
)

// isInVain lets some time pass. It reports whether a thread has panicked, and so will never give back its slots,
// or none has given one back for very long.
func (w *waiting) isInVain() bool {
	nap()
	w.naps++
	if w.naps%napsPerLook != 0 {
		return false
	}
	if returned := load(&w.counts.Returned); returned != w.returned {
		w.returned, w.naps = returned, 0
	}
	return w.naps >= maxNaps || Panicked()
}
