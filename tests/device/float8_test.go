package device_test

import (
	"math"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type float8Results struct {
	Narrow [3][2]uint8
	Wide   [2]uint32
}

var initialFloat8 = gpu.NewFloat8E4M3(-1000).Float32() + gpu.NewFloat8E5M2(9).Float32()

// convertFloat8 tries every sign, exponent and first four digits, which covers every tie, and their neighbours.
func convertFloat8(t gpu.Thread, out []float8Results, initial *float32) {
	i := t.Global().X
	for k := range 3 {
		x := math.Float32frombits(uint32(i<<19 + k - 1))
		out[i].Narrow[k] = [2]uint8{gpu.NewFloat8E4M3(x).Bits(), gpu.NewFloat8E5M2(x).Bits()}
	}
	out[i].Wide = [2]uint32{
		math.Float32bits(gpu.Float8E4M3FromBits(uint8(i)).Float32()),
		math.Float32bits(gpu.Float8E5M2FromBits(uint8(i)).Float32()),
	}
	if i == 0 {
		*initial = initialFloat8
	}
}

// Under lli, this runs the code for GPUs before sm_89.
func TestFloat8(t *testing.T) {
	t.Parallel()
	const n = 1 << 13
	Run(t, Case{
		Name: "conversions", Kernel: convertFloat8, Grid: weft.Over(n),
		Args: []any{make([]float8Results, n), new(float32)}, Want: []any{new(float32(-440))},
	})
	wantInstructions(t, convertFloat8, "sm_89", "E4M3", "E5M2")
	wantInstructions(t, convertFloat8, "sm_80", "!E4M3", "!E5M2")
}
