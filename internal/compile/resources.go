package compile

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/program"
)

var (
	registersPattern   = regexp.MustCompile(`(?i)used (\d+) registers`)
	spillStoresPattern = regexp.MustCompile(`(\d+) bytes spill stores`)
	spillLoadsPattern  = regexp.MustCompile(`(\d+) bytes spill loads`)
	sharedPattern      = regexp.MustCompile(`ptxas.*?(\d+) bytes smem`) // the linker's figure includes what the driver keeps
	framePattern       = regexp.MustCompile(`Function properties for (\S+)\s+\D*(\d+) bytes stack frame`)
	stackPattern       = regexp.MustCompile(`(\d+) (?:bytes )?stack`)
)

func fold(log string, pattern *regexp.Regexp, join func(a, b int) int) (total int) {
	for _, match := range pattern.FindAllStringSubmatch(log, -1) {
		n, _ := strconv.Atoi(match[1])
		total = join(total, n)
	}
	return total
}

func sum(a, b int) int     { return a + b }
func largest(a, b int) int { return max(a, b) }

// stackIsUnknown reports whether the driver cannot tell how much stack a kernel needs, as when linked C++ recurses.
func stackIsUnknown(log string) bool {
	return strings.Contains(log, "cannot be statically determined")
}

// stackAroundRecursion returns the most bytes that a thread takes before the first check of its depth and past the last:
// a frame of each function, and a second of the one that fails the check.
func stackAroundRecursion(log, entry string) int {
	const library = 1024
	all, largestCallee := 0, 0
	for _, match := range framePattern.FindAllStringSubmatch(log, -1) {
		bytes, _ := strconv.Atoi(match[2])
		if all += bytes; match[1] != entry {
			largestCallee = max(largestCallee, bytes)
		}
	}
	return all + largestCallee + library
}

// readResources reads the log of the assembler, which speaks of each function, and of the linker.
func readResources(log string) program.Resources {
	return program.Resources{
		Registers: fold(log, registersPattern, largest), SpillStores: fold(log, spillStoresPattern, sum), SpillLoads: fold(log, spillLoadsPattern, sum),
		SharedBytes: fold(log, sharedPattern, largest), LocalBytes: fold(log, stackPattern, largest),
	}
}
