package link

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	framePattern          = regexp.MustCompile(`Function properties for (\S+)\s+\D*(\d+) bytes stack frame`)
	assembledStackPattern = regexp.MustCompile(`(\d+) bytes cumulative stack`)
	linkedStackPattern    = regexp.MustCompile(`\d+ stack,`)
)

// libraryStack is room for the frames of NVIDIA's own functions, which the log does not list.
const libraryStack = 1024

// frames is the sizes of the stack frames that a log lists, in bytes.
type frames struct {
	entry, largestCallee, total int
}

func readFrames(log, entry string) frames {
	var f frames
	for _, match := range framePattern.FindAllStringSubmatch(log, -1) {
		function := match[1]
		bytes, _ := strconv.Atoi(match[2]) // the pattern allows only digits
		f.total += bytes
		if function == entry {
			f.entry = bytes
		} else {
			f.largestCallee = max(f.largestCallee, bytes)
		}
	}
	return f
}

// stackToReserve returns the bytes of stack that each thread needs if recursion may take that many. It is 0 if nothing
// recurses, as the driver can then tell by itself. The log is that of the link.
func stackToReserve(log, entry string, goRecurses bool, recursion int) int {
	f := readFrames(log, entry)
	if !goRecurses && !linkedCodeRecurses(log, f) {
		return 0
	}
	// Before the first check of its depth and past the last, a thread has a frame of each function at most,
	// and a second of the one that fails the check.
	return recursion + f.total + f.largestCallee + libraryStack
}

// linkedCodeRecurses reports whether the log shows that the tools could not bound the stack, as with C++ that recurses.
func linkedCodeRecurses(log string, f frames) bool {
	if strings.Contains(log, "cannot be statically determined") { // the linker warns
		return true
	}
	// If it had nothing to link, only the assembler speaks, which just leaves such frames out of its total.
	onlyAssembled := !linkedStackPattern.MatchString(log)
	return onlyAssembled && f.largestCallee > 0 && largestFigure(log, assembledStackPattern) < f.entry+f.largestCallee
}
