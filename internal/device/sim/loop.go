package sim

import (
	"fmt"
	"math"
	"runtime"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// RunLoop calls a body for all iterations of a loop, on all cores, and waits for them. The body is a func(r, c int),
// or else a func(i int), and then rows is 1. Iterations cannot wait for each other, so nothing is simulated.
//
// If iterations panic, the error is the [record.Panic] of the one that a plain loop would have come to first. Some of
// those after it may have run. Literals, if the body has been compiled, give its frames the names that a GPU would.
//
// No iteration runs on the caller's goroutine, which [runtime.Goexit] in a body would end beyond recovery.
func RunLoop(body any, rows, cols int, literals ...abi.Literal) error {
	l := &loop{literals: literals}
	switch body := body.(type) {
	case func(int):
		l.body1 = body
	case func(int, int):
		l.body2 = body
	default:
		return fmt.Errorf("a %T is not the body of a loop", body)
	}
	return l.runOver(rows, cols)
}

// runOver runs the loop. For a body of three indices, the rows are those of all planes.
func (l *loop) runOver(rows, cols int) error {
	if rows <= 0 || cols <= 0 {
		return nil
	}
	if rows > math.MaxInt/cols {
		return fmt.Errorf("a loop of %d by %d has more iterations than an int can count", rows, cols)
	}
	l.cols, l.count = cols, rows*cols

	if failure := l.run(); failure != nil {
		return failure.Panic
	}
	return nil
}

// loop is one run of a body. Its iterations are numbered from 0, row by row.
type loop struct {
	body1    func(i int) // only one of the bodies is set
	body2    func(r, c int)
	body3    func(p, r, c int)
	height   int // the rows of each plane, for body3
	cols     int
	count    int // of all iterations
	literals []abi.Literal
}

// loopFailure is the panic of an iteration.
type loopFailure struct {
	*record.Panic
	number int // of the iteration
}

// earlier returns the failure that a plain loop would have come to first. Either may be nil.
func earlier(a, b *loopFailure) *loopFailure {
	if a == nil || (b != nil && b.number < a.number) {
		return b
	}
	return a
}

// cursor is the iteration that a worker is running.
type cursor struct {
	row, col int
	inBody   bool // still set in a deferred call if the body has not returned
}

// call runs the iterations from first up to end, and keeps at up to date for the case that one fails.
func (l *loop) call(at *cursor, first, end int) {
	at.inBody = true
	if body := l.body1; body != nil {
		for i := first; i < end; i++ {
			at.col = i
			body(i)
		}
		at.inBody = false
		return
	}

	row, col := first/l.cols, first%l.cols
	for left := end - first; left > 0; {
		inRow := min(left, l.cols-col)
		at.row = row
		l.callInRow(at, col, col+inRow)
		left -= inRow
		row, col = row+1, 0
	}
	at.inBody = false
}

// callInRow runs some columns of the cursor's row.
func (l *loop) callInRow(at *cursor, first, end int) {
	if body, row := l.body2, at.row; body != nil {
		for c := first; c < end; c++ {
			at.col = c
			body(row, c)
		}
		return
	}
	body, plane, row := l.body3, at.row/l.height, at.row%l.height
	for c := first; c < end; c++ {
		at.col = c
		body(plane, row, c)
	}
}

// failureAt describes why an iteration has not returned. Like [launch.panicOf], it must be called from within the
// deferred call that has recovered the value.
func (l *loop) failureAt(at *cursor, value any) *loopFailure {
	message := "runtime.Goexit was called"
	if value != nil {
		message = panicMessage(value)
	}

	index := []int{at.row, at.col}
	if l.body1 != nil {
		index = index[1:]
	} else if l.body3 != nil {
		index = []int{at.row / l.height, at.row % l.height, at.col}
	}

	// All that has called the body is in this package or the runtime, whose frames are left out.
	var pcs [maxPanicFrames]uintptr
	depth := runtime.Callers(1, pcs[:])
	names := launch{Launch: device.Launch{Info: &abi.Info{Funcs: l.literals}}}

	return &loopFailure{
		Panic:  &record.Panic{Message: message, Index: index, Stack: names.kernelFrames(pcs[:depth])},
		number: at.row*l.cols + at.col,
	}
}
