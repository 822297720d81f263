//go:build ignore

package sync

import (
	"sync/atomic"
	"unsafe"
)

// A pool may drop whatever it is given.

func (p *Pool) Put(any) {}

func (p *Pool) Get() any {
	if p.New == nil {
		return nil
	}
	return p.New()
}

// There is no scheduler to wait in, so locks spin. Those of the host are refused, since its goroutines would not see
// them taken.

// word is 1 while m is locked.
func (m *Mutex) word() *int32 { return (*int32)(unsafe.Pointer(m)) }

func (m *Mutex) TryLock() bool { return atomic.CompareAndSwapInt32(m.word(), 0, 1) }

func (m *Mutex) Lock() {
	for !m.TryLock() {
	}
}

func (m *Mutex) Unlock() {
	if atomic.SwapInt32(m.word(), 0) == 0 {
		fatal("sync: unlock of unlocked mutex")
	}
}

// writing is the count of readers while a writer has the lock.
const writing = -1

func (rw *RWMutex) TryLock() bool { return rw.readerCount.CompareAndSwap(0, writing) }

func (rw *RWMutex) Lock() {
	for !rw.TryLock() {
	}
}

func (rw *RWMutex) Unlock() {
	if !rw.readerCount.CompareAndSwap(writing, 0) {
		fatal("sync: Unlock of unlocked RWMutex")
	}
}

func (rw *RWMutex) TryRLock() bool {
	for {
		readers := rw.readerCount.Load()
		if readers == writing {
			return false
		}
		if rw.readerCount.CompareAndSwap(readers, readers+1) {
			return true
		}
	}
}

func (rw *RWMutex) RLock() {
	for !rw.TryRLock() {
	}
}

func (rw *RWMutex) RUnlock() {
	if rw.readerCount.Add(-1) < 0 {
		fatal("sync: RUnlock of unlocked RWMutex")
	}
}
