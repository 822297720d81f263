package ir_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// A block dominates another exactly if that cannot be reached without it.
func TestDominatorsOfRandomGraphs(t *testing.T) {
	for seed := range uint64(500) {
		f := randomFlow(rand.New(rand.NewPCG(seed, 0)))
		dom := f.Dominators()
		for _, a := range f.Blocks {
			reached := map[*ir.Block]bool{}
			reachAround(a, f.Blocks[0], reached)
			for _, b := range f.Blocks {
				if dom.Dominates(a, b) == reached[b] {
					t.Fatalf("seed %d: b%d dominates b%d is %v in\n%s", seed, a.ID, b.ID, reached[b], f)
				}
			}
		}
	}
}

func randomFlow(random *rand.Rand) *ir.Func {
	f := ir.NewFunc("random", &ir.Origin{}, []ir.Type{ir.Bool}, nil)
	for range 2 + random.IntN(20) {
		f.NewBlock()
	}
	targets := f.Blocks[1:]
	for i, b := range f.Blocks {
		near := targets[min(i+random.IntN(2), len(targets)-1)]
		far := targets[random.IntN(len(targets))]
		if near == far || random.IntN(3) == 0 {
			ir.At(b, nil).Jump(near)
		} else {
			ir.At(b, nil).Branch(f.Params[0], near, far)
		}
	}
	return f
}

func reachAround(avoided, b *ir.Block, reached map[*ir.Block]bool) {
	if b == avoided || reached[b] {
		return
	}
	reached[b] = true
	for _, next := range b.Succs {
		reachAround(avoided, next, reached)
	}
}

// Each phi's argument is the ID of its predecessor, and must stay so when others are pruned.
func TestPruneKeepsPhisAndEdgesInStep(t *testing.T) {
	for seed := range uint64(500) {
		f := randomFlow(rand.New(rand.NewPCG(seed, 0)))
		for _, b := range f.Blocks[1:] {
			phi := b.NewPhi(ir.I64, nil)
			for _, pred := range b.Preds {
				phi.Args = append(phi.Args, f.Const(ir.I64, int64(pred.ID)))
			}
		}

		f.Prune()
		for _, b := range f.Blocks[1:] {
			for i, pred := range b.Preds {
				isRight := b.PredIndex(pred) == i && b.PhiArgs(pred)[0].Is(int64(pred.ID))
				if !isRight || !slices.Contains(f.Blocks, pred) || len(b.Phis()[0].Args) != len(b.Preds) {
					t.Fatalf("seed %d: the edge from b%d to b%d is wrong in\n%s", seed, pred.ID, b.ID, f)
				}
			}
		}
	}
}
