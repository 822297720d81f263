package algo

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

var hopper = weft.Properties{Arch: "sm_90", Multiprocessors: 132, MaxShared: 227 << 10}

func halves(m, n, k int) productSize {
	return productSize{batches: 1, m: m, n: n, k: k, factorBytes: 2, sumBytes: 4, resultBytes: 2}
}

func TestPlansSuitTheirShapes(t *testing.T) {
	kerneltest.Same(t, choosePlan(halves(4096, 4096, 4096), hopper), productPlan{tiles128x256x128{}, 1, 64})
	kerneltest.Same(t, choosePlan(halves(1, 8192, 8192), hopper), productPlan{tiles16x64x512{}, 1, 32})
	if deep := choosePlan(halves(128, 128, 1<<17), hopper); deep.parts < 8 {
		t.Errorf("a deep product leaves most of the GPU idle: %+v", deep)
	}
	turing := weft.Properties{Arch: "sm_75", Multiprocessors: 40, MaxShared: 64 << 10}
	if plan := choosePlan(halves(4096, 4096, 4096), turing); plan.tiling.sizes().cols > 128 {
		t.Errorf("sums that only warpgroups can hold: %+v", plan)
	}
}

func TestPlansCoverTheDepthWithNoEmptyPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	length := func() int { return 1 + random.IntN(1<<random.IntN(18)) }
	for range 2000 {
		s := halves(length(), length(), length())
		plan := choosePlan(s, hopper)
		each := plan.steps * plan.tiling.sizes().inElements(4, 2).depth
		if plan.parts*each < s.k || (plan.parts-1)*each >= s.k {
			t.Fatalf("%+v gets %+v", s, plan)
		}
	}
}

// Only large products get the larger tilings, so this leaves no other choice.
func TestEachTiling(t *testing.T) {
	const m, n, k = 130, 264, 72
	number := func(i int) gpu.BFloat16 { return gpu.NewBFloat16(float32(i*i%7 - 3)) }
	a, b := gpu.NewView2(kerneltest.Fill(m*k, number), m, k), gpu.NewView2(kerneltest.Fill(k*n, number), k, n)
	want := kerneltest.Fill(m*n, func(i int) (sum float32) {
		for p := range k {
			sum += a.At(i/n, p).Float32() * b.At(p, i%n).Float32()
		}
		return sum
	})
	test := func(t *testing.T, dev *weft.Device) {
		dst := kerneltest.Must(weft.Alloc[float32](dev, m*n))(t)
		kerneltest.OK(t, MatMul(weft.View2(dst, m, n), a, b))
		kerneltest.Same(t, kerneltest.Must(dst.Download())(t), want)
	}

	all := choices
	defer func() { choices = all }()
	for _, c := range all {
		choices = []choice{{c.tiling, 1, 1}}
		t.Run(fmt.Sprintf("%T", c.tiling), func(t *testing.T) {
			kerneltest.OnDevices(t, test)
			t.Run("emulated", func(t *testing.T) { test(t, kerneltest.Emulated("sm_90")) })
		})
	}
}

// "weft gen" compiles every tiling for every GPU, also where no plan would take it.
func TestEachTilingAssembles(t *testing.T) {
	kerneltest.Slow(t)
	kerneltest.NeedToolkit(t)
	assembleTiling[tiles128x256x128](t)
	assembleTiling[tiles128x192x128](t)
	assembleTiling[tiles128x160x128](t)
	assembleTiling[tiles128x128x256](t)
	assembleTiling[tiles128x64x256](t)
	assembleTiling[tiles64x64x256](t)
	assembleTiling[tiles64x64x128](t, weft.MinBlocks(3))
	assembleTiling[tiles16x64x512](t)
}

func assembleTiling[Z tiling](t *testing.T, options ...weft.Option) {
	assembleProduct[Z, exact, float32, gpu.BFloat16](t, options)
	assembleProduct[Z, exact, float32, gpu.Float8E4M3](t, options)
	assembleProduct[Z, exact, int32, int8](t, options)
	assembleProduct[Z, exact, float32, float32](t, options)
	assembleProduct[Z, rough, float32, float32](t, options)
	assembleProduct[Z, exact, float64, float64](t, options)
}

func assembleProduct[Z tiling, P precision, S tile.Sum, T tile.Factor](t *testing.T, options []weft.Option) {
	for _, arch := range []string{"sm_75", "sm_80", "sm_90", "sm_100", "sm_120"} {
		t.Run(fmt.Sprintf("%T/%T/%T/%s", *new(Z), *new(T), *new(P), arch), func(t *testing.T) {
			t.Parallel()
			code := kerneltest.Must(weft.Inspect(bareProduct[Z, P, S, T], append(options, weft.Arch(arch))...))(t)
			t.Logf("%+v", kerneltest.Must(code.Resources())(t))
		})
	}
}

func bareProduct[Z tiling, P precision, S tile.Sum, T tile.Factor](
	block tile.Block, dst gpu.View3[S], a, b gpu.View3[T], parts, steps int,
) {
	productKernel[Z, P, S, T, S](block, nil, *new(Z), *new(P), dst, a, b, parts, steps)
}
