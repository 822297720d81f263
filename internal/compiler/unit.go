package compiler

import (
	"fmt"
	"weak"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/legalize/tiles"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/compiler/nvvm"
	"github.com/weft-gpu/weft/internal/compiler/nvvm/link"
)

// Unit is one variant as NVVM IR. It is made for one architecture, and so are its later stages.
type Unit struct {
	Table record.Table

	front   *Front
	module  weak.Pointer[ir.Module] // a program keeps its units, and only tests ask for this
	tiles   *abi.TileLaunch
	launch  abi.Launch
	target  target
	sample  *guard.Sizes
	terms   abi.Terms
	program link.Program
	checks  []analysis.Check

	tradedRegisters int // see [ir.Kernel]
}

// Variant emits NVVM IR for launches like the given one, on an architecture such as sm_90.
// An instruction that the architecture lacks gives a [lower.Refused].
func (f *Front) Variant(launch abi.Launch, sample *guard.Sizes, arch string) (abi.Unit, error) {
	unit, err := f.variant(launch, sample, f.targetFor(arch))
	if err != nil {
		return nil, err // and not an interface that holds a nil pointer
	}
	return unit, nil
}

// Standalone is [Front.Variant], for a caller that keeps the code.
func (f *Front) Standalone(launch abi.Launch, sample *guard.Sizes, arch string) (*Unit, error) {
	return f.variant(launch, sample, f.targetFor(arch))
}

// Portable is [Front.Standalone] for PTX, which later GPUs must be able to run too.
func (f *Front) Portable(launch abi.Launch, sample *guard.Sizes, arch string) (*Unit, error) {
	to := f.targetFor(arch)
	to.portable = true
	return f.variant(launch, sample, to)
}

// target is what a variant is made for, besides its launches.
type target struct {
	arch                string
	withLines, portable bool
}

func (f *Front) targetFor(arch string) target {
	return target{arch: arch, withLines: f.job.LineInfo || f.job.Debug}
}

func (f *Front) variant(launch abi.Launch, sample *guard.Sizes, to target) (unit *Unit, err error) {
	defer catchFault(&err)
	return f.specialise(f.module.Clone(), launch, sample, to)
}

// specialise turns m, which is a copy of the front's module, into a variant.
func (f *Front) specialise(m *ir.Module, launch abi.Launch, sample *guard.Sizes, to target) (*Unit, error) {
	arch, withLines, options := to.arch, to.withLines, f.job.Options
	if kernel := m.Entry.Kernel; kernel != nil {
		kernel.MaxThreads = options.MaxThreads
		kernel.MinBlocks = options.MinBlocks
		kernel.MaxRegisters = options.MaxRegisters
		kernel.Cluster = options.Cluster
	}

	p := newPipeline(m, options, f.switches)
	p.facts = f.Facts
	p.launch = launch
	p.sample = sample
	if options.Optimize && !m.IsOfTiles() {
		p.run(specialising)
		p.checkpoint("specialising")
	}
	checks := analysis.Checks(m) // while each is still one instruction
	linked := launch
	if m.IsOfTiles() {
		p.tileTarget = tiles.Target{
			Arch: arch, Launch: launch, MinBlocks: options.MinBlocks,
			Portable: to.portable, FixedRegisters: options.MaxRegisters > 0, Deadline: f.switches.verify,
		}
		if p.run(tiling); len(p.problems) > 0 {
			return nil, &lower.Refused{Problems: p.problems}
		}
		p.checkpoint("tiling")
		linked.Block = m.Entry.Kernel.Block
		if arch == "sm_90" && len(intrinsic.Check(m, arch)) > 0 { // the one chip that runs such code has the rest too
			arch = "sm_90a"
		}
	}
	p.run(finishing)
	p.checkpoint("finishing")
	p.reportTimes()

	intrinsic.UseOlderForms(m, arch)
	// This is no row of the table of passes, since it must not be switched off: libNVVM can end the process
	// over what it refuses.
	if problems := intrinsic.Check(m, arch); len(problems) > 0 {
		return nil, &lower.Refused{Problems: problems}
	}

	var tileLaunch *abi.TileLaunch
	var tradedRegisters int
	if m.IsOfTiles() {
		tileLaunch, tradedRegisters = m.Entry.Kernel.TileLaunch, m.Entry.Kernel.TradedRegisters
	}
	return &Unit{
		Table:  record.Table{Sites: p.sites, Types: f.types, Loop: f.Loop},
		front:  f,
		module: weak.Make(m),
		tiles:  tileLaunch,
		launch: launch,
		target: to,
		sample: sample,
		terms:  p.terms(),
		checks: checks,
		program: link.Program{
			Code:     nvvm.Module(m, detailFor(options, withLines)),
			Arch:     arch,
			Options:  options,
			Launch:   linked,
			Links:    f.job.Links,
			Foreign:  link.FindForeign(m),
			IsKernel: f.IsKernel,
			HasLines: withLines,
			// This can hold for unoptimised code alone, where a func value may lead to any function of its type.
			Recurses: len(analysis.Recursive(m.Funcs())) > 0,
		},
		tradedRegisters: tradedRegisters,
	}, nil
}

func detailFor(options abi.Options, withLines bool) nvvm.Detail {
	switch {
	case options.Debug:
		return nvvm.Variables
	case withLines:
		return nvvm.Lines
	}
	return nvvm.NoLines
}

// Module returns the variant in the compiler's own form, for tests to run, and the table that belongs to that.
func (u *Unit) Module() (m *ir.Module, table *record.Table, err error) {
	if m = u.module.Value(); m != nil {
		return m, &u.Table, nil
	}
	defer catchFault(&err)
	m = u.front.module.Clone()
	again, err := u.front.specialise(m, u.launch, u.sample, u.target)
	if err != nil {
		return nil, nil, err
	}
	return m, &again.Table, nil
}

// IsPaired reports whether the variant's blocks share their loads, which is what [abi.Launch.EvenBlocks] is for.
func (u *Unit) IsPaired() bool { return u.tiles != nil && u.tiles.Paired }

// Terms implements [abi.Unit].
func (u *Unit) Terms() abi.Terms { return u.terms }

// IR returns the variant as a device that runs NVVM IR takes it.
func (u *Unit) IR() (text, entry string, table *record.Table) {
	return u.program.Code.Text, u.program.Code.Entry, &u.Table
}

// LLVM returns the NVVM IR as libNVVM takes it.
func (u *Unit) LLVM() string { return u.program.Code.For(u.program.Arch) }

// PTX compiles as far as NVIDIA's portable assembly.
func (u *Unit) PTX() (string, error) {
	ptx, err := u.program.PTX()
	return ptx, asRefusal(err)
}

// WholePTX is [Unit.PTX] for a driver to load. It is "" if an input of the link cannot become a part of it.
func (u *Unit) WholePTX() (string, error) {
	ptx, err := u.program.WholePTX()
	return ptx, asRefusal(err)
}

// Link implements [abi.Unit].
func (u *Unit) Link(memo abi.Memo) (*abi.Binary, error) {
	binary, err := u.program.Binary(memo)
	if err != nil {
		return nil, asRefusal(err)
	}
	if err := u.front.checkLocals(binary); err != nil {
		return nil, err
	}
	if want, got := u.tradedRegisters, binary.Resources.Registers; got < want {
		// Its warps would wait for ever for the rest.
		cause := fmt.Sprintf("the assembler gave each thread %d registers, and not %d", got, want)
		return nil, &InternalError{Cause: cause}
	}
	binary.Table = u.Table
	binary.Terms = u.terms
	binary.Tiles = u.tiles
	return binary, nil
}
