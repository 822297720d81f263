package tiles

import (
	"fmt"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// room says where the parts of a block's shared memory start. The rings have their own places.
type room struct {
	scratch, staging int
	bytes            int // of all
}

const (
	maxStages = 8

	// Each block takes this much of a multiprocessor's shared memory besides its own.
	reservedShared = 1 << 10
)

// sharedLimits returns the bytes of shared memory that a block should fill at most, and those that it can have. Code
// for one architecture may also run on later ones of its family, which have less.
func (t *Target) sharedLimits() (wanted, most int) {
	const small, large = 99 << 10, 227 << 10
	switch {
	case !t.has("sm_80"):
		return 64 << 10, 64 << 10
	case t.has("sm_90") && !t.has("sm_120") && !t.Portable:
		return large, large
	case t.has("sm_90") && !t.has("sm_120"):
		return small, large
	case !t.has("sm_86"):
		return small, 163 << 10
	}
	return small, small
}

// divideRoom gives the rings as many stages as fit beside that much scratch memory.
func (p *plan) divideRoom(scratchBytes int) (room, *ir.Refusal) {
	wanted, most := p.sharedLimits()
	wanted = (wanted+reservedShared)/max(p.MinBlocks, 1) - reservedShared

	stages := maxStages
	for stages > 1 && p.roomFor(scratchBytes, stages, 1).bytes > wanted {
		stages--
	}
	if stages == 1 && len(p.boxed) > 0 { // a second stage is worth more
		clear(p.boxed)
		return p.divideRoom(scratchBytes)
	}

	// With a second stage for what is loaded outside the loops, the fetchers can go on to the next block's loads.
	r := p.roomFor(scratchBytes, stages, 2)
	if r.bytes > wanted {
		r = p.roomFor(scratchBytes, stages, 1)
	}
	if r.bytes > most {
		return r, &ir.Refusal{
			Reason: fmt.Sprintf("the tiles take %d bytes of shared memory, and %s has %d", r.bytes, p.Arch, most),
			Advice: "use smaller tiles, or fewer at a time",
		}
	}
	return r, nil
}

// roomFor lays out shared memory, if the inner rings and the others have that many stages.
func (p *plan) roomFor(scratchBytes, innerStages, outerStages int) (r room) {
	take := func(bytes, align int) int {
		start := roundUp(r.bytes, align)
		r.bytes = start + bytes
		return start
	}
	for _, each := range p.rings {
		each.stages = outerStages
		if each.isInner {
			each.stages = innerStages
		}
		each.start = take(each.stages*each.stageBytes, sharedAlign)
	}
	r.staging = take(p.stagingBytes(), sharedAlign)
	r.scratch = take(scratchBytes, sharedAlign)
	for _, each := range p.rings {
		each.barriers = take(each.stages*2*barrierBytes, barrierBytes)
	}
	return r
}

// fetchersCopy reports whether the fetchers copy anything themselves.
func (p *plan) fetchersCopy() bool {
	return slices.ContainsFunc(p.rings, func(r *ring) bool { return !r.byEngine })
}
