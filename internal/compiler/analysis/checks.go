package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Check is a run-time check that optimisation has left, in the words that a user is shown.
type Check struct {
	File    string
	Line    int
	Failure string // the panic's message, without its numbers
	Place   string // when it is tested, and so what it costs
}

// Checks lists those of m in the order of the source, once for each line, failure and place.
func Checks(m *ir.Module) []Check {
	var checks []Check
	for _, f := range m.Funcs() {
		inLoop := blocksInCycles(f)
		for v := range f.Values {
			isCatchable := v.Op == ir.OpSite && v.Message().OwnFrame && v.Message().Text != ""
			if v.Op != ir.OpCheck && v.Op != ir.OpRecord && !isCatchable {
				continue
			}
			frames := v.Loc.Frames()
			if len(frames) == 0 { // it lies in Weft's own code
				continue
			}
			failure, _, _ := strings.Cut(v.Message().Text, " [")
			checks = append(checks, Check{
				File:    frames[0].File,
				Line:    frames[0].Line,
				Failure: failure,
				Place:   placeOf(v, inLoop),
			})
		}
	}
	slices.SortFunc(checks, func(a, b Check) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Failure, b.Failure),
			cmp.Compare(a.Place, b.Place),
		)
	})
	return slices.Compact(checks)
}

func placeOf(check *ir.Value, inLoop map[*ir.Block]bool) string {
	b := check.Block
	isMerged := b.Cold && len(b.Preds) == 1 // it is in the copy that runs if a merged test fails
	if isMerged {
		b = b.Preds[0] // what costs is that test
	}
	switch {
	case check.Cover == ir.TestedBefore:
		return "tested outside its loop"
	case check.Cover == ir.Deferred:
		return "tested on each trip of a loop, without a branch"
	case check.Cover == ir.TestedAhead:
		return "tested for several trips at once"
	case inLoop[b]:
		return "tested on each trip of a loop"
	case isMerged:
		return "tested together with its neighbours"
	}
	return "tested in place"
}
