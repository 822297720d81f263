package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file has the products of warpgroups. Each of the four warps holds 16 rows of the sums, as for its own products.
// The tensor cores read the second factor from shared memory themselves, and the first too if it is there.

// minSharedCols is the narrowest sums that two warpgroups divide between them. Each part must start with a panel.
const minSharedCols = 128

func (p *product) groupSums(warps int) layout {
	l := p.instructionSums()
	l.threads = append(l.threads, powers(down, warpRows, groupRows)...)
	if warps > groupWarps {
		var second step // where the second group's sums start; if there is no room, it repeats the first
		if p.m > groupRows {
			second = along(down, groupRows)
		} else if p.n >= minSharedCols {
			second = along(across, p.n/2)
		}
		l.threads = append(l.threads, second)
	}
	left := newDealer(step{p.m, p.n}, slices.Concat(l.registers, l.threads)...)
	l.registers = append(l.registers, left.rest(across)...)
	return l
}

// isFloat8 reports whether the tensor cores add these factors up with fewer digits than a float32 has. Then they get
// only the sums of one operation, and the threads add those.
func isFloat8(f ir.Factor) bool { return f == ir.FactorE4M3 || f == ir.FactorE5M2 }

func (e *emitter) multiplyByGroups(p *product, sums, a, b *held) {
	g := intrinsic.GroupProduct{Factor: p.factor, Steps: p.k / p.depth(), Cols: maxGroupCols, Left: e.productsLeft(p)}
	if isFloat8(p.factor) {
		g.Cols /= 2 // to leave room for those
	}
	g.Cols = runOf(slices.Concat(p.sums.registers, p.sums.lanes()), across, g.Cols)

	g.FirstInWords = !suitsGroups(a.shared, across)
	var blocks []step   // where each block of sums starts
	var numbers [][]int // and its registers
	ofBlock := slices.Concat(p.instructionSums().registers, powers(across, warpCols, g.Cols))
	for block, own := range p.sums.groups(ofBlock) {
		blocks, numbers = append(blocks, block), append(numbers, own)
	}

	var words map[step][]*ir.Value // of the first factor, by their first position
	if g.FirstInWords {
		words = e.firstFactorWords(p, a, blocks)
	} else {
		g.Across[0] = a.shared.inner != across
	}
	e.awaitFactors()
	second := e.secondFactorForGroups(p, b)
	g.Across[1] = second.inner != down
	e.leaveRelay(p)

	describeB, describeA := e.describer(second, p.sums, down), describer(nil)
	if !g.FirstInWords {
		describeA = e.describer(a.shared, p.sums, across)
	}

	// factors returns the operands for the block of sums that starts at some position.
	factors := func(block step, k int) []*ir.Value {
		described := describeB(step{k, block[across]})
		if !g.FirstInWords {
			return []*ir.Value{describeA(step{block[down], k}), described}
		}
		return append(slices.Clone(words[step{block[down], k}]), described)
	}
	run := func(blocks []step, before []*ir.Value) []*ir.Value {
		g.Blocks = len(blocks)
		g.FromZero = !slices.ContainsFunc(before, func(x *ir.Value) bool { return !x.Is(0) })
		var operands []*ir.Value
		if !g.FromZero {
			operands = before
		}
		for k := 0; k < p.k; k += p.depth() {
			for _, block := range blocks {
				operands = append(operands, factors(block, k)...)
			}
		}
		return e.Intrinsic(g.Row(), operands...)
	}

	if !isFloat8(p.factor) {
		all := slices.Concat(numbers...)
		put(sums.registers, all, run(blocks, pick(sums.registers, all)))
		return
	}
	for i, own := range numbers {
		for n, x := range run(blocks[i:i+1], nil) {
			sums.registers[own[n]] = e.Binary(ir.OpFAdd, sums.registers[own[n]], x)
		}
	}
}

// firstFactorWords returns the four words that each product takes, for each block of sums and each depth.
func (e *emitter) firstFactorWords(p *product, a *held, blocks []step) map[step][]*ir.Value {
	words, slicer := map[step][]*ir.Value{}, e.firstFactorSlices(p, a)
	for k := 0; k < p.k; k += p.depth() {
		slice := slicer(k)
		for _, block := range blocks {
			packed := e.factorWords(p, p.firstFactor(), slice, along(down, block[down]), 4)
			// They are ready before the wait for the second factor, beside the arithmetic that has made them.
			words[step{block[down], k}] = e.Intrinsic(intrinsic.Pin(ir.I32, len(packed)), packed...)
		}
	}
	return words
}

// suitsGroups reports whether the tensor cores can read a factor where it lies. T may be nil.
func suitsGroups(t *sharedTile, depthAxis int) bool {
	return t != nil && t.width() >= depthBytes && (t.inner == depthAxis || t.size() == 2)
}

// secondFactorForGroups returns the second factor in shared memory, in an order that suits the tensor cores.
func (e *emitter) secondFactorForGroups(p *product, b *held) *sharedTile {
	if suitsGroups(b.shared, down) {
		return b.shared
	}
	b = e.spread(b)
	e.meet()
	to := &sharedTile{form: b.form, inner: b.likelyInner()}
	if !suitsGroups(to, down) {
		to.inner = down
	}
	to = e.scratchTile(b.form, to.inner, 0)
	e.writeShared(to, b)
	e.Intrinsic(intrinsic.FenceEngines)
	e.meet()
	return to
}

// describer gives the descriptor of a factor from some position on, for the thread's own warpgroup.
type describer func(from step) *ir.Value

func (e *emitter) describer(t *sharedTile, sums layout, depthAxis int) describer {
	const (
		unit           = 16 // of all its numbers, in bytes
		addressMask    = 1<<18 - 1
		panelsAt       = 16
		eightRowsAt    = 32
		modeAt         = 62
		modeOf32Bytes  = 3 // and one less for each doubling
		secondGroupBit = laneBits + 2
	)
	start := t.address
	if len(sums.threads) > secondGroupBit {
		second := sums.threads[secondGroupBit]
		second[depthAxis] = 0
		start = e.Binary(ir.OpAdd, start, e.Binary(ir.OpMul, e.group(), e.word(t.plainOffset(second))))
	}
	low := e.Binary(ir.OpLShr, e.Binary(ir.OpAnd, start, e.word(addressMask)), e.word(log2(unit)))

	fixed := uint64(modeOf32Bytes-log2(t.width()/depthBytes))<<modeAt | uint64(8*t.width()/unit)<<eightRowsAt
	if t.inner != depthAxis {
		fixed |= uint64(t.panelBytes()/unit) << panelsAt
	}
	// Out of a loop, each descriptor of a factor would take registers of its own, which it must then be moved from.
	low = e.do(intrinsic.CopyInPlace, low)
	return func(from step) *ir.Value {
		moved := e.Binary(ir.OpAdd, low, e.word(int(uint32(fixed))+t.plainOffset(from)/unit))
		return e.Binary(ir.OpOr, e.Resize(moved, ir.I64, false), e.Int64(int64(fixed>>32<<32)))
	}
}
