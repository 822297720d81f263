package source

// The file that "weft gen" writes names package variables. It is a part of every build of its package, so it may name
// only what all of those have.

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// generatedFile is the name of that file.
const generatedFile = "weft_gen.go"

// isGenerated reports whether f is that file. No kernel runs its code, and what it names does not count as used.
func (f *file) isGenerated() bool {
	return filepath.Base(f.path) == generatedFile && ast.IsGenerated(f.File)
}

// ImportFor returns what that file must import in order to name a variable: "" for one of the workspace's own package.
// It reports false if the file cannot name it.
func (p *Program) ImportFor(g *ssa.Global) (path string, ok bool) {
	root, declared := p.loader.root, p.declOfVariable(g).file
	if !declared.isInEveryBuild() {
		return "", false
	}
	if declared.pkg == root {
		return "", true
	}

	path = declared.pkg.path
	isPublic := declared.pkg.Standard && !strings.Contains(path, "internal") && !strings.HasPrefix(path, "vendor/")
	importsIt := func(f *file) bool {
		isIt := func(spec *ast.ImportSpec) bool { return importPath(spec) == path }
		return f.isInEveryBuild() && !f.isGenerated() && slices.ContainsFunc(f.Imports, isIt)
	}
	return path, g.Object().Exported() && (isPublic || slices.ContainsFunc(root.files, importsIt))
}

// isInEveryBuild reports whether neither the name of f, nor a constraint, nor cgo ties it to some builds.
func (f *file) isInEveryBuild() bool {
	for _, group := range f.Comments {
		if slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return constraint.IsGoBuild(c.Text) }) {
			return false
		}
	}
	name := filepath.Base(f.path)
	nowhere := build.Context{GOOS: "none", GOARCH: "none", Compiler: "gc"}
	matches, _ := nowhere.MatchFile(f.pkg.Dir, name)
	return matches && !slices.Contains(f.pkg.CgoFiles, name) && !strings.HasSuffix(name, "_test.go")
}

// GoVersion returns the version of the Go whose standard library the workspace has.
func (w *Workspace) GoVersion() (string, error) {
	command := w.command
	command.targets = nil
	version, _, err := command.run("env", "GOVERSION")
	return strings.TrimSpace(string(version)), err
}
