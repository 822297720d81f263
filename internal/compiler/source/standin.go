package source

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/standin"
)

// standInName is the name of the file that package standin adds to a package. It is on no disk.
const standInName = "weft_standin.go"

// addStandIns adds to p's files, which have been indexed, the one with its stand-ins, and drops what those replace.
func (p *pkg) addStandIns() error {
	text := standin.For(p.path)
	if !p.Standard || text == nil {
		return nil
	}
	added, err := p.parseText(p.filePath(standInName), text)
	if err != nil {
		return err
	}
	added.isStandIn = true
	added.index() // which takes over the members' names

	names := map[string]bool{}
	for _, d := range added.decls {
		names[d.replacedName()] = true
	}
	delete(names, "")
	isReplaced := func(d *decl) bool {
		name := d.replacedName()
		receiver, _, _ := strings.Cut(name, ".") // a type takes its methods with it
		return !d.file.isStandIn && (names[name] || names[receiver])
	}
	for _, f := range p.files {
		f.decls = slices.DeleteFunc(f.decls, isReplaced)
	}
	for receiver, methods := range p.methods {
		p.methods[receiver] = slices.DeleteFunc(methods, isReplaced)
	}
	p.files = append(p.files, added)
	return nil
}

// replacedName returns the name by which a stand-in replaces d, or "" if none can.
func (d *decl) replacedName() string {
	if spec, ok := d.node.(*ast.TypeSpec); ok {
		return spec.Name.Name
	}
	return d.bodyName()
}

// IsStandIn reports whether fn is of package standin, and so is not what the host runs.
func (p *Program) IsStandIn(fn *ssa.Function) bool {
	d := p.declOf(fn)
	return d != nil && d.file.isStandIn
}

// PackageFunc returns a function that a package is known to have, and that no code need name.
// It is nil if only the next [Loader.Build] will have it.
func (p *Program) PackageFunc(of *types.Package, name string) *ssa.Function {
	d := p.loader.seek(p.home(of), name)
	p.loader.want(d, deep)
	return p.funcs[d]
}
