package gpu_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft/gpu"
)

type half[T any] interface {
	Float32() float32
	Bits() uint16
	Add(T) T
	Mul(T) T
	FMA(T, T) T
}

func TestHalvesAreRoundedOnce(t *testing.T) {
	// In the first case of each, the product is a tie, and a float32 has too few digits to see the term that breaks it.
	t.Run("Float16", func(t *testing.T) { testRounding(t, gpu.Float16FromBits, [3]uint16{0x5E00, 0x3C03, 0x0001}) })
	t.Run("BFloat16", func(t *testing.T) { testRounding(t, gpu.BFloat16FromBits, [3]uint16{0x3FC0, 0x3F83, 0x0001}) })
}

func testRounding[T half[T]](t *testing.T, fromBits func(uint16) T, bits [3]uint16) {
	random := rand.New(rand.NewPCG(1, 2))
	// exact has digits enough for every result. An infinity stands for the power of two after the greatest number.
	exact := func(h T) *big.Float {
		x := float64(h.Float32())
		if math.IsInf(x, 0) {
			_, exponent := math.Frexp(float64(fromBits(h.Bits() - 1).Float32()))
			x = math.Copysign(math.Ldexp(1, exponent), x)
		}
		return big.NewFloat(x).SetPrec(1000)
	}
	isFinite := func(h T) bool { return h.Float32()-h.Float32() == 0 }
	wantNearest := func(name string, got T, want *big.Float) {
		distance := func(h T) *big.Float { return new(big.Float).Abs(new(big.Float).Sub(exact(h), want)) }
		if math.IsNaN(float64(got.Float32())) {
			t.Fatalf("%s of %#04x is NaN", name, bits)
		}
		for _, other := range []T{fromBits(got.Bits() - 1), fromBits(got.Bits() + 1)} {
			if math.IsNaN(float64(other.Float32())) {
				continue
			}
			if order := distance(other).Cmp(distance(got)); order < 0 || order == 0 && got.Bits()&1 == 1 {
				t.Fatalf("%s of %#04x is %#04x, but %#04x is the nearest", name, bits, got.Bits(), other.Bits())
			}
		}
	}

	for range 20000 {
		x, y, z := fromBits(bits[0]), fromBits(bits[1]), fromBits(bits[2])
		if isFinite(x) && isFinite(y) && isFinite(z) {
			product := new(big.Float).Mul(exact(x), exact(y))
			wantNearest("Add", x.Add(y), new(big.Float).Add(exact(x), exact(y)))
			wantNearest("Mul", x.Mul(y), product)
			wantNearest("FMA", x.FMA(y, z), new(big.Float).Add(product, exact(z)))
		}
		for i := range bits {
			bits[i] = uint16(random.Uint32()) &^ (1<<random.IntN(8) - 1) // few digits make ties
		}
	}
}
