package passes_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// property compiles a case's kernel, and reports whether something holds for it. Seen is what it has judged by.
type property func(t *testing.T, c passCase) (holds bool, seen string)

// listing returns some text about a kernel. It ends the test if the kernel does not compile, so that no claim about
// the code is false merely because there is none.
type listing func(t *testing.T, c passCase) string

// ptx is libNVVM's result, so it tells whether a pass does anything that libNVVM would not do by itself.
func ptx(t *testing.T, c passCase) string { return PTX(t, c.kernel, c.options...) }

// sass takes ten times as long, and is for what only the assembler decides.
func sass(t *testing.T, c passCase) string { return Instructions(t, c.kernel, c.options...) }

// checks lists the run-time checks that remain.
func checks(t *testing.T, c passCase) string {
	code := Must(weft.Inspect(c.kernel, c.options...))(t)
	return Must(code.Checks())(t)
}

// has claims a match of a regular expression, in which a dot also matches the end of a line.
func has(text listing, pattern string) property {
	return matches(text, pattern, func(n int) bool { return n > 0 })
}

func lacks(text listing, pattern string) property { return hasExactly(text, 0, pattern) }

func hasExactly(text listing, want int, pattern string) property {
	return matches(text, pattern, func(n int) bool { return n == want })
}

func matches(text listing, pattern string, isRight func(n int) bool) property {
	return func(t *testing.T, c passCase) (bool, string) {
		seen := text(t, c)
		n := len(regexp.MustCompile("(?s)"+pattern).FindAllString(seen, -1))
		return isRight(n), fmt.Sprintf("%d matches of %s in\n%s", n, pattern, seen)
	}
}

var branch = regexp.MustCompile(`bra(?:\.uni)?\s+(\$L__\w+);`)

// noneInLoops claims that some PTX matches a regular expression, but nowhere between a label and a branch back to it.
func noneInLoops(text listing, pattern string) property {
	return func(t *testing.T, c passCase) (bool, string) {
		seen, unwanted := text(t, c), regexp.MustCompile(pattern)
		for _, match := range branch.FindAllStringSubmatchIndex(seen, -1) {
			before, label := seen[:match[0]], seen[match[2]:match[3]]
			_, loop, _ := strings.Cut(before, label+":")
			goesToEnd := strings.HasPrefix(strings.TrimSpace(loop), "ret;")
			if !goesToEnd && unwanted.MatchString(loop) {
				return false, loop
			}
		}
		return unwanted.MatchString(seen), seen
	}
}

var endOfBlock = regexp.MustCompile(`\bbra\b|\$L__\w+:`)

// loadsTogether claims that the PTX has straight code with n loads of an int32. A GPU has those under way at once,
// where a branch between two would make the second wait. The code must have none of the unwanted instructions.
func loadsTogether(n int, unwanted ...string) property {
	return func(t *testing.T, c passCase) (bool, string) {
		seen := ptx(t, c)
		for _, block := range endOfBlock.Split(seen, -1) {
			if strings.Count(block, "ld.global.nc.u32") < n {
				continue
			}
			for _, instruction := range unwanted {
				if strings.Contains(block, instruction) {
					return false, block
				}
			}
			return true, block
		}
		return false, seen
	}
}

// isAccepted is false only for a refusal. Any other error ends the test.
func isAccepted(t *testing.T, c passCase) (bool, string) {
	_, err := weft.Inspect(c.kernel, c.options...)
	if refusal, ok := errors.AsType[*weft.CompileError](err); ok {
		return false, refusal.Error()
	}
	OK(t, err)
	return true, "it is accepted"
}

func needsNoHeap(t *testing.T, c passCase) (bool, string) {
	allocations := Must(Code(t, c.kernel, c.options...).Allocations())(t)
	return allocations == "", allocations
}

func isRefused(reason string) property {
	return func(t *testing.T, c passCase) (bool, string) {
		accepted, seen := isAccepted(t, c)
		return !accepted && strings.Contains(seen, reason), seen
	}
}

// launch runs the emitted code on the host, with that many threads, one after another. It passes a slice of size
// zeros, and returns what that holds afterwards.
func launch(t *testing.T, c passCase, threads, size int) ([]int32, error) {
	dev := Host(t)
	x := Must(weft.Upload(dev, make([]int32, size)))(t) // a plain slice would not be copied back after a panic
	defer func() { OK(t, x.Free()) }()

	err := dev.Launch(weft.JIT(c.kernel, c.options...), weft.Blocks(1).Threads(threads), x)
	return Must(x.Download())(t), err
}

// leaves claims that one thread turns a slice of zeros into want.
func leaves(want ...int32) property {
	return func(t *testing.T, c passCase) (bool, string) {
		got, err := launch(t, c, 1, len(want))
		return err == nil && Diff(got, want, 0) == "", fmt.Sprint(got, err)
	}
}

// panicsAndLeaves claims that one of two threads panics with that message, and that they turn zeros into want.
func panicsAndLeaves(message string, want ...int32) property {
	return func(t *testing.T, c passCase) (bool, string) {
		got, err := launch(t, c, 2, len(want))
		failure, panicked := errors.AsType[*weft.PanicError](err)
		holds := panicked && strings.HasPrefix(failure.Message, message) && Diff(got, want, 0) == ""
		return holds, fmt.Sprint(got, err)
	}
}
