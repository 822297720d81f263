package intrinsic_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// These tests add intrinsics as the package's comment says, with one row and one Go function for each.

func TestMain(m *testing.M) {
	const here = "github.com/weft-gpu/weft/internal/compiler/intrinsic_test."
	intrinsic.Add(&ir.Intrinsic{
		Name:     "mad",
		Go:       []string{here + "addScaled"},
		Operands: []ir.Operand{{Type: ir.I32, ReadWrite: true}, {Type: ir.I32}, {Type: ir.I32, Immediate: true}},
		Results:  []ir.Type{ir.I32},
		PTX:      "mad.lo.s32 $0, $2, $3, $0;",
		Host:     func(args []int64) int64 { return ir.I32.Wrap(args[0] + args[1]*args[2]) },
		StandIn:  &ir.StandIn{Code: "%product = mul i32 %1, %2\n%r = add i32 %0, %product"},
	}, &ir.Intrinsic{
		Name: "cp.async",
		Go:   []string{here + "copyAsync"},
		Operands: []ir.Operand{
			{Type: ir.Ptr, Space: ir.SharedSpace},
			{Type: ir.Ptr, Space: ir.GlobalSpace},
			{Type: ir.I32, Immediate: true},
		},
		Effect: ir.Cooperate,
		Arch:   "sm_80",
		PTX:    "cp.async.ca.shared.global [$0], [$1], $2; cp.async.wait_all;",
	}, &ir.Intrinsic{
		Name:     "mma.sync",
		Go:       []string{here + "warpProduct"},
		Operands: append(slices.Repeat(ir.OperandsOf(ir.I32), 6), accumulators(4)...),
		Results:  slices.Repeat([]ir.Type{ir.F32}, 4),
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX: "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 " +
			"{$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$0, $1, $2, $3};",
	}, &ir.Intrinsic{
		Name:     "wgmma",
		Go:       []string{here + "groupProduct"},
		Operands: append(accumulators(64), ir.OperandsOf(ir.I64, ir.I64)...),
		Results:  slices.Repeat([]ir.Type{ir.F32}, 64),
		Effect:   ir.Cooperate,
		Arch:     "sm_90a",
		PTX: "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 " +
			firstResults(64) + ", $128, $129, 1, 1, 1, 0, 0; " +
			"wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
	}, &ir.Intrinsic{
		Name:     "last",
		Go:       []string{here + "lastOf"},
		Operands: slices.Concat(ir.OperandsOf(ir.I16), slices.Repeat(ir.OperandsOf(ir.I32), 40)),
		Results:  []ir.Type{ir.I32},
		PTX:      "mov.b32 $0, $41;",
		StandIn:  &ir.StandIn{Code: "%r = or i32 %40, 0"},
	})
	intrinsic.Add(olderRows(here)...)
	os.Exit(m.Run())
}

func accumulators(n int) []ir.Operand {
	return slices.Repeat([]ir.Operand{{Type: ir.F32, ReadWrite: true}}, n)
}

// firstResults returns the vector "{$0, $1, ...}".
func firstResults(n int) string {
	return "{" + strings.Join(Fill(n, func(i int) string { return fmt.Sprint("$", i) }), ", ") + "}"
}

// large has too many scalars to be held in registers.
type large struct {
	tag  int16
	rows [2][20]int32
}

func addScaled(sum, x int32, scale int) int32 { return sum + x*int32(scale) }
func lastOf(x large) int32                    { return x.rows[1][19] }

func copyAsync(to, from *[4]float32, bytes int) { *to = *from }

func warpProduct(t gpu.Thread, a [4]uint32, b [2]uint32, sum [4]float32) [4]float32 { panic("not run") }

func groupProduct(t gpu.Thread, sum [64]float32, a, b uint64) [64]float32 { panic("not run") }

var initial = addScaled(1, 2, 3)

func accumulate(t gpu.Thread, x []int32) {
	before := x[0]
	x[1] = addScaled(before, x[1], -10)
	x[2] = before // which the instruction must not have overwritten
	x[3] = initial
}

func TestOneRowServesEveryStage(t *testing.T) {
	Run(t, Case{
		Name:   "in place",
		Kernel: accumulate,
		Args:   []any{[]int32{5, 2, 0, 0}},
		Want:   []any{[]int32{5, -15, 5, 7}},
	}, Case{
		Name:    "in place, as written",
		Kernel:  accumulate,
		Options: []weft.Option{weft.Debug(true)},
		Args:    []any{[]int32{5, 2, 0, 0}},
		Want:    []any{[]int32{5, -15, 5, 7}},
	}, Case{
		Name:   "a large operand",
		Kernel: func(t gpu.Thread, x *large, last *int32) { *last = lastOf(*x) },
		Args:   []any{&large{tag: -1, rows: [2][20]int32{{19: 1}, {18: 2, 19: 3}}}, new(int32)},
		Want:   []any{new(int32(3))},
	})
	WantText(t, Must(Code(t, accumulate).LLVM())(t), `"mad.lo.s32 $0, $2, $3, $0;", "=&r,0,r,n"`, "i32 -10)")
	WantText(t, PTX(t, accumulate), "mad.lo.s32", ", -10, ")
}

func stage(t gpu.Thread, x *[4]float32) {
	tile := gpu.Shared[[4]float32](t)
	copyAsync(tile, x, 16) // want `intrinsic_test.copyAsync needs sm_80 or later, and the code is compiled for sm_75`
	x[0] = tile[3]
}

func multiplyInWarp(t gpu.Thread, a [][4]uint32, b [2]uint32, out *[4]float32) {
	var sum [4]float32
	for _, part := range a {
		sum = warpProduct(t, part, b, sum) // want `warpProduct needs sm_80 or later`
	}
	*out = sum
}

func multiplyInGroup(t gpu.Thread, a []uint64, b uint64, out *[64]float32) {
	var sum [64]float32
	for _, part := range a {
		sum = groupProduct(t, sum, part, b) // want `groupProduct needs sm_90a, and`
	}
	*out = sum
}

func TestTensorCoreInstructions(t *testing.T) {
	llvm := Must(Code(t, stage).LLVM())(t)
	WantText(t, llvm, `"l,l,n,~{memory}"(i8 addrspace(3)* %`, ", i8 addrspace(1)* %")
	WantText(t, PTX(t, stage, weft.Arch("sm_80")), "cp.async.ca.shared.global [", "], 16;")
	WantText(t, Instructions(t, stage, weft.Arch("sm_80")), "LDGSTS")
	WantText(t, Instructions(t, multiplyInWarp, weft.Arch("sm_80")), "HMMA.16816.F32.BF16")
	WantText(t, Instructions(t, multiplyInGroup, weft.Arch("sm_90a")), "HGMMA.64x128x16.F32.BF16")

	// The accumulator stays in registers from one round of the loop to the next.
	Same(t, Must(Code(t, multiplyInGroup, weft.Arch("sm_90a")).Resources())(t).LocalBytes, 0)
}

func scaleByVariable(t gpu.Thread, x []int32) {
	x[0] = addScaled(x[0], x[1], len(x)) // want `operand 3 of intrinsic_test.addScaled .* must be a constant`
}

func TestRefusals(t *testing.T) {
	compile := func(fn any) error {
		_, err := Must(weft.Inspect(fn, weft.Arch("sm_75")))(t).LLVM()
		return err
	}
	Refused(t, compile, stage, multiplyInWarp, multiplyInGroup, scaleByVariable)
}

// A launch reaches the check by another way than an inspection does.
func TestLaunchIsRefused(t *testing.T) {
	err := Host(t).Launch(weft.JIT(multiplyInGroup), One, []uint64{0}, uint64(0), new([64]float32))
	WantError(t, err, "newrow_test.go:", "needs sm_90a, and the code is compiled for sm_90")
}
