package source

// Assembly is of no use on a GPU. So where a package has some, the files to compile are not those of the host's build,
// but those that have Go bodies in its place. Most packages have a build tag for that. The others have such files for
// other processors.

import (
	"go/ast"
	"go/build"
	"go/token"
	"os"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
)

// pureGoTags are the build tags that, by convention, choose Go bodies in place of assembly.
var pureGoTags = []string{"purego", "noasm", "math_big_pure_go"}

// standardWithoutTag lists the packages of the standard library that have no such tag.
var standardWithoutTag = []string{"math", "internal/bytealg", "hash/crc32"}

// unknownProcessor is a GOARCH for which no package has assembly.
const unknownProcessor = "gpu"

// otherProcessors are those for which a package may have none. Like a GPU, the real ones have words of 64 bits, with
// the lowest byte first.
var otherProcessors = []string{unknownProcessor, "riscv64", "loong64", "ppc64le", "mips64le"}

// chooseFiles parses the files to compile for a GPU.
func (p *pkg) chooseFiles() ([]*file, error) {
	if !p.Standard && len(p.SFiles) == 0 {
		return p.parseFiles(p.builtFiles())
	}

	if slices.Contains(standardWithoutTag, p.path) {
		return p.filesFor(unknownProcessor)
	}

	tagged, err := p.filesFor("")
	if err != nil || p.Standard || p.mayHoldKernels() || !haveAssembly(tagged) {
		return tagged, err
	}
	for _, processor := range otherProcessors {
		// These are files that the host's build has passed over, so a fault in them is no reason to fail.
		if portable, err := p.filesFor(processor); err == nil && !haveAssembly(portable) && canReplace(portable, tagged) {
			p.processor = processor
			return portable, nil
		}
	}
	return tagged, nil
}

// mayHoldKernels reports whether p imports a part of Weft. A kernel is found by its file, so none may be left out.
func (p *pkg) mayHoldKernels() bool {
	return slices.ContainsFunc(p.Imports, func(id string) bool {
		return strings.HasPrefix(plainPath(id)+"/", abi.ModulePath+"/")
	})
}

// filesFor parses the files that [pureGoTags] choose for a processor, or if that is "", for the host's.
func (p *pkg) filesFor(processor string) ([]*file, error) {
	context := build.Default
	context.CgoEnabled = !p.Standard && len(p.CgoFiles) > 0
	context.BuildTags = slices.Concat(pureGoTags, p.workspace.command.userTags())
	if processor != "" {
		context.GOARCH = processor
		context.ToolTags = nil // which name features of the host's processor, such as amd64.v1
	}

	entries, err := os.ReadDir(p.Dir)
	if err != nil {
		return nil, err
	}
	built := p.builtFiles()
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		isUnbuiltTest := strings.HasSuffix(name, "_test.go") && !slices.Contains(built, name)
		if !strings.HasSuffix(name, ".go") || isUnbuiltTest {
			continue
		}
		if match, _ := context.MatchFile(p.Dir, name); match {
			names = append(names, name)
		}
	}
	return p.parseFiles(names)
}

// haveAssembly reports whether the files declare a function without a body.
func haveAssembly(files []*file) bool {
	lacksBody := func(d ast.Decl) bool {
		fn, ok := d.(*ast.FuncDecl)
		return ok && fn.Body == nil
	}
	return slices.ContainsFunc(files, func(f *file) bool { return slices.ContainsFunc(f.Decls, lacksBody) })
}

// canReplace reports whether the portable files make a whole package, with all that the tagged ones offer. They need
// not: a package may know of no processors but a few.
func canReplace(portable, tagged []*file) bool {
	declared, mentioned := map[string]bool{}, map[string]bool{}
	for _, f := range portable {
		for _, name := range f.declaredNames() {
			declared[name] = true
		}
		for n := range ast.Preorder(f.File) {
			if id, ok := n.(*ast.Ident); ok && declaredAt(id) == token.NoPos {
				mentioned[id.Name] = true
			}
		}
		if len(f.imports) < f.namedImports() { // it needs a package that the program lacks
			return false
		}
	}

	for _, f := range tagged {
		for _, name := range f.declaredNames() {
			bare := name[strings.IndexByte(name, '.')+1:]
			if !declared[name] && (token.IsExported(bare) || mentioned[bare]) {
				return false
			}
		}
	}
	return true
}

// namedImports counts the imports of f that give a name to a package which has source.
func (f *file) namedImports() (n int) {
	for _, spec := range f.Imports {
		isNamed := spec.Name == nil || spec.Name.Name != "_" && spec.Name.Name != "."
		if path := importPath(spec); isNamed && path != "unsafe" && path != "C" {
			n++
		}
	}
	return n
}

// declaredNames returns the names of f's members, and the [funcName] of each of its methods.
func (f *file) declaredNames() (names []string) {
	for name := range f.Scope.Objects {
		names = append(names, name)
	}
	for _, d := range f.Decls {
		if fn, ok := d.(*ast.FuncDecl); ok && fn.Recv != nil {
			names = append(names, funcName(fn))
		}
	}
	return names
}
