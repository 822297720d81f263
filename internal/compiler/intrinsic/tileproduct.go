package intrinsic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// sumName returns PTX's name for the sums of a product.
func sumName(f ir.Factor) string {
	switch f.Sum() {
	case ir.I32:
		return "s32"
	case ir.F64:
		return "f64"
	}
	return "f32"
}

// WarpProductArch returns the least architecture for a [WarpProduct] of these factors, or "" if there is none.
func WarpProductArch(f ir.Factor) string {
	switch f {
	case ir.FactorFloat32, ir.FactorInt32:
		return ""
	case ir.FactorE4M3, ir.FactorE5M2:
		return "sm_89"
	}
	return "sm_80"
}

// WarpProduct has a warp add a product to 16×8 sums. Its depth is eight words. A thread gives four sums, four words of
// the first factor and two of the second, and gets the new sums.
func WarpProduct(f ir.Factor, arch string) *ir.Intrinsic {
	word, depth := ir.I32, 32/f.Size()
	if f == ir.FactorFloat64 {
		word, depth = ir.F64, 8
	}
	row := &ir.Intrinsic{
		Name:     "mma",
		Operands: slices.Concat(accumulators(f, 4), slices.Repeat(ir.OperandsOf(word), 6)),
		Results:  slices.Repeat([]ir.Type{f.Sum()}, 4),
		Effect:   ir.Cooperate,
		Arch:     WarpProductArch(f),
	}
	types := fmt.Sprintf("row.col.%[1]s.%[2]v.%[2]v.%[1]s", sumName(f), f)
	const a, b = 8, 12 // the numbers of the factors' first operands
	row.PTX = fmt.Sprintf("mma.sync.aligned.m16n8k%d.%s %[3]s, %s, %s, %[3]s;",
		depth, types, vector(0, 4), vector(a, 4), vector(b, 2))

	if f == ir.FactorFloat64 && !Satisfies(arch, "sm_90") { // four smaller ones take the same registers
		row.PTX = ""
		for i := range 4 {
			row.PTX += fmt.Sprintf("mma.sync.aligned.m8n8k4.%s %[2]s, {$%d}, {$%d}, %[2]s; ",
				types, vector(i%2*2, 2), a+i, b+i/2)
		}
	}
	return row
}

func accumulators(f ir.Factor, n int) []ir.Operand {
	return slices.Repeat([]ir.Operand{{Type: f.Sum(), ReadWrite: true}}, n)
}

// GroupProduct describes a run of products by a warpgroup, which is four warps. Each has 64 rows and a depth of 32
// bytes. A factor in shared memory is given by a descriptor, which is an I64.
type GroupProduct struct {
	Factor ir.Factor
	Cols   int // of each product
	Blocks int // of 64×Cols sums, each with factors of its own
	Steps  int // products that are added to each block

	Left int // how many runs may still be running when it returns, this one among them

	FromZero     bool    // the sums start at zero, and are no operands
	FirstInWords bool    // a thread gives four words of the first factor, and no descriptor
	Across       [2]bool // for each factor in shared memory: its neighbours are not along the depth
}

// Row returns the instruction. Its operands are the sums of all blocks, and then for each step and each block, the two
// factors. The wait is a part of it, so that no compiler can touch the registers before that.
func (g GroupProduct) Row() *ir.Intrinsic {
	perBlock := g.Cols / 2
	sums := g.Blocks * perBlock
	row := &ir.Intrinsic{
		Name:    "wgmma",
		Results: slices.Repeat([]ir.Type{g.Factor.Sum()}, sums),
		Effect:  ir.Cooperate,
		Arch:    "sm_90a",
	}
	if !g.FromZero {
		row.Operands = accumulators(g.Factor, sums)
	}
	add := func(t ir.Type, n int) (first int) {
		row.Operands = append(row.Operands, slices.Repeat(ir.OperandsOf(t), n)...)
		return sums + len(row.Operands) - n
	}

	var ptx strings.Builder
	ptx.WriteString("wgmma.fence.sync.aligned;\n")
	for step := range g.Steps {
		for block := range g.Blocks {
			var first string
			if g.FirstInWords {
				first = vector(add(ir.I32, 4), 4)
			} else {
				first = fmt.Sprint("$", add(ir.I64, 1))
			}
			fmt.Fprintf(&ptx, "wgmma.mma_async.sync.aligned.m64n%dk%d.%s.%[4]v.%[4]v %s, %s, $%d, %s;\n",
				g.Cols, 32/g.Factor.Size(), sumName(g.Factor), g.Factor,
				vector(block*perBlock, perBlock), first, add(ir.I64, 1), g.switches(step))
		}
	}
	fmt.Fprintf(&ptx, "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned %d;", g.Left)
	row.PTX = ptx.String()
	return row
}

// AwaitGroupProducts waits for all products of the warpgroup.
var AwaitGroupProducts = action(ir.Cooperate, "sm_90a", "wgmma.wait_group.sync.aligned 0;")

// Pin gives n values as they are, in their own registers. libNVVM keeps it, and so their uses, after any wait before
// it.
func Pin(t ir.Type, n int) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     "pin",
		Operands: slices.Repeat([]ir.Operand{{Type: t, ReadWrite: true}}, n),
		Results:  slices.Repeat([]ir.Type{t}, n),
		Effect:   ir.Writes,
		PTX:      "// pinned",
	}
}

// switches returns the last operands of a product: whether it adds, the signs of the factors, and their orders.
func (g GroupProduct) switches(step int) string {
	flags := []bool{step > 0 || !g.FromZero}
	if g.Factor.Sum().IsFloat() {
		flags = append(flags, true, true)
	}
	if g.Factor.Size() == 2 { // no other size can lie across
		if !g.FirstInWords {
			flags = append(flags, g.Across[0])
		}
		flags = append(flags, g.Across[1])
	}
	digits := make([]string, len(flags))
	for i, flag := range flags {
		digits[i] = "0"
		if flag {
			digits[i] = "1"
		}
	}
	return strings.Join(digits, ", ")
}
