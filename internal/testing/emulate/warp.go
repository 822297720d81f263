package emulate

import "math/bits"

const (
	warpSize = 32
	allLanes = 1<<warpSize - 1
)

// warp is up to 32 threads. Its sets have a bit for each lane.
type warp struct {
	number  int
	lanes   []thread
	live    uint32 // they have not ended
	ready   uint32 // they can run
	paused  uint32 // they can run in the next turn
	waiting uint32 // they are at a meeting that others have yet to reach
}

func (w *warp) first(lanes uint32) *thread { return &w.lanes[bits.TrailingZeros32(lanes)] }

// meeting is an instruction at which lanes wait for each other.
type meeting struct {
	// opcode, if set, lets lanes meet at different copies of the instruction.
	opcode string
	// whole says that it needs all 32 lanes. Otherwise those that have ended do not count.
	whole bool

	// When all have come, each is called for every lane, and once for one of them. Either may be nil.
	each func(t *thread, lanes uint32)
	once func(t *thread)
	// voted, for a barrier, is told how many of how many threads have offered something other than 0.
	voted func(t *thread, votes, voters int)
}

// wholeWarp returns a step that all lanes must reach, and that then calls do for one of them.
func wholeWarp(do func(t *thread)) step {
	m := &meeting{whole: true, once: do}
	return func(t *thread) { t.meet(m, allLanes) }
}

func (t *thread) meet(m *meeting, mask uint32) {
	if mask&t.bit() == 0 {
		t.failf("the mask %#x lacks the thread's own lane", mask)
	}
	t.meeting, t.mask = m, mask
	t.stop()
	t.warp.waiting |= t.bit()
	t.warp.tryMeeting(t)
}

// tryMeeting holds the meeting at which t waits, if all its lanes are there.
func (w *warp) tryMeeting(t *thread) {
	m, lanes := t.meeting, t.mask&w.live
	if m.whole && lanes != allLanes {
		t.failf("it needs the whole warp, and the lanes %#x never reach it", ^lanes)
	}
	if w.waiting&lanes != lanes {
		return
	}
	for rest := lanes; rest != 0; rest &= rest - 1 {
		other := w.first(rest)
		isSame := other.meeting == m || m.opcode != "" && other.meeting.opcode == m.opcode
		if !isSame || other.mask != t.mask {
			return
		}
	}

	w.waiting &^= lanes
	w.ready |= lanes
	for rest := lanes; rest != 0 && m.each != nil; rest &= rest - 1 {
		other := w.first(rest)
		other.meeting.each(other, lanes)
	}
	if m.once != nil {
		m.once(t)
	}
}

// uniform returns what a register holds, which must be the same in all lanes.
func (t *thread) uniform(r register) uint64 {
	for i := range t.warp.lanes {
		if other := &t.warp.lanes[i]; other.r[r] != t.r[r] {
			t.failf("an operand is %#x here, and %#x in lane %d", t.r[r], other.r[r], i)
		}
	}
	return t.r[r]
}

// offerCompanions notes which of the lanes that meet are at the thread's own copy of the instruction.
func offerCompanions(t *thread, lanes uint32) {
	t.offer = 0
	for rest := lanes; rest != 0; rest &= rest - 1 {
		if other := t.warp.first(rest); other.meeting == t.meeting {
			t.offer |= uint64(other.bit())
		}
	}
}

// activeMask is activemask. Lanes run one at a time, and count as together only right after they have met.
func (in *instruction) activeMask() step {
	in.need("b32")
	to := in.scalars(1)[0]
	if in.follows == "bar.warp.sync" {
		return func(t *thread) { t.r[to] = t.offer }
	}
	return func(t *thread) { t.r[to] = uint64(t.bit()) }
}

func (in *instruction) shuffle() step {
	in.needAll("sync", "b32")
	mode, r := in.need("idx", "up", "down", "bfly"), in.scalars(5)
	m := &meeting{opcode: in.opcode, each: func(t *thread, lanes uint32) {
		source := sourceLane(mode, t.lane(), int(t.r[r[2]]%warpSize), int(t.r[r[3]]))
		t.r[r[0]] = 0xFFFFFFFF // junk, which the kernel may yet ignore
		if lanes>>source&1 != 0 {
			t.r[r[0]] = t.warp.lanes[source].offer
		}
	}}
	return func(t *thread) {
		t.offer = t.r[r[1]]
		t.meet(m, uint32(t.r[r[4]]))
	}
}

// sourceLane returns the lane that a shuffle reads. Limits has the farthest lane, and from bit 8 on, the bits of a
// lane that select its segment.
func sourceLane(mode string, lane, choice, limits int) int {
	segment := limits >> 8 & 31
	farthest := lane&segment | limits&31&^segment
	var source int
	switch mode {
	case "up":
		if lane-choice < farthest {
			return lane
		}
		return lane - choice
	case "down":
		source = lane + choice
	case "bfly":
		source = lane ^ choice
	default:
		source = lane&segment | choice&^segment
	}
	if source > farthest {
		return lane
	}
	return source
}

// vote is vote.sync, or match.any.sync.
func (in *instruction) vote() step {
	in.need("sync")
	in.takeType()
	kind, r := "match", in.scalars(3)
	if in.name == "vote" {
		kind = in.need("ballot", "all", "any", "uni")
	} else {
		in.need("any")
	}
	m := &meeting{opcode: in.opcode, each: func(t *thread, lanes uint32) {
		var agreeing uint32
		for rest := lanes; rest != 0; rest &= rest - 1 {
			if other := t.warp.first(rest); other.offer == t.offer {
				agreeing |= other.bit()
			}
		}
		t.r[r[0]] = tally(kind, t.offer != 0, agreeing, lanes)
	}}
	return func(t *thread) {
		t.offer = t.r[r[1]]
		t.meet(m, uint32(t.r[r[2]]))
	}
}

// tally returns the result of a vote, given a lane's own and the lanes that have the same.
func tally(kind string, own bool, agreeing, lanes uint32) uint64 {
	ayes := agreeing
	if !own {
		ayes = lanes &^ agreeing
	}
	switch kind {
	case "ballot":
		return uint64(ayes)
	case "all":
		return bit(ayes == lanes)
	case "any":
		return bit(ayes != 0)
	case "uni":
		return bit(agreeing == lanes)
	}
	return uint64(agreeing)
}
