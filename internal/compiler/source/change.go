package source

// These are the quick tests of whether a package may differ from the executable's. They must miss nothing, and may
// give false alarms: fresh.go puts each of those to the go command.

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// sign is a reason to doubt that a package is what the executable was built from.
type sign struct {
	text string
	weak bool // everyday use gives it too, as when the program writes a file beside its source
}

func signf(format string, args ...any) *sign { return &sign{text: fmt.Sprintf(format, args...)} }

func weakSignf(format string, args ...any) *sign {
	return &sign{text: fmt.Sprintf(format, args...), weak: true}
}

// strongest returns the first sign that is not weak, or else the first one, or nil.
func strongest(signs ...*sign) *sign {
	for _, s := range signs {
		if s != nil && !s.weak {
			return s
		}
	}
	return cmp.Or(signs...)
}

// signOfChange returns a sign that p has changed since the build, or nil.
func (w *Workspace) signOfChange(p *pkg) *sign {
	var found *sign
	switch {
	case p.Standard:
		found = signOfOtherGo(p.Root)
	case w.command.test && p == w.root:
		// The go command has just written a test's main package, in order to list it.
	case p.isInModuleCache():
		found = w.signOfOtherVersion(p)
	default:
		found = strongest(p.touchedSince(buildTime().time), p.signOfLostFile(), w.signOfOtherPlace(p))
	}

	if found != nil && found.weak && w.mayBeUnrepeatable() {
		return nil // the go command could not clear it, and everyday use must not stop the program
	}
	return found
}

// signOfOtherGo is signOfChange for the standard library in the folder goroot.
func signOfOtherGo(goroot string) *sign {
	text, err := os.ReadFile(filepath.Join(goroot, "VERSION"))
	if err != nil {
		return nil
	}
	installed, _, _ := strings.Cut(string(text), "\n")

	// The runtime's version may have more after it, such as the experiments that are on.
	built := runtime.Version()
	if installed == strings.Fields(built)[0] || strings.HasPrefix(built, installed+"-") {
		return nil
	}
	return signf("the standard library in %s is %s, and the program was built with %s", goroot, installed, built)
}

// isInModuleCache reports whether p's folder has its module's version in its name, as a vendored copy's has not.
func (p *pkg) isInModuleCache() bool {
	if p.Module == nil {
		return false
	}
	version := p.Module.version()
	return version != "" && strings.Contains(p.Dir, "@"+version)
}

// signOfOtherVersion is signOfChange for a package in the module cache. Files there never change, but go.mod may have
// come to choose another version, or another module in its place.
func (w *Workspace) signOfOtherVersion(p *pkg) *sign {
	listed := cmp.Or(p.Module.Replace, p.Module)
	for _, dependency := range w.running.Deps {
		if dependency.Path != p.Module.Path {
			continue
		}
		built := cmp.Or(dependency.Replace, dependency)
		if built.Path == listed.Path && built.Version == listed.Version {
			return nil
		}
		return signf("the source has %s %s, and the program was built with %s %s",
			listed.Path, listed.Version, built.Path, built.Version)
	}

	// The executable does not say which version it has, so go by the file that chooses it.
	return fileTouchedSince(w.root.goMod(), buildTime().time)
}

// recordsVersionOf reports whether the executable names the version of p's module, and that is the one listed.
func (w *Workspace) recordsVersionOf(p *pkg) bool {
	isOwn := func(dependency *debug.Module) bool { return dependency.Path == p.Module.Path }
	return slices.ContainsFunc(w.running.Deps, isOwn) && w.signOfOtherVersion(p) == nil
}

// goMod returns the path of the go.mod of p's module, or "".
func (p *pkg) goMod() string {
	if p.Module == nil {
		return ""
	}
	return p.Module.GoMod
}

// touchedSince returns a sign that something has happened to p's files or to their folder, or nil.
func (p *pkg) touchedSince(since time.Time) *sign {
	var signs []*sign
	for _, name := range p.builtFiles() {
		signs = append(signs, fileTouchedSince(p.filePath(name), since))
	}

	// The package's go.mod has the version of the language, and the main one says which folder a module is in.
	signs = append(signs,
		fileTouchedSince(p.goMod(), since),
		fileTouchedSince(p.workspace.root.goMod(), since),
		redirectedSince(p.Dir, since))

	if folderTouchedSince(p.Dir, since) {
		signs = append(signs, weakSignf("files have been added to %s, or removed", p.Dir))
	}
	return strongest(signs...)
}

func fileTouchedSince(path string, since time.Time) *sign {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil // whoever needs the file reports that
	case changeTime(info).After(since):
		return signf("%s has changed", path)
	case info.Mode()&fs.ModeSymlink != 0:
		target := linkTarget(path)
		return strongest(fileTouchedSince(target, since), redirectedSince(filepath.Dir(target), since))
	}
	return nil
}

// redirectedSince returns a sign that the name dir has come to mean another folder, whose files may well be old.
// That takes a new symbolic link, or a renaming, of dir or of any folder above it.
func redirectedSince(dir string, since time.Time) *sign {
	parent := filepath.Dir(dir)
	info, err := os.Lstat(dir)
	if err != nil || parent == dir {
		return nil
	}
	above := redirectedSince(parent, since)

	if info.Mode()&fs.ModeSymlink != 0 {
		if changeTime(info).After(since) {
			return signf("the link %s has changed", dir)
		}
		return strongest(above, redirectedSince(linkTarget(dir), since))
	}

	// Renaming a folder touches both it and its parent. So does a new file in each, but that also modifies the folder.
	parentInfo, err := os.Stat(parent)
	if err != nil || !parentInfo.ModTime().After(since) || !changeTime(info).After(since) {
		return above
	}
	renamed := signf("the folder %s may have been replaced", dir)
	renamed.weak = changeTime(info).Equal(info.ModTime())
	return strongest(renamed, above)
}

// linkTarget returns the path that a symbolic link holds. It is "" if the link leads nowhere, or in a circle.
func linkTarget(link string) string {
	target, readErr := os.Readlink(link)
	dir, dirErr := filepath.EvalSymlinks(filepath.Dir(link))
	_, statErr := os.Stat(link)
	if cmp.Or(readErr, dirErr, statErr) != nil {
		return ""
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(dir, target)
}

// folderTouchedSince reports whether a folder has changed, other than by the build putting the executable there.
func folderTouchedSince(dir string, since time.Time) bool {
	info, err := os.Stat(dir)
	if err != nil || !changeTime(info).After(since) {
		return false
	}
	return changeTime(info).After(buildTime().placed) || !isExecutableBelow(dir)
}

// signOfLostFile finds a file of p that has code in the executable, and is gone.
func (p *pkg) signOfLostFile() *sign {
	built := p.builtFiles()
	for dir, names := range recordedFiles() {
		// Without -trimpath only the very same folder counts, as one that has moved is a sign in itself.
		if dir != p.Dir && (filepath.IsAbs(dir) || !p.livesIn(dir)) {
			continue
		}
		for _, name := range names {
			if slices.Contains(built, name) {
				continue
			}
			// It may belong to the external tests, which share the folder.
			if _, err := os.Stat(p.filePath(name)); err != nil {
				return signf("%s has been removed", p.filePath(name))
			}
		}
	}
	return nil
}

// signOfOtherPlace returns a sign that the executable was built elsewhere, so that the times of p's files say nothing.
func (w *Workspace) signOfOtherPlace(p *pkg) *sign {
	trimmed := w.hasSetting("-trimpath")
	switch {
	case !trimmed && w.recordedFolderOf(p) == "":
		_, hasMoved := w.move()
		return &sign{text: "the program was not built from the files in " + p.Dir, weak: !hasMoved}
	case trimmed && (!isTemporary() || os.Getenv(sourceVariable) != ""), !buildTime().exact:
		return weakSignf("the program may not have been built from the files in %s", p.Dir)
	}
	return nil
}

// recordedFolderOf returns a folder from which the executable has code: that of p, or of a package in p's module.
// It is "" if there is none.
func (w *Workspace) recordedFolderOf(p *pkg) string {
	for _, other := range slices.Backward(w.order) { // the main package first, which no edit leaves without code
		isRelated := other == p || p.Module != nil && other.Module != nil && other.Module.Path == p.Module.Path
		if isRelated && recordedFiles()[other.Dir] != nil {
			return other.Dir
		}
	}
	return ""
}
