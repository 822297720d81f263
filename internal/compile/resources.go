package compile

import (
	"regexp"
	"strconv"
)

// Resources is what a kernel takes of a GPU.
type Resources struct {
	Registers               int
	SpillStores, SpillLoads int
	SharedBytes, LocalBytes int
}

var (
	registersPattern   = regexp.MustCompile(`(?i)used (\d+) registers`)
	spillStoresPattern = regexp.MustCompile(`(\d+) bytes spill stores`)
	spillLoadsPattern  = regexp.MustCompile(`(\d+) bytes spill loads`)
	sharedPattern      = regexp.MustCompile(`ptxas.*?(\d+) bytes smem`) // the linker's figure includes what the driver keeps
	stackPattern       = regexp.MustCompile(`(\d+) (?:bytes )?stack`)
)

// readResources reads the log of the assembler, which speaks of each function, and of the linker.
func readResources(log string) Resources {
	fold := func(pattern *regexp.Regexp, join func(a, b int) int) (total int) {
		for _, match := range pattern.FindAllStringSubmatch(log, -1) {
			n, _ := strconv.Atoi(match[1])
			total = join(total, n)
		}
		return total
	}
	sum, largest := func(a, b int) int { return a + b }, func(a, b int) int { return max(a, b) }
	return Resources{
		Registers: fold(registersPattern, largest), SpillStores: fold(spillStoresPattern, sum), SpillLoads: fold(spillLoadsPattern, sum),
		SharedBytes: fold(sharedPattern, largest), LocalBytes: fold(stackPattern, largest),
	}
}
