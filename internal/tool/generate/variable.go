package generate

// This file deals with the package variables that kernels take from the running program.

import (
	"bytes"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// namedVariable is one that the generated Go file can name.
type namedVariable struct {
	path string // of its package, or "" if that is the generated file's
	name string
}

// noteVariables adds a kernel's variables to those that the generated Go file names. It returns the release of Go that
// the kernel is tied to, if any: a program cannot ask for the type of a variable, so nothing else would show that a type
// of the standard library in it has got other fields.
func (p *Plan) noteVariables(front *compiler.Front) (release string, err error) {
	var roots []abi.Type
	for _, g := range front.LiveVariables {
		if path, ok := front.Program.ImportFor(g); ok {
			p.variables[executable.SymbolOf(g.Pkg.Pkg.Path(), g.Name())] = namedVariable{path: path, name: g.Name()}
		}
		roots = append(roots, gotypes.TypeOf(g.Type()))
	}

	isStandard := func(t abi.Type) bool {
		return front.Program.IsStandard(types.Unalias(gotypes.Source(t)).(*types.Named).Obj().Pkg())
	}
	if len(shipped.Layouts(roots, isReachedBy(front.Reach), isStandard)) == 0 {
		return "", nil
	}
	version, err := p.found.Workspace.GoVersion()
	return shipped.ReleaseOf(version), err
}

// variablesText returns the imports and the declarations by which the generated Go file hands over their addresses.
func (p *Plan) variablesText() (imports, declarations []byte) {
	var paths []string
	for _, symbol := range slices.Sorted(maps.Keys(p.variables)) {
		v := p.variables[symbol]
		if v.path != "" {
			if !slices.Contains(paths, v.path) {
				paths = append(paths, v.path)
				imports = fmt.Appendf(imports, "\nimport weftImport%d %q\n", len(paths)-1, v.path)
			}
			v.name = fmt.Sprintf("weftImport%d.%s", slices.Index(paths, v.path), v.name)
		}
		declarations = fmt.Appendf(declarations, "\nvar _ = weftAOT.Variable(%q, &%s)\n", symbol, v.name)
	}
	return imports, declarations
}

// withVariables adds those to the text of the generated Go file.
func (p *Plan) withVariables(text []byte) []byte {
	imports, declarations := p.variablesText()
	endOfImports := bytes.Index(text, []byte("\n//go:embed"))
	return slices.Concat(text[:endOfImports], imports, text[endOfImports:], declarations)
}
