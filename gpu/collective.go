package gpu

// Reductions and scans combine one value of plain data from each thread, in the order of the threads.
// The operator must be associative, and need not commute. Every thread of the warp or block must make the call.

// place returns the thread's linear index in its block, and the block's size.
func (t Thread) place() (index, threads int) {
	size := t.BlockDim()
	return t.ThreadIdx().linear(size), size.count()
}

// warpLanes returns how many lanes the thread's warp has. The last of a block may have fewer than WarpSize.
func (t Thread) warpLanes() int {
	index, threads := t.place()
	if threads%WarpSize == 0 {
		return WarpSize
	}
	return min(threads-index&^(WarpSize-1), WarpSize)
}

func firstLanes(n int) uint32 { return FullMask >> ((WarpSize - n) & (WarpSize - 1)) }

// reduceLanes leaves the result for the first n lanes in lane 0.
func reduceLanes[T any](t Thread, n int, v T, op func(a, b T) T) T {
	mask, lane := firstLanes(t.warpLanes()), t.Lane()
	for level := range 5 {
		if other := ShuffleDown(t, mask, v, 1<<level); lane+1<<level < n {
			v = op(v, other)
		}
	}
	return v
}

// WarpReduce returns v0 op v1 op ... over the warp, to every lane.
func WarpReduce[T any](t Thread, v T, op func(a, b T) T) T {
	return Shuffle(t, firstLanes(t.warpLanes()), reduceLanes(t, t.warpLanes(), v, op), 0)
}

// WarpScan returns v0 op v1 op ... up to the thread's own v.
func WarpScan[T any](t Thread, v T, op func(a, b T) T) T {
	mask, lane := firstLanes(t.warpLanes()), t.Lane()
	for level := range 5 {
		if other := ShuffleUp(t, mask, v, 1<<level); lane >= 1<<level {
			v = op(other, v)
		}
	}
	return v
}

// BlockReduce is [WarpReduce] over the block. It waits as [Thread.Sync] does.
func BlockReduce[T any](t Thread, v T, op func(a, b T) T) T {
	partial := Shared[[WarpSize + 1]T](t)
	index, threads := t.place()
	if v = reduceLanes(t, t.warpLanes(), v, op); t.Lane() == 0 {
		partial[index/WarpSize] = v
	}
	t.Sync()
	if warps := (threads + WarpSize - 1) / WarpSize; index < WarpSize {
		if v = reduceLanes(t, warps, partial[min(index, warps-1)], op); index == 0 {
			partial[WarpSize] = v
		}
	}
	t.Sync()
	return partial[WarpSize]
}

// warpPrefixes takes the result of WarpScan, and combines the warps before the thread's own, and all warps.
// The first is junk in the first warp.
func warpPrefixes[T any](t Thread, scanned T, op func(a, b T) T) (before, total T) {
	sums := Shared[[2][WarpSize]T](t)
	index, threads := t.place()
	warp, warps := index/WarpSize, (threads+WarpSize-1)/WarpSize
	if t.Lane() == t.warpLanes()-1 {
		sums[0][warp] = scanned
	}
	t.Sync()
	if warp == 0 {
		sums[1][index] = WarpScan(t, sums[0][min(index, warps-1)], op)
	}
	t.Sync()
	return sums[1][max(warp-1, 0)], sums[1][warps-1]
}

// BlockScan is [WarpScan] over the block. It waits as [Thread.Sync] does.
func BlockScan[T any](t Thread, v T, op func(a, b T) T) T {
	v = WarpScan(t, v, op)
	before, _ := warpPrefixes(t, v, op)
	if index, _ := t.place(); index >= WarpSize {
		return op(before, v)
	}
	return v
}

// BlockExclusiveScan returns start op v0 op ... up to the thread before this one, and v0 op ... over the block.
// It waits as [Thread.Sync] does.
func BlockExclusiveScan[T any](t Thread, start, v T, op func(a, b T) T) (prefix, total T) {
	v = WarpScan(t, v, op)
	before, total := warpPrefixes(t, v, op)
	if index, _ := t.place(); index >= WarpSize {
		start = op(start, before)
	}
	if previous := ShuffleUp(t, firstLanes(t.warpLanes()), v, 1); t.Lane() > 0 {
		start = op(start, previous)
	}
	return start, total
}
