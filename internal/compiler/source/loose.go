package source

// The executable of "go run a.go b.go" does not list its files, so they are guessed. It does name each file that has
// given it machine code. The doubt is about the others, which may hold constants and types of the program, or may just
// lie in the same folder.

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// looseFilesPath is the import path that the go command makes up for a package that is given as a list of files.
const looseFilesPath = "command-line-arguments"

// looseFiles returns the files that are known to be the program's, and those beside them that could have been built
// with them.
func looseFiles(dir string, test bool, known ...string) []string {
	known = append(known, looseFilesWithCode(dir)...)
	taken := names{"main.main": !test}
	for _, name := range known {
		for _, declared := range declaredIn(parseLoose(dir, name)) {
			taken[declared] = true
		}
	}

	entries, _ := os.ReadDir(dir) // an empty list makes go list report the problem
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(known, name) || couldBeBuiltAlong(dir, name, test, taken) {
			files = append(files, name)
		}
	}
	return files
}

// looseFilesWithCode returns the files of the program's own folder that have given it machine code. A test's main file
// has no folder, so the caller must know that one.
func looseFilesWithCode(folderOfTest string) []string {
	if isTestBinary() {
		return recordedFiles()[folderOfTest]
	}
	return recordedFiles()[filepath.Dir(executable.MainFile())]
}

// couldBeBuiltAlong reports whether a file could be part of a program whose other files declare what is taken.
// Outside tests it must belong to package main.
func couldBeBuiltAlong(dir, name string, test bool, taken names) bool {
	if !strings.HasSuffix(name, ".go") || !test && strings.HasSuffix(name, "_test.go") {
		return false
	}
	if match, _ := build.Default.MatchFile(dir, name); !match {
		return false
	}

	f := parseLoose(dir, name)
	if f == nil || !test && f.Name.Name != "main" {
		return false
	}
	return !slices.ContainsFunc(declaredIn(f), func(declared string) bool { return taken[declared] })
}

// parseLoose returns nil if the file cannot be read or parsed.
func parseLoose(dir, name string) *ast.File {
	f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	return f
}

// declaredIn returns what no other file of f's package may declare, such as main.size and main.T.Len. F may be nil.
func declaredIn(f *ast.File) (declared []string) {
	if f == nil {
		return nil
	}
	for name := range membersOf(&file{File: f}) {
		declared = append(declared, f.Name.Name+"."+name)
	}
	return declared
}

// isLoose reports whether p's files have been guessed.
func (p *pkg) isLoose() bool {
	return p.workspace.running != nil && strings.HasPrefix(p.ImportPath, looseFilesPath)
}

// hasNotRun reports whether d is an init function in a file that has given the executable no code. Either that file
// was not built, or the function does nothing.
func (d *decl) hasNotRun() bool {
	home := d.file.pkg
	fn, isFunc := d.node.(*ast.FuncDecl)
	if !isFunc || funcName(fn) != "init" || !home.isLoose() {
		return false
	}
	withCode := looseFilesWithCode(home.Dir)
	return withCode != nil && !slices.Contains(withCode, filepath.Base(d.file.path))
}

// doubtAbout returns an error if several of the guessed files declare a name. Only one of them can have been built.
func (p *pkg) doubtAbout(name string) error {
	if p.byName[name] == nil || !p.isLoose() {
		return nil
	}
	var files []string
	for _, f := range p.files {
		if f.Scope.Lookup(name) != nil {
			files = append(files, filepath.Base(f.path))
		}
	}
	if len(files) < 2 {
		return nil
	}
	return fmt.Errorf("%w: %s is declared in %s, and the executable does not say which it was built from; "+
		"build the program as a package, and choose the file with a build tag",
		ErrMissing, name, strings.Join(files, " and "))
}
