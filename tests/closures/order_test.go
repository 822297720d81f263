package closures_test

import (
	"encoding/json"
	"flag"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/compiler/source"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var (
	caseCount = flag.Int("closures", 60, "how many random closures to check")
	firstSeed = flag.Int("seed", 0, "the seed of the first")
	ownBuild  = flag.String("build", "", "flags of the go command, with commas between them, in place of the usual sets")
)

// builds are sets of flags that change the machine code, the source or the tables of an executable.
var builds = []string{"-ldflags=-s -w", "-race", "-cover", "-gcflags=-N -l", "-buildmode=pie"}

// description is what the source says about one closure.
type description struct {
	Variables []executable.Variable
	Instance  executable.Instance
}

// The source is read as by a tool, and the closures by a program that has only what the tool has written.
func TestOrderOfRandomClosures(t *testing.T) {
	t.Parallel()
	m := newModule(t, "order")
	m.write(t, "cases.go", randomCases(*firstSeed, *caseCount))

	w := Must(source.Open(m.dir, ".", "", ""))(t)
	described := Must(inRounds(w, describeCases))(t)
	refused := 0
	for _, d := range described {
		if d == nil {
			refused++
		}
	}
	if refused > len(described)/5 {
		t.Errorf("%d closures of %d are refused", refused, len(described))
	}
	m.write(t, "captures.json", string(Must(json.Marshal(described))(t)))

	all := builds
	if *ownBuild != "" {
		all = []string{*ownBuild}
	}
	for _, build := range all {
		t.Run(build, func(t *testing.T) {
			Same(t, m.run(t, append(strings.Split(build, ","), ".")...), "done\n")
		})
	}
}

// describeCases gives nil for a closure that is refused for its unreachable code.
func describeCases(p *source.Program) ([]*description, error) {
	funcs, err := p.RootFuncs()
	if err != nil {
		return nil, err
	}

	described := make([]*description, *caseCount)
	for _, literal := range targetsOf(funcs) {
		marker := literal.Params[0].Type().(*types.Named)
		index := marker.TypeArgs().At(0).(*types.Array).Len()
		vars, _, err := p.Captures(literal)
		if err != nil && strings.Contains(err.Error(), "never runs") {
			continue
		}
		if err != nil {
			return nil, err
		}
		described[index] = &description{Variables: vars, Instance: p.InstanceOf(literal)}
	}
	return described, nil
}

// targetsOf returns the literals that take a target, in the functions that the function samples calls.
func targetsOf(funcs []*ssa.Function) (targets []*ssa.Function) {
	var search func(fn *ssa.Function)
	search = func(fn *ssa.Function) {
		if len(fn.Params) == 1 && strings.HasPrefix(fn.Params[0].Type().String(), "main.target[") {
			targets = append(targets, fn)
		}
		for _, inner := range fn.AnonFuncs {
			search(inner)
		}
	}

	for _, fn := range funcs {
		if fn.Name() != "samples" {
			continue
		}
		for _, instr := range fn.Blocks[0].Instrs {
			if call, ok := instr.(*ssa.Call); ok {
				search(call.Call.StaticCallee())
			}
		}
	}
	return targets
}
