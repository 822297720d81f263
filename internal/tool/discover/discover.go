package discover

import (
	"errors"
	"go/token"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/devrt"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Findings is what a package does with Weft.
type Findings struct {
	Workspace *source.Workspace
	Program   *source.Program // to which the functions, values and types below belong
	Funcs     []*ssa.Function // all that the package declares, kernels or not
	Instances []*Instance     // what there is to compile
	Launches  []Launch        // whose arguments can be checked
	Unknown   []Doubt         // the kernels that source does not explain

	// Steps is how much work it took to follow the values. It grows in proportion to the program.
	Steps int

	makers
}

// Launch is a launch of a function that is known for certain.
type Launch struct {
	Pos    token.Position
	Kernel *ssa.Function
	Args   []ssa.Value // those after the grid; of interface type where the dynamic one is not known

	gridError error // why a function of tiles would refuse the grid, if source shows that
}

// Doubt is a call of weft.JIT, a launch or a loop for which there is nothing to compile.
type Doubt struct {
	Pos       token.Position
	Reason    string
	IsMistake bool // a launch would refuse the kernel; otherwise it is only that source alone does not explain it
}

// finder turns what the walk has noted into findings.
type finder struct {
	*flow
	Findings
	verdicts
	root string // the import path of the package that is analysed
}

// Find analyses the workspace's own package.
func Find(w *source.Workspace) (*Findings, error) {
	// Only a package that imports Weft, directly or not, can make or launch a kernel, and the user's other ones may
	// make its arguments. The functions of the rest need not even be type-checked, and those of package weft are known
	// by their names.
	root, _, _ := w.Root()
	follow := w.Dependents(abi.ModulePath)
	for _, path := range w.Editable() {
		follow[path] = follow[path] || !strings.HasPrefix(path, abi.ModulePath+"/")
	}
	follow[root] = true
	follow[abi.ModulePath] = false
	loader := w.NewLoader(source.Config{
		Opaque:  func(path, _ string) bool { return !follow[path] },
		Runtime: devrt.Source(),
	})

	// The loader builds only the declarations that it has been asked for, and a walk asks for those that it misses.
	// So build and walk again until a walk has missed nothing.
	for {
		prog, err := loader.Build()
		if err != nil {
			return nil, err
		}
		funcs, err := prog.RootFuncs()
		if err != nil && !errors.Is(err, source.ErrNotLoaded) {
			return nil, err
		}

		walked := walk(prog, follow, funcs)
		if loader.Grew() {
			continue
		}

		f := &finder{flow: walked, Findings: Findings{Workspace: w, Program: prog, Funcs: funcs}, root: root}
		f.makers = makers{followed: follow, walked: walked.entered, byLibrary: map[string][]made{}}
		uses := f.noteLaunches()
		f.noteKernels(uses)
		f.noteCandidates()
		f.Steps = walked.done
		return &f.Findings, nil
	}
}
