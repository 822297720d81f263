package source

// The simulator runs the function that is in the executable, and a GPU runs what is compiled from the source. If
// the source is not what the executable was built from, a GPU would silently run another function, so that is refused.
//
// Most often nothing has been touched since the build, which is quick to see (change.go). A package that has been may
// still be the same, as after a checkout, or an edit and its undo. Only then is the go command asked (rebuild.go).

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
)

// ErrEdited means that the source is not what the running executable was built from.
var ErrEdited = abi.ErrEdited

// freshness is what the compilations of one workspace have found out. With it, one answer of the go command serves
// all packages and all kernels.
type freshness struct {
	sync.Mutex
	known  map[*pkg]bool // those that have been parsed, and are known to match the executable
	answer *answer       // the go command's last one, or nil
}

// checkFresh refuses the packages that the compilation depends on, if one may differ from the executable's.
func (l *Loader) checkFresh() error {
	if l.running == nil { // a tool has no executable to compare with
		return nil
	}
	if l.edited == nil {
		l.edited = l.findEdit()
	}
	if l.edited != nil {
		l.forget() // what has been read is of no use, even if the edit is undone
	}
	return l.edited
}

// findEdit returns an [ErrEdited] for the first package that has a sign of change, and cannot be cleared of it.
func (l *Loader) findEdit() error {
	l.fresh.Lock()
	defer l.fresh.Unlock()

	justAsked := false
	for _, p := range l.order {
		matters := l.used[p] || l.dependsOnAll && !p.Standard
		if !matters || l.fresh.known[p] {
			continue
		}

		if sign := l.signOfChange(p); sign != nil {
			if !justAsked && !l.fresh.answer.isCurrentFor(p) {
				l.fresh.answer = l.askGoCommand(sign)
				justAsked = true
			}
			if !l.clears(l.fresh.answer, p, sign) || p.wasReadDifferently() {
				return fmt.Errorf("%w: %s; build the program again", ErrEdited, sign.text)
			}
		}
		l.fresh.known[p] = l.used[p] // another may be read later, and be edited until then
	}
	return nil
}

// isCurrentFor reports whether there is an answer, and nothing has happened to p since it was asked for.
func (a *answer) isCurrentFor(p *pkg) bool {
	return a != nil && p.touchedSince(a.asked) == nil
}

// clears reports whether an answer shows that a sign of change in p means nothing.
func (w *Workspace) clears(a *answer, p *pkg, sign *sign) bool {
	if a.sameProgram {
		return true
	}

	// With -trimpath the executable does not record -ldflags, so its link may be impossible to repeat.
	// Compiling the main package depends on the code of that package and of its imports, and on no flag of the linker.
	if !w.hasSetting("-trimpath") || !a.sameMain {
		return false
	}
	return p == w.root || w.root.importsDirectly(p) || sign.weak && w.holdsExecutable()
}

// wasReadDifferently reports whether p was parsed from other text than is on the disk, about which the go command is
// asked.
func (p *pkg) wasReadDifferently() bool {
	if !p.parsed.Load() {
		return false
	}
	return slices.ContainsFunc(p.files, func(f *file) bool {
		text, _ := os.ReadFile(f.path)
		return !f.isStandIn && !bytes.Equal(text, f.text)
	})
}

// sources returns the files that the program is made from, and that can be edited without a new build ID.
//
// That ID covers the text of the main package, but of the others only the code for the host. It stays the same after
// an edit to a directive, or to a Go body that the host has in assembly.
func (l *Loader) sources() []abi.File {
	var sources []abi.File
	for _, p := range l.order {
		if p == l.root || p.Standard || p.isInModuleCache() {
			continue
		}
		for _, f := range l.wantedFiles(p) {
			sources = append(sources, abi.File{Path: f.path, Hash: abi.HashFile(f.text, nil)})
		}
	}
	return sources
}

// wantedFiles returns the files of p of which something is wanted.
func (l *Loader) wantedFiles(p *pkg) (files []*file) {
	if !l.used[p] {
		return nil
	}
	isWanted := func(d *decl) bool { return l.wanted[d] > unwanted || l.nested[d] != nil }
	for _, f := range p.files {
		if !f.isStandIn && slices.ContainsFunc(f.decls, isWanted) { // a stand-in is a part of the compiler
			files = append(files, f)
		}
	}
	return files
}
