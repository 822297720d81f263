package host

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/record"
)

// Package weft exports these errors under the same names.
var (
	ErrFreed  = errors.New("the buffer has been freed")
	ErrClosed = errors.New("it has been closed")
)

// These errors are for a nil pointer or a zero value, where a real one was needed.
var (
	errNoDevice = errors.New("the device is nil; get one from Default")
	errNoBuffer = errors.New("the buffer is nil, or was not made by Alloc or Upload")
	errNoStream = errors.New("the stream is nil, or was not made by NewStream")
	errNoEvent  = errors.New("the event is nil, or was not made by Record")
	errNoKernel = errors.New("the kernel is nil, or was not made by JIT")
)

// failure says in which call an error arose, as in "weft: filling a buffer: the buffer has been freed".
// An error that says so already stays as it is, and so does nil.
func failure(err error, doing ...string) error {
	if err == nil {
		return nil
	}
	if strings.HasPrefix(err.Error(), "weft: ") {
		return err
	}
	return fmt.Errorf("weft: %s: %w", strings.Join(doing, " "), err)
}

// failureText is [failure] for work in the background, which has no caller to tell and must log its error.
// A kernel's panic reads as it would have, had a caller got it.
func failureText(err error, doing string) string {
	if p, ok := errors.AsType[*record.Panic](err); ok {
		return PanicText(p)
	}
	return failure(err, doing).Error()
}

// PanicText describes a kernel's panic: the thread, the message and the stack.
func PanicText(p *record.Panic) string {
	head := fmt.Sprintf("weft: panic in block %s, thread %s: %s", indexText(p.Block), indexText(p.Thread), p.Message)
	if p.Index != nil {
		head = fmt.Sprintf("weft: panic in iteration %s: %s", iterationText(p.Index), p.Message)
	}
	return head + StackText(p.Stack)
}

func iterationText(index []int) string {
	if len(index) == 1 {
		return fmt.Sprint(index[0])
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(index), "[]"), " ", ", ") + ")"
}

func indexText(index [3]int) string {
	return fmt.Sprintf("(%d, %d, %d)", index[0], index[1], index[2])
}

// StackText lists frames as Go's own tracebacks do. Each starts on a new line.
func StackText(stack []runtime.Frame) string {
	var text strings.Builder
	for _, frame := range stack {
		fmt.Fprintf(&text, "\n%s\n\t%s:%d", frame.Function, frame.File, frame.Line)
	}
	return text.String()
}
