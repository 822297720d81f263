package weft

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

// Leak is a buffer that became unreachable without a Free.
type Leak struct {
	Device *Device
	Bytes  int64
	Stack  []runtime.Frame // of its allocation, if leaks were reported then
	// Kept says that the memory is not released, since the program has had its address and may still use that.
	Kept bool
}

func (l Leak) String() string {
	text := fmt.Sprintf("a buffer of %d bytes on %s was never freed", l.Bytes, l.Device)
	for _, f := range l.Stack {
		text += fmt.Sprintf("\n%s\n\t%s:%d", f.Function, f.File, f.Line)
	}
	return text
}

var leakReporter atomic.Pointer[func(Leak)]

// ReportLeaks has report called, on a goroutine of its own, for each buffer that the garbage collector finds
// forgotten. Nil stops that. With WEFT_LEAKS=1 a program starts with one that logs.
func ReportLeaks(report func(Leak)) {
	if report == nil {
		leakReporter.Store(nil)
	} else {
		leakReporter.Store(&report)
	}
}

func init() {
	if on, _ := strconv.ParseBool(os.Getenv("WEFT_LEAKS")); on {
		ReportLeaks(func(l Leak) { log.Print("weft: ", l) })
	}
}

func (a *allocation) track() {
	if leakReporter.Load() != nil {
		a.stack = make([]uintptr, 16)
		a.stack = a.stack[:runtime.Callers(3, a.stack)]
	}
	a.setMapped(true)
	runtime.SetFinalizer(a, (*allocation).forgotten)
}

func (a *allocation) untrack() {
	a.setMapped(false)
	runtime.SetFinalizer(a, nil)
}

// lost holds the memory of leaks that are kept, as some of it is Go's own.
var lost sync.Map

func (a *allocation) forgotten() {
	leak := Leak{Device: a.device, Bytes: a.size, Kept: a.exposed.Load()}
	if a.setMapped(false); leak.Kept {
		lost.Store(a, true)
	} else {
		a.giveBackSoon()
	}
	if report := leakReporter.Load(); report != nil {
		for frames, more := runtime.CallersFrames(a.stack), len(a.stack) > 0; more; {
			var f runtime.Frame
			f, more = frames.Next()
			leak.Stack = append(leak.Stack, f)
		}
		go (*report)(leak)
	}
}
