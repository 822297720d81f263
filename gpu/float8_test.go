package gpu_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/weft-gpu/weft/gpu"
)

type quarter interface {
	comparable
	Float32() float32
	Bits() uint8
	String() string
}

func TestFloat8(t *testing.T) {
	t.Run("E4M3", func(t *testing.T) {
		testFloat8(t, gpu.NewFloat8E4M3, gpu.Float8E4M3FromBits, 3, 0x1p-9, 448)
	})
	t.Run("E5M2", func(t *testing.T) {
		testFloat8(t, gpu.NewFloat8E5M2, gpu.Float8E5M2FromBits, 2, 0x1p-16, 57344)
	})

	for _, bits := range []uint8{0x7F, 0xFF} {
		if x := gpu.Float8E4M3FromBits(bits).Float32(); !math.IsNaN(float64(x)) {
			t.Errorf("the Float8E4M3 %#x is %v, want NaN", bits, x)
		}
	}
	for bits := range 256 {
		got, want := gpu.Float8E5M2FromBits(uint8(bits)).Float32(), gpu.Float16FromBits(uint16(bits<<8)).Float32()
		if got != want && !(math.IsNaN(float64(got)) && math.IsNaN(float64(want))) {
			t.Errorf("the Float8E5M2 %#x is %v, want %v", bits, got, want)
		}
	}
}

// testFloat8 counts up through the finite numbers, and tries the float32 numbers around each tie.
func testFloat8[T quarter](
	t *testing.T, round func(float32) T, fromBits func(uint8) T, digits int, step, last float32,
) {
	wantRounded := func(x float32, bits uint8) {
		t.Helper()
		if up, down := round(x).Bits(), round(-x).Bits(); up != bits || down != bits|0x80 {
			t.Errorf("±%v become %#x and %#x, want %#x with either sign", x, up, down, bits)
		}
	}
	var bits uint8
	for x := float32(0); ; x, bits = x+step, bits+1 {
		if up, down := fromBits(bits).Float32(), fromBits(bits|0x80).Float32(); up != x || down != -x {
			t.Errorf("%#x is %v and %v, want ±%v", bits, up, down, x)
		}
		shown, err := strconv.ParseFloat(fromBits(bits).String(), 32)
		if err != nil || round(float32(shown)) != round(x) {
			t.Errorf("%v is shown as %v", x, fromBits(bits))
		}
		wantRounded(x, bits)
		if x == last {
			break
		}
		if bits>>digits > 1 && bits%(1<<digits) == 0 {
			step *= 2
		}
		tie := x + step/2
		wantRounded(math.Nextafter32(tie, 0), bits)
		wantRounded(tie, bits+bits&1)
		wantRounded(math.Nextafter32(tie, last), bits+1)
	}

	for _, x := range []float32{last + step/2, last + step, math.MaxFloat32, float32(math.Inf(1))} {
		wantRounded(x, bits)
	}
	wantRounded(math.SmallestNonzeroFloat32, 0)
	wantRounded(0x1p-40, 0)
	if got := round(math.Float32frombits(0xFF800001)).Bits(); got != 0x7F {
		t.Errorf("a NaN becomes %#x, want 0x7f", got)
	}
}
