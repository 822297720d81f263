package emulate

// barrier is one of a block's sixteen. It counts whole warps.
type barrier struct {
	warps   []*warp // those that wait
	passed  int     // how many have arrived and gone on
	threads int     // how many it waits for; 0 for all that have not ended
}

// barrier is bar and barrier. Only the second lets the lanes of a warp be at different copies of it.
func (in *instruction) barrier() step {
	if in.has("cluster") {
		return in.clusterBarrier()
	}
	if in.has("warp") {
		in.need("sync")
		m, mask := &meeting{opcode: in.opcode, each: offerCompanions}, in.scalars(1)[0]
		return func(t *thread) { t.meet(m, uint32(t.r[mask])) }
	}

	m := &meeting{}
	if aligned := in.has("aligned"); in.name == "barrier" && !aligned {
		m.opcode = in.opcode
	}
	var number register
	vote, threads := in.constant(0), in.constant(0)
	kind := in.need("sync", "red", "arrive")
	switch {
	case kind == "red":
		r := in.scalars(3)
		number, vote, m.voted = r[1], r[2], in.reduceVotes(r[0])
	case len(in.operands) == 2:
		r := in.scalars(2)
		number, threads = r[0], r[1]
	default:
		number = in.scalars(1)[0]
	}
	m.once = func(t *thread) { t.arriveAtBarrier(t.r[number], int(t.r[threads]), kind != "arrive") }
	return func(t *thread) {
		t.offer = t.r[vote]
		t.meet(m, allLanes)
	}
}

func (in *instruction) reduceVotes(to register) func(t *thread, votes, voters int) {
	in.takeType()
	switch in.need("and", "or", "popc") {
	case "and":
		return func(t *thread, votes, voters int) { t.r[to] = bit(votes == voters) }
	case "or":
		return func(t *thread, votes, _ int) { t.r[to] = bit(votes > 0) }
	}
	return func(t *thread, votes, _ int) { t.r[to] = uint64(votes) }
}

// arriveAtBarrier counts the thread's warp, and may make it wait.
func (t *thread) arriveAtBarrier(number uint64, threads int, waits bool) {
	if number >= uint64(len(t.block.barriers)) || threads%warpSize != 0 {
		t.failf("there is no barrier %d for %d threads", number, threads)
	}
	bar := &t.block.barriers[number]
	if len(bar.warps) > 0 && bar.threads != threads {
		t.failf("it counts %d threads, and the warps that wait there count %d", threads, bar.threads)
	}
	bar.threads = threads
	if waits {
		t.warp.ready = 0
		bar.warps = append(bar.warps, t.warp)
	} else {
		bar.passed++
	}
	t.block.tryBarrier(bar)
}

// tryBarrier lets the warps go on if all have come.
func (b *block) tryBarrier(bar *barrier) {
	wanted := bar.threads / warpSize
	if bar.threads == 0 {
		for i := range b.warps {
			wanted += int(bit(b.warps[i].live != 0))
		}
	}
	if len(bar.warps)+bar.passed < wanted {
		return
	}

	votes, voters := 0, 0
	for t := range bar.waiters {
		votes += int(bit(t.offer != 0))
		voters++
	}
	for t := range bar.waiters {
		if t.meeting.voted != nil {
			t.meeting.voted(t, votes, voters)
		}
		t.warp.ready |= t.bit()
	}
	bar.warps, bar.passed = bar.warps[:0], 0
}

func (bar *barrier) waiters(yield func(*thread) bool) {
	for _, w := range bar.warps {
		for lanes := w.live; lanes != 0; lanes &= lanes - 1 {
			if !yield(w.first(lanes)) {
				return
			}
		}
	}
}

const groupWarps = 4

// warpgroup is four warps, the first of which has a number that is a multiple of four.
type warpgroup struct {
	meeting   *meeting // where some of them wait for the rest
	arrived   int
	registers int // of each thread
	wanted    int // how many more it waits for
}

func (t *thread) group() *warpgroup { return &t.block.groups[t.warp.number/groupWarps] }

// wholeGroup returns a step that all threads of a warpgroup must reach. Then do is called for one of them, and says
// whether they go on.
func wholeGroup(do func(t *thread) bool) step {
	return wholeWarp(func(t *thread) {
		g := t.group()
		if g.arrived > 0 && g.meeting != t.meeting {
			t.failf("other warps of the warpgroup are at another instruction")
		}
		t.warp.ready = 0
		g.meeting = t.meeting
		g.arrived = (g.arrived + 1) % groupWarps
		if g.arrived == 0 && do(t) {
			t.block.resumeGroup(t.warp.number / groupWarps)
		}
	})
}

func (b *block) resumeGroup(number int) {
	for i := range groupWarps {
		b.warps[number*groupWarps+i].ready = allLanes
	}
}

// registersAtStart returns the most registers that the assembler may give each thread.
func (l *launch) registersAtStart() int {
	const ofMultiprocessor, most = 64 << 10, 255
	threads := max(l.facts.MaxThreads, volume(l.shape)) * max(l.facts.MinBlocks, 1)
	registers := min(ofMultiprocessor/threads&^7, most)
	if l.facts.MaxRegisters > 0 {
		registers = min(registers, l.facts.MaxRegisters)
	}
	return int(alignUp(uint64(registers), 8))
}

// setRegisters is setmaxnreg.
func (in *instruction) setRegisters() step {
	in.needAll("sync", "aligned", "u32")
	more, r := in.need("inc", "dec") == "inc", in.scalars(1)[0]
	return wholeGroup(func(t *thread) bool {
		b, g, count := t.block, t.group(), int(t.r[r])
		isWrongWay := count != g.registers && more != (count > g.registers)
		if count < 24 || count > 256 || count%8 != 0 || isWrongWay {
			t.failf("it cannot go from %d registers to %d", g.registers, count)
		}
		g.wanted = max(count-g.registers, 0)
		b.spare += max(g.registers-count, 0)
		g.registers = count
		goesOn := g.wanted == 0

		for i := range b.groups {
			if other := &b.groups[i]; 0 < other.wanted && other.wanted <= b.spare {
				b.spare -= other.wanted
				other.wanted = 0
				b.resumeGroup(i)
			}
		}
		return goesOn
	})
}
