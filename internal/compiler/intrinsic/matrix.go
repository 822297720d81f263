package intrinsic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

var matrixRows = []*ir.Intrinsic{
	GatherWarp,
	matrixProduct("mmaFloat16", "MulAdd", "sm_80", "m16n8k16.row.col.f32.f16.f16.f32", ir.F32),
	matrixProduct("mmaBFloat16", "MulAdd", "sm_80", "m16n8k16.row.col.f32.bf16.bf16.f32", ir.F32),
	matrixProduct("mmaE4M3", "MulAdd of Float8E4M3", "sm_89", "m16n8k32.row.col.f32.e4m3.e4m3.f32", ir.F32),
	matrixProduct("mmaE5M2", "MulAdd of Float8E5M2", "sm_89", "m16n8k32.row.col.f32.e5m2.e5m2.f32", ir.F32),
	matrixProduct("mmaTF32", "MulAddTF32", "sm_80", "m16n8k8.row.col.f32.tf32.tf32.f32", ir.F32),
	matrixProduct("mmaInt8", "MulAddInt8", "sm_80", "m16n8k32.row.col.s32.s8.s8.s32", ir.I32),
	float64Product,
	loadSquares("loadSquares4", 4, ""), loadSquares("loadTransposed4", 4, ".trans"),
	loadSquares("loadSquares2", 2, ""), loadSquares("loadTransposed2", 2, ".trans"),
}

// GatherWarp waits for the lanes that have not ended, and gives the mask of those that then run together.
var GatherWarp = &ir.Intrinsic{
	Name:    "gather-warp",
	Go:      []string{gpu + "gatherWarp"},
	Results: []ir.Type{ir.I32},
	Effect:  ir.Cooperate,
	PTX:     "bar.warp.sync 0xffffffff; activemask.b32 $0;",
}

// IsMatrixProduct reports whether row is one of mma.sync.
func IsMatrixProduct(row *ir.Intrinsic) bool {
	return slices.Contains(matrixRows, row) && strings.HasPrefix(row.PTX, "mma.")
}

// matrixProduct makes a row that takes four words of the left factor, two of the right one, and four sums.
func matrixProduct(goName, forUser, arch, form string, sum ir.Type) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     shownAs + forUser,
		Go:       []string{gpu + goName},
		Operands: append(slices.Repeat(ir.OperandsOf(ir.I32), 6), slices.Repeat(ir.OperandsOf(sum), 4)...),
		Results:  slices.Repeat([]ir.Type{sum}, 4),
		Effect:   ir.Cooperate,
		Arch:     arch,
		PTX:      "mma.sync.aligned." + form + " {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};",
	}
}

// float64Product takes 8 rows at a time before sm_90.
var float64Product = since("sm_90",
	"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {$0, $1, $2, $3}, {$4, $5}, {$6}, {$7, $8, $9, $10};",
	&ir.Intrinsic{
		Name:     shownAs + "MulAddFloat64",
		Go:       []string{gpu + "mmaFloat64"},
		Operands: slices.Repeat(ir.OperandsOf(ir.F64), 7),
		Results:  slices.Repeat([]ir.Type{ir.F64}, 4),
		Effect:   ir.Cooperate,
		Arch:     "sm_80",
		PTX: "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$0, $1}, {$4}, {$6}, {$7, $8}; " +
			"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {$2, $3}, {$5}, {$6}, {$9, $10};",
	})

// loadSquares makes a row of ldmatrix, which every GPU has.
func loadSquares(goName string, count int, transpose string) *ir.Intrinsic {
	name := fmt.Sprintf("ldmatrix.sync.aligned.m8n8.x%d%s.shared.b16", count, transpose)
	results := strings.Join([]string{"$0", "$1", "$2", "$3"}[:count], ", ")
	return &ir.Intrinsic{
		Name:     name,
		Go:       []string{gpu + goName},
		Operands: []ir.Operand{{Type: ir.Ptr, Space: ir.SharedSpace, OnlyRead: true}},
		Results:  slices.Repeat([]ir.Type{ir.I32}, count),
		Effect:   ir.Cooperate,
		PTX:      fmt.Sprintf("%s {%s}, [$%d];", name, results, count),
	}
}
