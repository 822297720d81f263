package device_test

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type halfOrPair[T any] interface {
	Add(T) T
	Sub(T) T
	Mul(T) T
	FMA(T, T) T
	Min(T) T
	Max(T) T
	Abs() T
	Neg() T
}

// halfArithmetic ends with the shapes that the assembler makes one instruction of.
func halfArithmetic[T halfOrPair[T]](t gpu.Thread, in [][3]T, out [][10]T) {
	i := t.Global().X
	x, y, z := in[i][0], in[i][1], in[i][2]
	var zero T
	out[i] = [10]T{
		x.Add(y), x.Sub(y), x.Mul(y), x.FMA(y, z), x.Min(y), x.Max(y), x.Abs(), x.Neg(),
		x.Mul(z).Add(y), z.FMA(x, y).Max(zero),
	}
}

// halfEdges holds the zeros, the least and the greatest numbers, the infinities and the ones of both types, and a NaN.
var halfEdges = [16]uint16{
	0, 0x8000, 1, 0x8001, 0x7BFF, 0x7C00, 0xFC00, 0x3C00, 0x7F7F, 0x7F80, 0xFF80, 0x3F80, 0xBF80, 0x3FC0, 0x3F83, 0x7FFF,
}

// halfOperand gives all triples of edges first, and then scattered numbers.
func halfOperand(i, which int) uint16 {
	if i < 16*16*16 {
		return halfEdges[i>>(4*which)%16]
	}
	return uint16(uint64(3*i+which) * uint64(i) * 0x9E3779B97F4A7C15 >> 48)
}

func halfCase[T any](name string, kernel func(gpu.Thread, [][3]T, [][10]T), operand func(i, which int) T) Case {
	const n = 1 << 13
	in := Fill(n, func(i int) [3]T { return [3]T{operand(i, 0), operand(i, 1), operand(i, 2)} })
	return Case{Name: name, Kernel: kernel, Grid: weft.Over(n), Args: []any{in, make([][10]T, n)}, Cooperates: true}
}

func TestHalfArithmetic(t *testing.T) {
	half := func(i, which int) gpu.Float16 { return gpu.Float16FromBits(halfOperand(i, which)) }
	brain := func(i, which int) gpu.BFloat16 { return gpu.BFloat16FromBits(halfOperand(i, which)) }
	Run(t,
		halfCase("Float16", halfArithmetic[gpu.Float16], half),
		halfCase("BFloat16", halfArithmetic[gpu.BFloat16], brain),
		halfCase("Float16x2", halfArithmetic[gpu.Float16x2], func(i, which int) gpu.Float16x2 {
			return gpu.NewFloat16x2(half(i, which), half(i+4096, which))
		}),
		halfCase("BFloat16x2", halfArithmetic[gpu.BFloat16x2], func(i, which int) gpu.BFloat16x2 {
			return gpu.NewBFloat16x2(brain(i+4096, which), brain(i, which))
		}))
}

func scalePairs(t gpu.Thread, a gpu.Float16, x []gpu.Float16, y []gpu.BFloat16) {
	p, q := &gpu.AsFloat16x2(x)[t.Lane()], &gpu.AsBFloat16x2(y)[t.Lane()]
	*p = p.FMA(gpu.NewFloat16x2(a, a.Neg()), *p)
	*q = q.Mul(*q)
}

var fromInitialisation = gpu.NewBFloat16(1.5).Mul(gpu.NewBFloat16(-3)).Add(gpu.NewBFloat16(1)).Sub(gpu.NewBFloat16(2))

func compareHalves(_ gpu.Thread, p gpu.Float16x2, q gpu.BFloat16x2, out *[5]bool) {
	a, b := p.Split()
	c, d := q.Split()
	*out = [5]bool{a.LessEqual(b), b.LessEqual(a), c.LessEqual(d), d.LessEqual(d), c.Equal(fromInitialisation)}
}

func TestHalfPairs(t *testing.T) {
	h, b := gpu.NewFloat16, gpu.NewBFloat16
	Run(t, Case{
		Name: "slices", Kernel: scalePairs, Cooperates: true,
		Args: []any{h(3), []gpu.Float16{h(1), h(2), h(5)}, []gpu.BFloat16{b(3), b(-4)}},
		Want: []any{[]gpu.Float16{h(4), h(-4), h(5)}, []gpu.BFloat16{b(9), b(16)}},
	}, Case{
		Name: "comparisons", Kernel: compareHalves, Cooperates: true,
		Args: []any{gpu.NewFloat16x2(h(1), h(2)), gpu.NewBFloat16x2(b(-5.5), gpu.BFloat16FromBits(0x7FFF)), new([5]bool)},
		Want: []any{&[5]bool{true, false, false, false, true}},
	})
	WantText(t, Instructions(t, scalePairs, weft.Arch("sm_90")), "HFMA2", "HMUL2.BF16", "!G.E.U16", "!FMUL")
}
