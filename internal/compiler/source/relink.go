package source

import (
	"regexp"
	"strings"
)

// stripFlag matches the linker's flag that leaves out the symbols, among its other flags.
var stripFlag = regexp.MustCompile(`(^|[\s='"])--?s(=(true|1))?($|[\s'"])`)

// LinkAgain has the go command write the running program to a file, with its symbols. Nothing says that the result is
// the same program; the caller must compare the two.
//
// A program holds a text that describes its build, and its variables lie behind that. So the text must keep its length.
func (w *Workspace) LinkAgain(file string) error {
	args := []string{"build"}
	if w.command.test {
		args = []string{"test", "-c", "-vet=off"}
	}
	stamps := "-buildvcs=false"
	if w.hasSetting("vcs") {
		stamps = "-buildvcs=true"
	}
	args = append(args, stamps, "-o", file, "-ldflags=") // whatever GOFLAGS says at this launch

	for _, flag := range w.buildFlags() {
		if value, ok := strings.CutPrefix(flag, "-ldflags="); ok {
			flag = "-ldflags=" + stripFlag.ReplaceAllStringFunc(value, blankFlag)
		}
		args = append(args, flag)
	}
	_, _, err := w.command.run(args...)
	return err
}

// blankFlag puts spaces in the place of the flag in a match of stripFlag.
func blankFlag(match string) string {
	flag := strings.Trim(match, " \t='\"")
	return strings.Replace(match, flag, strings.Repeat(" ", len(flag)), 1)
}
