package source

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// pkg is a package, parsed when it is first needed. Concurrent compilations share its syntax trees, so nothing may
// change those: Build copies the nodes that it shortens.
type pkg struct {
	*listing
	path      string // as the runtime has it: the plain import path, or "main"
	workspace *Workspace
	embedded  map[string][]byte // source that is not on disk, by file name

	// parse sets the rest.
	once    sync.Once
	parsed  atomic.Bool // it has ended
	err     error
	files   []*file
	byName  map[string]*decl   // the package's members
	methods map[string][]*decl // by the name of the receiver's type

	swapped []string // the files that are left out or added for want of a build tag; see portable.go
}

// file is a parsed file.
type file struct {
	*ast.File
	pkg     *pkg
	path    string
	text    []byte
	imports map[string]*pkg // by the name that they have in this file
	dotted  []*pkg          // those imported with a dot, whose members need no prefix
	decls   []*decl

	isStandIn bool // see standin.go
}

// parse reads the package, the first time that it is called. After an error, the package has no files.
func (p *pkg) parse() error {
	p.once.Do(func() {
		defer p.parsed.Store(true)
		p.files, p.err = p.chooseFiles()
		if p.err != nil {
			return
		}
		p.byName = map[string]*decl{}
		p.methods = map[string][]*decl{}
		for _, f := range p.files {
			if !f.isGenerated() {
				f.index()
			}
		}
		p.err = p.addStandIns()
	})
	return p.err
}

// parseFiles parses some of the package's files, all at once. It takes from the parsed ones what they have.
func (p *pkg) parseFiles(names []string, parsed []*file) ([]*file, error) {
	files := make([]*file, len(names))
	var group errgroup.Group
	for i, name := range names {
		if at := slices.IndexFunc(parsed, func(f *file) bool { return f.path == p.filePath(name) }); at >= 0 {
			files[i] = parsed[at]
			continue
		}
		group.Go(func() (err error) {
			files[i], err = p.parseFile(name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return files, nil
}

// filePath returns where a file of the listing is. Most are named from the package's folder, but one that the go
// command has written itself, such as a test's main file, has a whole path.
func (p *pkg) filePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

func (p *pkg) parseFile(name string) (*file, error) {
	path := p.filePath(name)
	text, isEmbedded := p.embedded[name]
	if !isEmbedded {
		var err error
		text, err = os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMissing, err)
		}
	}
	return p.parseText(path, text)
}

func (p *pkg) parseText(path string, text []byte) (*file, error) {
	// Directives are comments, and declaredAt needs the parser to resolve names, so neither may be skipped.
	syntax, err := parser.ParseFile(p.workspace.fset, path, text, parser.ParseComments)
	if err != nil {
		return nil, err
	}

	f := &file{File: syntax, pkg: p, path: path, text: text, imports: map[string]*pkg{}}
	for _, spec := range syntax.Imports {
		f.addImport(spec)
	}
	return f, nil
}

func (f *file) addImport(spec *ast.ImportSpec) {
	imported := f.pkg.imported(importPath(spec))
	if imported == nil {
		return
	}
	switch {
	case spec.Name == nil:
		f.imports[imported.Name] = imported
	case spec.Name.Name == ".":
		f.dotted = append(f.dotted, imported)
	default:
		f.imports[spec.Name.Name] = imported
	}
}

func importPath(spec *ast.ImportSpec) string {
	path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
	return path
}

// imported returns the package that p gets by importing path. It is nil for unsafe and C, which have no source.
func (p *pkg) imported(path string) *pkg {
	if path == "unsafe" {
		return nil
	}
	if mapped, ok := p.ImportMap[path]; ok {
		path = plainPath(mapped)
	}
	return p.workspace.packages[path]
}

// line returns the line of pos as the runtime reports it, that is, with //line comments applied.
func (p *pkg) line(pos token.Pos) int {
	return p.workspace.fset.Position(pos).Line
}
