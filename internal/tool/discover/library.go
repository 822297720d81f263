package discover

// The walk does not enter libraries, and so does not see what they put in the program's data:
//
//	img, err := png.Decode(file)    an *image.RGBA, an *image.Gray, ...
//
// Reading them all would be slow. So this file reads one only once code is known to touch what it returns.

import (
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/devrt"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// madeByLibraries returns what the functions make that the program calls in libraries, and whose results lead to
// a static type. What those call counts too, within their packages.
func (f *Findings) madeByLibraries(static types.Type) []made {
	text := gotypes.TypeText(static)
	found, isKnown := f.byLibrary[text]
	if !isKnown {
		found = f.readLibraries(f.libraryFuncsGiving(static))
		f.byLibrary[text] = found
	}
	return found
}

func (f *Findings) libraryFuncsGiving(static types.Type) []*ssa.Function {
	// Nearly every function leads to an error or an any, and in the standard library, to some func.
	isDeclared := gotypes.TypeOf(static).PkgPath() != ""
	if types.IsInterface(static) && !isDeclared {
		return nil
	}
	text := gotypes.TypeText(static)
	isStatic := func(t types.Type) bool { return gotypes.TypeText(t) == text }

	var giving []*ssa.Function
	for _, callee := range mentionedBy(f.walked) {
		path := packagePath(callee)
		isOfWeft := strings.HasPrefix(path+"/", abi.ModulePath+"/")
		isLibrary := path != "" && callee.Parent() == nil && !f.followed[path] && !isOfWeft
		if !isLibrary || !isDeclared && f.Program.IsStandard(callee.Object().Pkg()) {
			continue
		}
		var results []types.Type
		for result := range callee.Signature.Results().Variables() {
			results = append(results, result.Type())
		}
		if slices.ContainsFunc(dynamicBelow(results), isStatic) {
			giving = append(giving, callee)
		}
	}
	return giving
}

// readLibraries returns what some functions make, in a program of its own. It passes over source that cannot be read:
// the launch that meets something from there says so.
func (f *Findings) readLibraries(funcs []*ssa.Function) []made {
	if len(funcs) == 0 {
		return nil
	}
	isRead := map[string]bool{}
	for _, fn := range funcs {
		isRead[packagePath(fn)] = true
	}
	loader := f.Workspace.NewLoader(source.Config{
		Opaque:  func(path, _ string) bool { return !isRead[path] },
		Runtime: devrt.Source(),
	})

	for {
		prog, err := loader.Build()
		if err != nil {
			return nil
		}
		var reached []*ssa.Function
		for _, fn := range funcs {
			if imported, err := prog.ImportFunc(fn); err == nil {
				reached = append(reached, imported)
			}
		}
		if loader.Grew() {
			continue
		}

		for i := 0; i < len(reached); i++ { // the list grows
			isElsewhere := func(fn *ssa.Function) bool { return !isRead[packagePath(fn)] }
			reached = union(reached, slices.DeleteFunc(mentionedBy(reached[i:i+1]), isElsewhere))
		}
		return madeBy(prog, reached)
	}
}

// mentionedBy returns the functions that some others call or use as values.
func mentionedBy(funcs []*ssa.Function) []*ssa.Function {
	var all []*ssa.Function
	isListed := map[*ssa.Function]bool{}
	for _, outer := range funcs {
		for instr := range instructionsOf(outer) {
			for _, operand := range instr.Operands(nil) {
				if fn, ok := (*operand).(*ssa.Function); ok && !isListed[fn] {
					isListed[fn] = true
					all = append(all, fn)
				}
			}
		}
	}
	return all
}

func instructionsOf(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}
