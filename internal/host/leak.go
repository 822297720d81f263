package host

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Leak is a buffer that became unreachable without a Free.
type Leak struct {
	Device *Device
	Bytes  int64
	Stack  []runtime.Frame // of its allocation, if leaks were reported then
	Kept   bool            // the memory is not given back, since the program may still use its address
}

// leakReporter is the program's function for leaks, or nil.
var leakReporter atomic.Pointer[func(Leak)]

// ReportLeaks has report called, on a goroutine of its own, for each buffer that is found forgotten. Nil stops that.
func ReportLeaks(report func(Leak)) {
	if report == nil {
		leakReporter.Store(nil)
		return
	}
	leakReporter.Store(&report)
}

const (
	// framesInHost is how many frames are left out of a leak's stack: runtime.Callers, track, newBuffer and its
	// caller. The stack so starts with the function of package weft that the program has called.
	framesInHost = 4

	maxLeakFrames = 16
)

// track starts to watch a new allocation, so that it is given back even if the program forgets to free it.
// It also lets the allocation be found by its host address.
func (a *allocation) track() {
	if leakReporter.Load() != nil { // a stack costs time, so it is taken only if someone may read it
		stack := make([]uintptr, maxLeakFrames)
		depth := runtime.Callers(framesInHost, stack)
		a.stack = stack[:depth]
	}
	a.addMapping()
	if !a.pinned { // or it is borrowed, and may have a finalizer of the program's, or not be on Go's heap at all
		runtime.SetFinalizer(a, (*allocation).forgotten)
		return
	}

	// Pinned memory is in use for as long as its pages are, which a slice keeps alive as well as a buffer does.
	p := a.piece
	runtime.SetFinalizer(a.block, func(block *byte) {
		last := &allocation{piece: p, host: pagesIn(block, p.size)[:p.size], block: block}
		last.forgotten()
	})
}

// untrack undoes track.
func (a *allocation) untrack() {
	a.removeMapping()
	if a.pinned {
		runtime.SetFinalizer(a.block, nil)
	} else {
		runtime.SetFinalizer(a, nil)
	}
}

// keptLeaks is the set of forgotten allocations that are never given back. Some of that memory is Go's own, and
// without a reference from here the garbage collector would take it.
var keptLeaks sync.Map

// forgotten is the finalizer of an allocation that was never freed.
func (a *allocation) forgotten() {
	kept := a.exposed.Load()
	if kept {
		keptLeaks.Store(a, true)
	} else {
		a.removeMapping()
		a.giveBackSoon()
	}

	if report := leakReporter.Load(); report != nil {
		// All finalizers share one goroutine, which a slow report must not hold up.
		go (*report)(Leak{Device: a.device, Bytes: a.size, Stack: framesOf(a.stack), Kept: kept})
	}
}

// framesOf looks up the result of runtime.Callers.
func framesOf(stack []uintptr) []runtime.Frame {
	if len(stack) == 0 {
		return nil
	}
	var all []runtime.Frame
	frames := runtime.CallersFrames(stack)
	for {
		frame, more := frames.Next()
		all = append(all, frame)
		if !more {
			return all
		}
	}
}
