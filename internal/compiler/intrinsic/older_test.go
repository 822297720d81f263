package intrinsic_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// A new GPU never runs the forms for older ones. So each function below is given such a form as its row, and its Go
// body says what that must compute.

type (
	half  = gpu.Float16x2
	brain = gpu.BFloat16x2
)

func olderMin(x, y float32) float32        { return min(x, y) }
func olderMax(x, y float32) float32        { return max(x, y) }
func olderRound(x float32) gpu.BFloat16    { return gpu.NewBFloat16(x) }
func olderOneAdd(x, y gpu.BFloat16) uint16 { return x.Add(y).Bits() }
func olderHalfMin(x, y half) half          { return x.Min(y) }
func olderBrainMax(x, y brain) brain       { return x.Max(y) }
func olderSub(x, y brain) brain            { return x.Sub(y) }
func olderMul(x, y brain) brain            { return x.Mul(y) }
func olderFMA(x, y, z brain) brain         { return x.FMA(y, z) }

// olderRows returns those rows, for the functions of the package with that path. It must not use the table's index,
// which is made only once.
func olderRows(here string) []*ir.Intrinsic {
	functions := map[string]string{
		"min.f32": "olderMin", "max.f32": "olderMax", "NewBFloat16": "olderRound", "BFloat16.Add": "olderOneAdd",
		"Float16x2.Min": "olderHalfMin", "BFloat16x2.Max": "olderBrainMax",
		"BFloat16x2.Sub": "olderSub", "BFloat16x2.Mul": "olderMul", "BFloat16x2.FMA": "olderFMA",
	}
	var rows []*ir.Intrinsic
	for _, row := range intrinsic.All() {
		if row.Older != nil && functions[row.Name] != "" {
			older := *row.Older
			older.Go = []string{here + functions[row.Name]}
			rows = append(rows, &older)
		}
	}
	return rows
}

type olderResults struct {
	Rounded gpu.BFloat16
	Sum     uint16
	Half    half
	Brain   [4]brain
}

func useOlderForms(t gpu.Thread, out []olderResults) {
	edges := [16]uint16{
		0, 0x8000, 1, 0x8001, 0x7C00, 0xFC00, 0x7F7F, 0xFF7F, 0x7F80, 0xFF80, 0x3F80, 0xBF80, 0x3FC0, 0x3F83,
		0x80, 0x7FFF,
	}
	i := t.Global().X
	var halves [3]half
	var brains [3]brain
	for k := range 3 {
		edge, other := edges[i>>(4*k)&15], uint16(uint64(3*i+k)*uint64(i)*0x9E3779B97F4A7C15>>48)
		halves[k] = gpu.NewFloat16x2(gpu.Float16FromBits(edge), gpu.Float16FromBits(other))
		brains[k] = gpu.NewBFloat16x2(gpu.BFloat16FromBits(other), gpu.BFloat16FromBits(edge))
	}
	x, y, z := brains[0], brains[1], brains[2]
	first, second := x.Split()
	out[i] = olderResults{
		Rounded: olderRound(math.Float32frombits(uint32(first.Bits())<<16 | uint32(second.Bits()))),
		Sum:     olderOneAdd(first, second),
		Half:    olderHalfMin(halves[0], halves[1]),
		Brain:   [4]brain{olderBrainMax(x, y), olderSub(x, y), olderMul(x, y), olderFMA(x, y, z)},
	}
}

func olderExtremes(x, y float32) [2]float32 { return [2]float32{olderMin(x, y), olderMax(x, y)} }

func TestOlderFormsGiveTheSame(t *testing.T) {
	const n = 16 * 16 * 16
	Run(t, Case{
		Name: "16 bits", Kernel: useOlderForms, Grid: weft.Over(n), Args: []any{make([]olderResults, n)},
		Cooperates: true,
	})
	Binary(t, "float32", olderExtremes, Floats[float32](), Floats[float32]())

	newer := []string{"!.NaN", "!bf16"}
	WantText(t, PTX(t, useOlderForms), append(newer, "fma.rz.f32")...)
	WantText(t, PTX(t, olderExtremes), append(newer, "setp.nan")...)
}

func useNewForms(_ gpu.Thread, x []float32, h []half, b []brain) {
	one := gpu.NewBFloat16(min(x[0], x[1]))
	h[0] = h[0].Max(h[1])
	b[0] = b[0].Add(b[1]).FMA(b[2], gpu.NewBFloat16x2(one.Mul(one), one.Min(one.Neg())))
}

func TestOldGPUGetsOlderForms(t *testing.T) {
	WantText(t, Instructions(t, useNewForms, weft.Arch("sm_75")), "FFMA.RZ", "!BF16")
	WantText(t, Instructions(t, useNewForms, weft.Arch("sm_80")), "HFMA2.BF16", "!FFMA")
}
