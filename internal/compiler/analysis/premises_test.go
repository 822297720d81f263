package analysis_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// What a pass relies on for one launch must hold in every other that the guard lets pass. So this asks a few questions
// of a random function, with a sample. Then it runs the function on arguments near that, if the guard takes them.
func TestPremisesHoldWhereTheGuardDoes(t *testing.T) {
	tested, turnedAway := 0, 0
	for seed := range 4 * *graphs {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		f := randomGraph(random)
		sample := make([]int64, len(f.Params))
		f.Kernel = &ir.Kernel{}
		for i := range f.Params {
			sample[i] = anyOf(random, anyNumber(random), random.Int64N(20))
			f.Kernel.Params = append(f.Kernel.Params, abi.Param{Offset: 8 * int64(i)})
		}
		f.Kernel.Premises = guard.NewBuilder(sizesOf(sample))
		claims := premisesOf(f, random)
		g := f.Kernel.Premises.Guard()

		for round := range 16 {
			args := slices.Clone(sample)
			for range min(round, 2) {
				i := random.IntN(len(args))
				args[i] = anyOf(random, anyNumber(random), args[i]+1, args[i]-1, 2*args[i])
			}
			if _, holds := g.Test(sizesOf(args)); !holds {
				if round == 0 {
					t.Fatalf("seed %d: the guard turns its own sample away", seed)
				}
				turnedAway++
				continue
			}
			r := run{values: map[*ir.Value]int64{}, claims: claims}
			for i, param := range f.Params {
				r.values[param] = param.Type.Wrap(args[i])
			}
			if err := r.execute(f); err != nil {
				t.Fatalf("seed %d, sample %v, arguments %v: %v in\n%s", seed, sample, args, err, f)
			}
			tested += r.tested
		}
	}
	if tested < 100**graphs || turnedAway < *graphs {
		t.Errorf("the runs have come by only %d claims, and %d were turned away", tested, turnedAway)
	}
}

func sizesOf(args []int64) *guard.Sizes {
	frame, _ := binary.Append(nil, binary.NativeEndian, args)
	return &guard.Sizes{Frame: frame}
}

// premisesOf asks about a few values, as each answer makes the guard stricter. It finds the tightest bounds of each.
func premisesOf(f *ir.Func, random *rand.Rand) map[*ir.Value][]claim {
	claims := map[*ir.Value][]claim{}
	ranges := analysis.NewRanges(f, f.Kernel)
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		if !v.Op.IsIntCompare() || !v.Args[0].Type.IsInt() || random.IntN(3) > 0 {
			return
		}
		for result := range int64(2) {
			if ranges.Holds(v, result == 1) {
				claims[v] = append(claims[v], claim{v, result})
			}
		}
		x := anyOf(random, v.Args...)
		for n := int64(-128); n < 128; n++ {
			if ranges.Lies(x, analysis.Between(x.Type.MinInt(), n)) {
				claims[v] = append(claims[v], claim{f.NewValue(ir.OpSLe, ir.Bool, x, f.Const(x.Type, n)), 1})
				break
			}
		}
		for n := int64(127); n >= -128; n-- {
			if ranges.Lies(x, analysis.Between(n, x.Type.MaxInt())) {
				claims[v] = append(claims[v], claim{f.NewValue(ir.OpSLe, ir.Bool, f.Const(x.Type, n), x), 1})
				break
			}
		}
	})
	return claims
}
