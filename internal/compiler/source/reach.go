package source

// The lines that a kernel is made from do not say all about it. What a name in them means depends on the rest of the
// package, and what a variable holds depends on all code that names it. This file tells "weft gen" what to watch.

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Reach is what a kernel depends on besides its [Span]s. All of its lists are sorted.
type Reach struct {
	Packages []PackageReach    // all of the workspace but the standard library, reached or not
	Methods  []string          // the names by which its code may call methods
	Followed []Followed        // the members whose users have been looked for
	Platform map[string]string // the values of runtime.GOOS and runtime.GOARCH, if the user's code names them
}

// Followed is a variable that a kernel reads, or a function that writes one.
type Followed struct {
	Package  string // its import path, or "main"
	Name     string
	Standard bool // the package is part of the standard library
}

// PackageReach is what a kernel needs of one package.
type PackageReach struct {
	Path   string // its import path
	Name   string
	Dir    string
	IsRoot bool

	Module  string // its module's path, or "" if that is the root's
	Version string // "" if it can be edited
	Replace string // the module or folder that go.mod puts in the place of its module

	Files     []string // the names of the Go files that are compiled
	ExtraTags []string // the build tags that chose those, besides the user's
	Swapped   []string // the files that are among them or not, against what the tags say

	Reached bool              // something of it is needed
	Members []string          // the names of its members that are
	Bodies  []string          // the names of its functions, methods and variables whose code has been read
	Imports map[string]string // the names of the packages that its needed code may name, by import path
}

// IsOfTool reports whether p is a tool's, and not the source of the running program.
func (p *Program) IsOfTool() bool { return p.loader.running == nil }

// Reach returns what the program has needed so far.
func (p *Program) Reach() *Reach {
	l := p.loader
	reach := &Reach{Methods: slices.Sorted(maps.Keys(l.methodNames)), Platform: p.platform()}
	for _, home := range l.order {
		if !home.Standard {
			reach.Packages = append(reach.Packages, p.reachOf(home))
		}
	}
	for m := range l.followed {
		reach.Followed = append(reach.Followed, Followed{Package: m.home.path, Name: m.name, Standard: m.home.Standard})
	}
	slices.SortFunc(reach.Followed, func(a, b Followed) int {
		return strings.Compare(a.Package+" "+a.Name, b.Package+" "+b.Name)
	})
	return reach
}

// RootModule returns the path of the module that holds the workspace's own package, or "" if there is none.
func (w *Workspace) RootModule() string {
	if w.root.Module == nil {
		return ""
	}
	return w.root.Module.Path
}

// Editable returns the paths of the packages that are neither of the standard library nor of a module's version.
func (w *Workspace) Editable() (paths []string) {
	for _, p := range w.order {
		if !p.Standard && (p.Module == nil || p.Module.version() == "") {
			paths = append(paths, p.path)
		}
	}
	return paths
}

func (p *Program) reachOf(home *pkg) PackageReach {
	l := p.loader
	reach := PackageReach{Path: plainPath(home.ImportPath), Name: home.Name, Dir: home.Dir, IsRoot: home == l.root}
	if m := home.Module; m != nil && m.Path != l.RootModule() {
		reach.Module = m.Path
		reach.Version = m.version()
		if m.Replace != nil {
			reach.Replace = m.Replace.Path
		}
	}

	reach.Files = home.builtFiles()
	if !l.used[home] {
		return reach
	}
	if len(home.SFiles) > 0 {
		reach.ExtraTags, reach.Swapped = pureGoTags, home.swapped
	}

	reach.Files = nil
	reach.Imports = map[string]string{}
	for _, f := range home.files {
		reach.Files = append(reach.Files, filepath.Base(f.path))
		for _, spec := range f.Imports {
			if imported := home.imported(importPath(spec)); l.used[imported] {
				reach.Imports[importPath(spec)] = imported.Name
			}
		}
		for _, d := range f.decls {
			p.addDeclaration(&reach, d)
		}
	}
	slices.Sort(reach.Members)
	slices.Sort(reach.Bodies)
	return reach
}

// addDeclaration notes d, if it is needed.
func (p *Program) addDeclaration(reach *PackageReach, d *decl) {
	l := p.loader
	if l.wanted[d] == unwanted && l.nested[d] == nil {
		return
	}
	reach.Reached = true

	var names []string
	for name, named := range d.file.pkg.byName {
		if named == d {
			names = append(names, name)
		}
	}
	reach.Members = append(reach.Members, names...)

	if fn, ok := d.node.(*ast.FuncDecl); ok && fn.Recv != nil {
		names = []string{fn.Name.Name}
	}
	if p.whole[d] {
		reach.Bodies = append(reach.Bodies, names...)
	}
}

// platform returns [Reach.Platform].
func (p *Program) platform() map[string]string {
	values := map[string]string{}
	for id, object := range p.Info.Uses {
		c, isConstant := object.(*types.Const)
		if !isConstant || id.Name != "GOOS" && id.Name != "GOARCH" || c.Pkg().Path() != "runtime" {
			continue
		}
		// The standard library gives the same results on every platform.
		if user := p.loader.findFile(p.Fset.File(id.Pos()).Name()); user != nil && !user.Standard {
			values[c.Name()] = constant.StringVal(c.Val())
		}
	}
	return values
}
