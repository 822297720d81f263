package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Parting is the code between a branch and the block where its ways meet again. It has no loop.
type Parting struct {
	Blocks []*ir.Block // in reverse postorder
	Join   *ir.Block   // nil if they meet only at the end of the kernel
}

// partingAt finds where the ways from b's branch meet. It returns nil if they cannot be taken one thread at a time.
func (d *Divergence) partingAt(b *ir.Block) *Parting {
	var p Parting
	var ahead, ends []*ir.Block // where the ways have got to: onwards, or back to a loop's header or to the end (nil)
	follow := func(from *ir.Block) {
		if from.Exit == ir.Return && !slices.Contains(ends, nil) {
			ends = append(ends, nil)
		}
		for _, succ := range d.usualSuccs(from) {
			if list := listFor(d.rank[succ] > d.rank[from], &ahead, &ends); !slices.Contains(*list, succ) {
				*list = append(*list, succ)
			}
		}
		slices.SortFunc(ahead, func(x, y *ir.Block) int { return d.rank[x] - d.rank[y] })
	}

	follow(b)
	for len(ahead) > 0 && len(ahead)+len(ends) > 1 {
		next := ahead[0]
		ahead = ahead[1:]
		p.Blocks = append(p.Blocks, next)
		follow(next)
	}
	if len(ahead)+len(ends) != 1 {
		return nil
	}
	p.Join = slices.Concat(ahead, ends)[0]

	// One thread goes through all of it before the next starts, so a write anywhere comes before every way out.
	writesThenLeaves := slices.ContainsFunc(p.Blocks, hasEffect) && slices.ContainsFunc(p.Blocks, d.hasWayOut)
	if writesThenLeaves || slices.Contains(p.Blocks, p.Join) {
		return nil
	}
	return &p
}

func listFor(isFirst bool, first, second *[]*ir.Block) *[]*ir.Block {
	if isFirst {
		return first
	}
	return second
}

// markJoin marks the phis that tell the ways of a parting apart.
func (d *Divergence) markJoin(branch *ir.Block, p *Parting) {
	if p.Join == nil {
		return
	}
	for _, phi := range p.Join.Phis() {
		var only *ir.Value
		for edge, pred := range p.Join.Preds {
			if pred != branch && !slices.Contains(p.Blocks, pred) {
				continue
			}
			arg := phi.Args[edge]
			if only != nil && only != arg || slices.Contains(p.Blocks, arg.Block) {
				d.Varies[phi] = true
			}
			only = arg
		}
	}
}
