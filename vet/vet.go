// Package vet is an analyser that finds kernels and loops which cannot compile, and launches with wrong arguments.
// "weft vet" runs it, and so does "go vet -vettool=$(which weft)".
package vet

// This file checks kernels, by running the compiler's front end on them. Package discover finds them in source,
// and checks launches against the rule of package abi. The file report.go places the messages.

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// Analyzer needs the go command, and nothing from NVIDIA.
var Analyzer = &analysis.Analyzer{
	Name: "weft",
	Doc:  "report kernels and loops that cannot run on a GPU, and launches whose arguments do not fit",
	Run:  run,
}

const (
	weftPath = "github.com/weft-gpu/weft"
	algoPath = weftPath + "/algo"
)

func run(pass *analysis.Pass) (any, error) {
	if !mayLaunchKernels(pass.Pkg, map[*types.Package]bool{}) {
		return nil, nil
	}

	workspace, err := openWorkspace(pass)
	if err != nil {
		return nil, err
	}
	found, err := discover.Find(workspace)
	if err != nil {
		return nil, err
	}

	r := newReporter(pass)
	for _, instance := range found.Instances {
		checkKernel(r, found, instance)
	}
	for _, doubt := range found.Unknown {
		if doubt.IsMistake {
			r.report(doubt.Reason, doubt.Pos)
		}
	}
	for _, launch := range found.Launches {
		if problem := launch.Mismatch(); problem != "" {
			r.report(problem, launch.Pos)
		}
	}
	return nil, nil
}

// mayLaunchKernels reports whether a package imports Weft, directly or not.
func mayLaunchKernels(pkg *types.Package, visited map[*types.Package]bool) bool {
	visited[pkg] = true
	return slices.ContainsFunc(pkg.Imports(), func(imported *types.Package) bool {
		isWeft := imported.Path() == weftPath || imported.Path() == algoPath
		return isWeft || !visited[imported] && mayLaunchKernels(imported, visited)
	})
}

// openWorkspace opens the source of the package under analysis, with its tests if the pass has any. The pass itself
// will not do: it has no function bodies from other packages, and a kernel may call into them.
func openWorkspace(pass *analysis.Pass) (*source.Workspace, error) {
	var dir, testFile string
	for _, file := range pass.Files {
		name := pass.Fset.Position(file.Package).Filename
		dir = filepath.Dir(name)
		if strings.HasSuffix(name, "_test.go") {
			testFile = name
		}
	}
	return source.Open(dir, ".", "", testFile)
}

// checkKernel reports all that keeps one instance of a kernel or a loop from compiling.
func checkKernel(r *reporter, found *discover.Findings, instance *discover.Instance) {
	name := instance.Function.Name()
	if !instance.IsLoop() && !gotypes.IsKernel(instance.Signature) {
		const rule = "it must take a gpu.Thread or a tile.Block first, and have no results"
		r.report(name+" is not a kernel: "+rule, instance.Pos)
		return
	}

	err := found.Check(instance)
	if refused, ok := errors.AsType[*lower.Refused](err); ok {
		reportRefusals(r, instance, refused)
		return
	}

	// A missing file is no fault: a path given to Link counts from where the program runs, which is not known here.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.report(fmt.Sprintf("cannot compile %s: %v", name, err), instance.Pos)
	}
}

// reportRefusals reports each problem where it is. If that is in another package, it reports the call that leads
// there, or at last the place where the kernel is made.
func reportRefusals(r *reporter, instance *discover.Instance, refused *lower.Refused) {
	what := "kernel"
	if instance.IsLoop() {
		what = "loop"
	}
	for _, problem := range refused.Problems {
		message := fmt.Sprintf("in %s %s: %s", what, instance.Function.Name(), problem.Reason)
		if problem.Advice != "" {
			message += "; " + problem.Advice
		}

		places := []token.Position{problem.Pos}
		for _, caller := range problem.Chain {
			places = append(places, token.Position{Filename: caller.File, Line: caller.Line})
		}
		places = append(places, instance.Pos)
		r.report(message, places...)
	}
}
