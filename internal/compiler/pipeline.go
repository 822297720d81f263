package compiler

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize/tiles"
)

// maxCleanings bounds how often the cleaning stage starts again, and so the time taken by code that keeps giving.
const maxCleanings = 32

// pipeline runs the table of passes over one module, and holds what they share.
type pipeline struct {
	module   *ir.Module
	options  abi.Options
	switches switches
	passes   []pass

	// What passes are given.
	facts      abi.Facts
	hoists     bool // the host may load for the kernel
	launch     abi.Launch
	sample     *guard.Sizes // nil if the code must serve all sizes
	tileTarget tiles.Target
	cleaning   *ir.Func // the one function that passes work on while it is set

	// What they find.
	problems []ir.Problem
	pointers analysis.Pointers
	sites    []record.Site

	times    map[string]time.Duration // of each pass, without the passes that it has run itself
	timedAll time.Duration            // their sum
}

func newPipeline(m *ir.Module, options abi.Options, s switches) *pipeline {
	return &pipeline{module: m, options: options, switches: s, passes: allPasses(), times: map[string]time.Duration{}}
}

// run runs the stages in order, and stops after one that has found problems.
func (p *pipeline) run(stages ...stage) {
	for _, s := range stages {
		for again := true; again && len(p.problems) == 0; {
			again = p.runStage(s)
		}
	}
}

// clean runs the cleaning stage on f.
func (p *pipeline) clean(f *ir.Func) {
	p.cleaning = f
	defer func() { p.cleaning = nil }()
	for range maxCleanings {
		if !p.runStage(cleaning) {
			return
		}
	}
	// Each pass gets a last turn, in the reverse order, so that the first ones tidy up after the others.
	for _, each := range slices.Backward(p.passes) {
		if each.stage == cleaning {
			p.runPass(each)
		}
	}
}

// runStage runs the passes of a stage, and stops early if one asks for the stage to start again.
func (p *pipeline) runStage(s stage) (again bool) {
	for _, each := range p.passes {
		if each.stage == s && p.runPass(each) {
			return true
		}
	}
	return false
}

func (p *pipeline) runPass(each pass) (again bool) {
	if p.switches.off[each.name] || each.when != nil && !each.when(p) {
		return false
	}
	start, timedBefore := time.Now(), p.timedAll
	again = each.run(p)
	own := time.Since(start) - (p.timedAll - timedBefore)
	p.times[each.name] += own
	p.timedAll += own

	// The code of a refused kernel may be half made.
	if len(p.problems) == 0 {
		p.dump(each.name, each.why)
		if p.switches.verify {
			p.verify(each.name)
		}
	}
	return again
}

// funcs returns the functions that a pass is to work on.
func (p *pipeline) funcs() []*ir.Func {
	if p.cleaning != nil {
		return []*ir.Func{p.cleaning}
	}
	return p.module.Funcs()
}

// terms returns what the passes ask of the host.
func (p *pipeline) terms() abi.Terms {
	kernel := p.module.Entry.Kernel
	if kernel == nil || kernel.Premises == nil {
		return abi.Terms{}
	}
	return abi.Terms{Guard: kernel.Premises.Guard(), Bundle: kernel.Bundle, Sample: kernel.Premises.Seen()}
}

// refuse notes problems. It returns false, for a step to return: the other passes of the stage may find more.
func (p *pipeline) refuse(problems ...ir.Problem) (again bool) {
	p.problems = append(p.problems, problems...)
	return false
}

// refuseUnless refuses the kernel if inlining has made it too large. That ends the stage.
func (p *pipeline) refuseUnless(fits bool) (again bool) {
	if !fits {
		p.refuse(p.module.TooLarge())
	}
	return !fits
}

// analysePointers finds where pointers point, and keeps that for [pipeline.knownPointers].
func (p *pipeline) analysePointers() analysis.Pointers {
	p.pointers = analysis.NewPointers(p.module)
	return p.pointers
}

// knownPointers is for the time after the settling stage, whose last pass has analysed the code as it stays.
func (p *pipeline) knownPointers() analysis.Pointers {
	if p.pointers == nil { // that pass is switched off
		return p.analysePointers()
	}
	return p.pointers
}

// checkpoint brings the blocks into order and verifies the module, whatever the switches say.
// A fault then shows close to where it was made, and never reaches libNVVM.
func (p *pipeline) checkpoint(after string) {
	for _, f := range p.module.Funcs() {
		f.Prune()
	}
	p.verify(after)
}

func (p *pipeline) verify(after string) {
	for _, f := range p.funcs() {
		if err := f.Verify(); err != nil {
			panic(fmt.Sprintf("after %s: %v", after, err))
		}
	}
}

// dump prints the code, if that has been asked for after this pass.
func (p *pipeline) dump(after, why string) {
	if !p.switches.dump[after] && !p.switches.dump[everyPass] {
		return
	}
	// It is written in one piece, as other kernels may be compiled at the same time.
	var out strings.Builder
	fmt.Fprintf(&out, "# %s after %s. %s\n", p.module.Entry.Name, after, why)
	for _, f := range p.funcs() {
		out.WriteString(f.String())
	}
	fmt.Fprint(os.Stderr, out.String())
}

// reportTimes prints what each pass has taken, if that has been asked for.
func (p *pipeline) reportTimes() {
	if !p.switches.time {
		return
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# %s: time in passes\n", p.module.Entry.Name)
	for _, each := range p.passes {
		if taken, ran := p.times[each.name]; ran {
			fmt.Fprintf(&out, "%-28s %9.3f ms\n", each.name, taken.Seconds()*1000)
		}
	}
	fmt.Fprint(os.Stderr, out.String())
}
