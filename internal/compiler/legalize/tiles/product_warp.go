package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file has the products of warps, and the layouts that those of warpgroups share with them. PTX numbers a lane as
// 4g + t. For one instruction, that lane holds:
//
//	sums            rows g and g+8     columns 2t and 2t+1
//	first factor    rows g and g+8     words t and t+4 along k
//	second factor   column g           words t and t+4 along k

// eightOf returns the steps that three bits of a lane or a register stand for, along an axis of the sums.
//
// The instruction cannot tell which rows it is given, if sums and factor agree. Float64 is read by plain loads, and
// this order keeps neighbouring lanes out of each other's banks.
func (p *product) eightOf(axis int) []step {
	steps := powers(axis, 1, 8)
	if factor := [...]source{p.a, p.b}[axis]; p.factor == ir.FactorFloat64 && factor.alongDepth {
		return []step{steps[2], steps[0], steps[1]}
	}
	return steps
}

// depthSteps returns the steps along k: those within a word, those of t, and that from a lane's first word to its
// second.
func (p *product) depthSteps(axis int) (word, lanes []step, second step) {
	if p.factor == ir.FactorFloat64 { // nor can it tell the order along k, so a lane takes neighbours
		return nil, powers(axis, 2, 8), along(axis, 1)
	}
	each := 4 / p.factor.Size()
	return powers(axis, 1, each), powers(axis, each, 4*each), along(axis, 4*each)
}

// instructionSums returns the layout of the sums of one instruction, within a warp.
func (p *product) instructionSums() layout {
	cols := p.eightOf(across)
	return layout{registers: []step{cols[0], along(down, 8)}, threads: slices.Concat(cols[1:], p.eightOf(down))}
}

func (p *product) warpSums(warps int) layout {
	l := p.instructionSums()
	taken := slices.Concat(l.registers, l.threads)
	d := newDealer(step{p.m, p.n}, taken...)
	if p.a.isFetched {
		l.threads = append(l.threads, d.fillEvenly(log2(warps), taken)...)
	} else { // it may be the sums of another product, whose layout serves if each warp has whole rows
		l.threads = append(l.threads, d.fill(down, log2(warps))...)
	}
	l.registers = append(l.registers, d.rest(across)...)
	return l
}

// firstFactor returns the layout of the first factor, for the depth of one instruction.
func (p *product) firstFactor() layout {
	word, lanes, second := p.depthSteps(across)
	rows := p.sums.within(step{p.m, 1})
	return layout{
		registers: slices.Concat(word, rows.registers[:1], []step{second}, rows.registers[1:]),
		threads:   slices.Concat(lanes, rows.threads[len(lanes):]),
	}
}

// secondFactor is firstFactor for the other.
func (p *product) secondFactor() layout {
	word, lanes, second := p.depthSteps(down)
	cols := p.sums.within(step{1, p.n})
	return layout{
		registers: slices.Concat(word, []step{second}, cols.registers[1:]),
		threads:   slices.Concat(lanes, p.eightOf(across), cols.warps()),
	}
}

// factorWords returns the words of a factor that an instruction takes, from a position on. Its layout's first registers
// are those of one instruction.
func (e *emitter) factorWords(p *product, l layout, element func(step) *ir.Value, first step, words int) []*ir.Value {
	elements := make([]*ir.Value, words*max(4/p.factor.Size(), 1))
	for i := range elements {
		elements[i] = element(first.plus(l.position(i)))
	}
	switch {
	case p.factor == ir.FactorFloat64:
		return elements
	case p.factor == ir.FactorTF32 && p.unit == byWarps:
		for i, x := range elements {
			elements[i] = e.do(intrinsic.RoundToTF32, x)
		}
		return elements
	}
	return e.pack(elements)
}

func (e *emitter) multiplyByWarps(p *product, sums, a, b *held) {
	aSlices := e.firstFactorSlices(p, a) // first, as it may need the scratch memory too
	aLayout, bLayout := p.firstFactor(), p.secondFactor()
	bSlices := e.readSlices(e.inSharedMemory(b)[0], bLayout, down)

	row := intrinsic.WarpProduct(p.factor, e.Arch)
	for k := 0; k < p.k; k += p.depth() {
		aAt, bAt := aSlices(k), bSlices(k)
		for first, numbers := range p.sums.groups(p.instructionSums().registers) {
			operands := slices.Concat(
				pick(sums.registers, numbers),
				e.factorWords(p, aLayout, aAt, along(down, first[down]), 4),
				e.factorWords(p, bLayout, bAt, along(across, first[across]), 2))
			put(sums.registers, numbers, e.Intrinsic(row, operands...))
		}
	}
}
