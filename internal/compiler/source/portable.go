package source

// Assembly is of no use on a GPU. So where a package has some, the files to compile are not those of the host's build,
// but those that have Go bodies in its place. Most packages have a build tag for that. The others have such files for
// the processors that they do not know.

import (
	"go/ast"
	"go/build"
	"go/token"
	"maps"
	"os"
	"path/filepath"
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

// chooseFiles parses the files to compile for a GPU.
func (p *pkg) chooseFiles() ([]*file, error) {
	if !p.Standard && len(p.SFiles) == 0 {
		return p.parseFiles(p.builtFiles(), nil)
	}

	if slices.Contains(standardWithoutTag, p.path) {
		return p.filesFor(unknownProcessor, nil)
	}

	tagged, err := p.filesFor("", nil)
	if err != nil || p.Standard || p.mayHoldKernels() || !haveAssembly(tagged...) {
		return tagged, err
	}
	// These are files that the host's build has passed over, so a fault in them is no reason to fail.
	portable, err := p.filesFor(unknownProcessor, tagged)
	if err != nil {
		return tagged, nil
	}
	chosen := swapAssembly(tagged, portable)
	if haveAssembly(chosen...) || !canReplace(chosen, tagged) {
		return tagged, nil
	}
	for _, f := range slices.Concat(without(tagged, chosen), without(chosen, tagged)) {
		p.swapped = append(p.swapped, filepath.Base(f.path))
	}
	return chosen, nil
}

// swapAssembly replaces the files that declare assembly by the portable ones that declare the same names. A file that
// then clashes with a new one, or lacks a name, goes too. All others stay, such as one that tells the order of bytes:
// an unknown processor would get the wrong one.
func swapAssembly(tagged, portable []*file) []*file {
	replaceable, spare := without(tagged, portable), without(portable, tagged)
	var dropped, added []*file
	for before := -1; before < len(dropped)+len(added); {
		before = len(dropped) + len(added)
		gone := membersOf(dropped...)
		for _, f := range without(spare, added) {
			if meet(membersOf(f), gone) {
				added = append(added, f)
			}
		}
		if before < len(dropped)+len(added) {
			continue // a name is lacking only once no file can bring it
		}

		come := membersOf(added...)
		maps.DeleteFunc(gone, func(name string, _ bool) bool { return come[name] })
		for _, f := range without(replaceable, dropped) {
			if haveAssembly(f) || meet(membersOf(f), come) || meet(mentionedIn(f), gone) {
				dropped = append(dropped, f)
			}
		}
	}

	chosen := append(without(tagged, dropped), added...)
	slices.SortFunc(chosen, func(a, b *file) int { return strings.Compare(a.path, b.path) }) // the order of their inits
	return chosen
}

// without returns the files whose paths are not among those of the others.
func without(files, others []*file) []*file {
	return slices.DeleteFunc(slices.Clone(files), func(f *file) bool {
		return slices.ContainsFunc(others, func(other *file) bool { return other.path == f.path })
	})
}

func meet(a, b names) bool {
	for name := range a {
		if b[name] {
			return true
		}
	}
	return false
}

// mayHoldKernels reports whether p imports a part of Weft. A kernel is found by its file, so none may be left out.
func (p *pkg) mayHoldKernels() bool {
	return slices.ContainsFunc(p.Imports, func(id string) bool {
		return strings.HasPrefix(plainPath(id)+"/", abi.ModulePath+"/")
	})
}

// filesFor parses the files that [pureGoTags] choose for a processor, or if that is "", for the host's.
// Those that are among the parsed ones are not parsed again.
func (p *pkg) filesFor(processor string, parsed []*file) ([]*file, error) {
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
	return p.parseFiles(names, parsed)
}

// haveAssembly reports whether the files declare a function without a body.
func haveAssembly(files ...*file) bool {
	lacksBody := func(d ast.Decl) bool {
		fn, ok := d.(*ast.FuncDecl)
		return ok && fn.Body == nil
	}
	return slices.ContainsFunc(files, func(f *file) bool { return slices.ContainsFunc(f.Decls, lacksBody) })
}

// canReplace reports whether the chosen files make a whole package, with all that the tagged ones offer. They need not:
// a package may know of no processors but a few.
func canReplace(chosen, tagged []*file) bool {
	declared, mentioned := membersOf(chosen...), mentionedIn(chosen...)
	needsMissingPackage := func(f *file) bool { return len(f.imports) < f.namedImports() }
	// Code that asks runtime.GOARCH would take the stubs for the host's assembly.
	if mentioned["GOARCH"] || slices.ContainsFunc(chosen, needsMissingPackage) {
		return false
	}
	for name := range membersOf(tagged...) {
		bare := name[strings.IndexByte(name, '.')+1:]
		if !declared[name] && (token.IsExported(bare) || mentioned[bare]) {
			return false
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

// mentionedIn returns the names that each file uses and does not declare.
func mentionedIn(files ...*file) names {
	mentioned := names{}
	for _, f := range files {
		for n := range ast.Preorder(f.File) {
			if id, ok := n.(*ast.Ident); ok && declaredAt(id) == token.NoPos {
				mentioned[id.Name] = true
			}
		}
	}
	return mentioned
}
