package passes_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// compileWith takes a kernel through all passes under those switches. It returns the NVVM IR, and what is printed.
func compileWith(t *testing.T, words string) (code, printed string) {
	setSwitches(t, words)
	printed = Output(t, func() {
		code = Must(codeOfLaunch(t, sumByHelper, true, 4, make([]int32, 4), new(int32)).LLVM())(t)
	})
	return code, printed
}

// firstGroups returns what the pattern's first group matches, for each match in the text.
func firstGroups(pattern, text string) []string {
	var groups []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// dumped returns the passes that printed text has a dump after.
func dumped(printed string) []string { return firstGroups(`(?m)^# \S+ after ([a-z-]+)\. `, printed) }

// passesThatRun leaves out the one that takes the place of inline, and those for captured variables, the heap and
// tiles.
func passesThatRun(t *testing.T) []string {
	return slices.DeleteFunc(passNames(t), func(name string) bool {
		isForTiles := slices.ContainsFunc(tileCases, func(c passCase) bool { return c.pass == name })
		return isForTiles && name != "refuse-tiles" || slices.Contains([]string{
			"inline-required", "hoist-arguments", "move-to-heap", "expand-allocations",
		}, name)
	})
}

func TestDumpAfterLowering(t *testing.T) {
	_, printed := compileWith(t, "dump=lower")
	Same(t, dumped(printed), []string{"lower"})
	WantText(t, printed, "passes_test.sumByHelper(", "passes_test.element(", "= call ")
}

func TestDumpAfterOnePass(t *testing.T) {
	_, printed := compileWith(t, "dump=inline")
	Same(t, dumped(printed), []string{"inline"})
	WantText(t, printed, "passes_test.sumByHelper(", "index out of range", "!= call ")
}

func TestDumpAfterEveryPass(t *testing.T) {
	_, printed := compileWith(t, "dump=all")
	got := slices.Compact(slices.Sorted(slices.Values(dumped(printed)))) // some run several times
	want := slices.Sorted(slices.Values(append(passesThatRun(t), "lower")))
	Same(t, got, want)
}

func TestTimes(t *testing.T) {
	_, printed := compileWith(t, "time")
	WantText(t, printed, "sumByHelper: time in passes")
	timed := firstGroups(`(?m)^([a-z-]+) +\d+\.\d{3} ms$`, printed)
	got := slices.Compact(slices.Sorted(slices.Values(timed))) // some run for the kernel and for its variant
	Same(t, got, slices.Sorted(slices.Values(passesThatRun(t))))
}

func TestSeveralWords(t *testing.T) {
	_, printed := compileWith(t, "dump=narrow, dump=prove,,dump=merge-checks,off=merge-checks,time")
	Same(t, dumped(printed), []string{"prove", "narrow"})
	WantText(t, printed, "time in passes", "!\nmerge-checks")
}

// That verify finds a fault takes a faulty pass, so package compiler tests it.
func TestWatchingChangesNoCode(t *testing.T) {
	usual, printed := compileWith(t, "")
	Same(t, printed, "")

	verified, printed := compileWith(t, "verify")
	Same(t, printed, "")
	Same(t, verified, usual)

	watched, _ := compileWith(t, "dump=all,time")
	Same(t, watched, usual)
}

func TestBadWords(t *testing.T) {
	const unknownWord = "is none of dump=NAME, off=NAME, time and verify"
	for words, want := range map[string]string{
		"fast":          `"fast" ` + unknownWord,
		"time,on=prove": `"on=prove" ` + unknownWord,
		"verify=prove":  `"verify=prove" ` + unknownWord,
		"off=proof":     `there is no pass "proof"; the passes are limit-depth, inline-tiles, `,
		"dump=proof":    `there is no pass "proof"`,
		"dump":          `there is no pass ""`,
		"off=all":       `there is no pass "all"`,
		"off=lower":     `there is no pass "lower"`,
	} {
		setSwitches(t, words)
		_, err := weft.Inspect(increment)
		WantError(t, err, "WEFT_PASSES: "+want)
	}
}

func TestWarningIfResultsMayBeWrong(t *testing.T) {
	warningFor := func(pass string) string {
		logged := setSwitches(t, "off="+pass)
		Must(weft.Inspect(increment))(t)
		return strings.TrimSpace(logged.String())
	}
	for _, needed := range []string{"refuse-escapes", "zero-shared", "fence-negations"} {
		WantText(t, warningFor(needed), "WEFT_PASSES switches off "+needed, "wrong results")
	}
	Same(t, warningFor("narrow"), "")
}
