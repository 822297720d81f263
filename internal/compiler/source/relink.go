package source

import "strings"

// LinkAgain has the go command write the running program to a file, with its symbols. Nothing says that the result is
// the same program; the caller must compare the two.
func (w *Workspace) LinkAgain(file string) error {
	args := []string{"build"}
	if w.command.test {
		args = []string{"test", "-c", "-vet=off"}
	}

	// The last -ldflags counts, and so does the last -s among those. Half of a link's time would go to DWARF.
	const symbolsOnly = " -s=false -w"
	linkFlags := "-ldflags="
	for _, flag := range w.buildFlags() {
		args = append(args, flag)
		if strings.HasPrefix(flag, "-ldflags=") {
			linkFlags = flag
		}
	}
	_, _, err := w.command.run(append(args, linkFlags+symbolsOnly, "-buildvcs=false", "-o", file)...)
	return err
}
