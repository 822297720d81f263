package link

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/nvvm"
	"github.com/weft-gpu/weft/internal/compiler/nvvm/errata"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
)

// Program is one emitted variant, with all else that its link depends on.
type Program struct {
	Code    nvvm.Output
	Arch    string // such as sm_90
	Options abi.Options
	Launch  abi.Launch  // what the variant assumes
	Links   []abi.Input // given by an option; declarations name their own
	Foreign Foreign

	IsKernel bool
	HasLines bool // the code has line information, or more
	Recurses bool // some Go function may reach itself
}

// linker is one run of the tools.
type linker struct {
	*Program
	*tools
}

// start compiles the Go code and what it calls, each by itself. It returns them with the Go code first.
// Memo may be nil.
func (p *Program) start(memo abi.Memo) (*linker, []toolkit.Input, error) {
	kit, err := toolkit.Find()
	if err != nil {
		return nil, nil, err
	}
	l := &linker{Program: p, tools: newTools(kit, memo, p)}

	externs, err := l.prepareExterns()
	if err != nil {
		return nil, nil, err
	}
	own, err := l.compileGo(p.Code.WithGlue(externs.needGlue))
	if err != nil {
		return nil, nil, err
	}
	return l, append([]toolkit.Input{own}, externs.inputs...), nil
}

func (l *linker) compileGo(code nvvm.Output) (toolkit.Input, error) {
	data, err := l.compileIR(code.For(l.Arch), l.nvvmFlags())
	switch {
	case err != nil && strings.Contains(err.Error(), "unsupported option"):
		return toolkit.Input{}, fmt.Errorf("the CUDA toolkit at %s cannot compile for %s: %w", l.kit.Root, l.Arch, err)
	case err != nil:
		return toolkit.Input{}, err
	case l.usesLTO():
		return l.ownInput(toolkit.LTOIR, data), nil
	}
	return l.ownInput(toolkit.PTX, withoutTerminator(data)), nil
}

func (l *linker) ownInput(kind toolkit.InputKind, data []byte) toolkit.Input {
	return toolkit.Input{Kind: kind, Name: l.Code.Entry, Data: data}
}

// withoutTerminator cuts off the zero bytes with which the tools end a text.
func withoutTerminator(text []byte) []byte { return bytes.TrimRight(text, "\x00") }

// usesLTO reports whether the linker does the optimising. Only then does it assemble the kernel as a whole program.
// Otherwise even a division may become a call, at the cost of registers.
func (p *Program) usesLTO() bool { return p.Options.Optimize && p.IsKernel }

// staysApart reports whether an input takes no part in link-time optimisation.
func staysApart(in toolkit.Input) bool { return in.Kind != toolkit.LTOIR }

// PTX compiles as far as PTX. The result lacks the inputs that cannot become a part of it, such as cubins.
func (p *Program) PTX() (string, error) {
	l, inputs, err := p.start(nil)
	if err != nil {
		return "", err
	}
	return l.ptx(inputs)
}

// WholePTX is [Program.PTX] for a driver to load. It is "" if it would lack an input.
func (p *Program) WholePTX() (string, error) {
	l, inputs, err := p.start(nil)
	if err != nil || slices.ContainsFunc(inputs[1:], staysApart) {
		return "", err
	}
	return l.ptx(inputs)
}

func (l *linker) ptx(inputs []toolkit.Input) (string, error) {
	if !l.usesLTO() {
		return errata.PTX(string(inputs[0].Data)), nil // it is mended all the same, as a driver would optimise it
	}
	ptx, err := l.optimise(slices.DeleteFunc(inputs, staysApart), noRegisterLimit)
	return l.mend(ptx), err
}

// mend works around the faults of NVIDIA's tools in what link-time optimisation has made.
func (l *linker) mend(ptx string) string { return errata.KeepFamily(errata.PTX(ptx), l.Arch) }

// Binary compiles and assembles a kernel. The caller must fill in the result's table.
// Memo, unless it is nil, keeps the work of the tools for the next time.
func (p *Program) Binary(memo abi.Memo) (*abi.Binary, error) {
	if !p.IsKernel {
		return nil, errors.New(
			"it is a device function, which has no machine code of its own; inspect a kernel that calls it")
	}
	l, inputs, err := p.start(memo)
	if err != nil {
		return nil, err
	}

	// A limit is given only when it is needed, as the assembler tends to use all the registers that it allows.
	image, log, err := l.assemble(inputs, p.Options.MaxRegisters)
	if limit := p.registerLimit(); err == nil && readResources(log, l.Arch).Registers > limit {
		image, log, err = l.assemble(inputs, limit)
	}
	if err != nil {
		return nil, err
	}
	l.keep()

	if p.Options.Debug {
		errata.MendFrames(image)
	}
	return &abi.Binary{
		Entry:     p.Code.Entry,
		Image:     image,
		Resources: readResources(log, l.Arch),
		Stack:     stackToReserve(log, p.Code.Entry, p.Recurses, p.Options.StackSize),
	}, nil
}

const noRegisterLimit = 0

// registerLimit returns the most registers that a thread can have if a block of this variant is to fit a
// multiprocessor. The general variant must fit any block.
func (p *Program) registerLimit() int {
	const (
		registersPerMultiprocessor = 64 << 10
		largestBlock               = 1024
		threadGranule              = 128 // registers are handed out to four warps at a time,
		registerGranule            = 8   // and to each thread in steps of this
	)
	block := p.Launch.Block
	threads := block[0] * block[1] * block[2]
	if p.Launch == (abi.Launch{}) {
		threads = cmp.Or(p.Options.MaxThreads, largestBlock)
	}
	granules := max((threads+threadGranule-1)/threadGranule, 1)
	registers := registersPerMultiprocessor / (granules * threadGranule)
	return registers - registers%registerGranule
}

// assemble makes a cubin of the inputs. It also returns the linker's log.
func (l *linker) assemble(inputs []toolkit.Input, maxRegisters int) (image []byte, log string, err error) {
	if l.usesLTO() { // the assembler's faults are those of its optimiser
		inputs, err = l.mended(inputs, maxRegisters)
		if err != nil {
			return nil, "", err
		}
	}
	return l.run(inputs, l.linkFlags(inputs, maxRegisters))
}

// mended returns inputs that give the same program, by way of PTX that package errata has seen.
func (l *linker) mended(inputs []toolkit.Input, maxRegisters int) ([]toolkit.Input, error) {
	if slices.ContainsFunc(inputs, staysApart) {
		return l.withGoMended(inputs, maxRegisters)
	}
	ptx, err := l.optimise(inputs, maxRegisters)
	if err != nil {
		return nil, err
	}
	sound := l.mend(ptx)
	if errata.LosesFamily(l.Arch) {
		return []toolkit.Input{l.ownInput(toolkit.PTX, []byte(sound))}, nil
	}

	// As PTX, it would not be assembled as a whole program. So it goes back in as the inline assembly of LTO IR.
	wrapped, err := l.compileIR(nvvm.Wrap(sound), l.nvvmFlags())
	return []toolkit.Input{l.ownInput(toolkit.LTOIR, wrapped)}, err
}

// withGoMended mends the Go code alone. The inputs that stay apart may call functions of the others, which optimising
// those without them would drop.
func (l *linker) withGoMended(inputs []toolkit.Input, maxRegisters int) ([]toolkit.Input, error) {
	ptx, err := l.optimise(inputs[:1], maxRegisters)
	if err != nil {
		return nil, err
	}
	sound := l.mend(ptx)
	if sound == ptx {
		return inputs, nil
	}
	return append([]toolkit.Input{l.ownInput(toolkit.PTX, []byte(sound))}, inputs[1:]...), nil
}

// optimise returns the PTX that link-time optimisation makes of the inputs.
func (l *linker) optimise(inputs []toolkit.Input, maxRegisters int) (string, error) {
	ptx, _, err := l.run(inputs, append(l.linkFlags(inputs, maxRegisters), "-ptx"))
	return string(withoutTerminator(ptx)), err
}

// run calls the linker.
func (l *linker) run(inputs []toolkit.Input, flags []string) (output []byte, log string, err error) {
	output, log, err = l.link(inputs, flags)
	if err == nil {
		return output, log, nil
	}
	if more := errata.RetryFlags(err); more != nil {
		output, log, err = l.link(inputs, slices.Concat(flags, more))
	}
	return output, log, l.Foreign.explain(err)
}
