package algo

import (
	"errors"
	"math"
	"math/bits"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// Sort puts keys in ascending order, as slices.Sort does: NaNs come first. It is stable, so 0 and -0 keep their order.
// It takes as much device memory again as the keys.
func Sort[K Number, X Array[K]](keys X) error {
	return sortPairs[K, nothing]("Sort", keys, make([]nothing, length[K](keys)))
}

// SortPairs is [Sort], and moves each value with its key.
func SortPairs[K Number, V any, X Array[K], Y Array[V]](keys X, values Y) error {
	return sortPairs[K, V]("SortPairs", keys, values)
}

// This is a radix sort in the manner of Adinets and Merrill's Onesweep. One pass counts all digits. Then one pass for
// each digit moves the keys: a block ranks its tile, and looks back for how many of each digit come before it.
const (
	digits      = 256
	sortThreads = 256
	sortBlocks  = 3 // on a multiprocessor
	sortWarps   = sortThreads / gpu.WarpSize
	keysEach    = 24
	sortTile    = sortThreads * keysEach
	maxStaged   = 8 // bytes of a value that goes through shared memory
)

func sortPairs[K Number, V any](name string, keyArray, valueArray any) error {
	c, n, passes := begin(name, keyArray, valueArray), length[K](keyArray), sizeOf[K]()
	if length[V](valueArray) != n {
		c.fail("there are %d keys and %d values", n, length[V](valueArray))
	}
	keys, values := output[K](c, keyArray, true), output[V](c, valueArray, true)
	if sizeOf[V]() > 0 && apart(c, keys, values, false) != values {
		c.fail("the keys and the values overlap")
	}
	tiles, starts := blocksFor(n, sortTile), scratch[[digits]int](c, passes)
	c.launch(kernel("algo.countDigits", countDigitsKernel[K]), weft.Blocks(countingBlocks(n)).Threads(digits), starts, keys)
	c.launch(kernel("algo.digitStarts", digitStartsKernel), weft.Blocks(passes).Threads(digits), starts)

	otherKeys, otherValues, board := uncleared[K](c, n), uncleared[V](c, n), scratch[[digits]uint64](c, tiles)
	grid := weft.Blocks(tiles).Threads(sortThreads).Shared(sortTile * max(sizeOf[K](), min(sizeOf[V](), maxStaged)))
	for pass := range passes {
		c.launch(kernel("algo.sortPass", sortPassKernel[K, V], weft.MaxThreads(sortThreads), weft.MinBlocks(sortBlocks)), grid, pass, otherKeys, keys, otherValues, values, starts, board)
		keys, otherKeys, values, otherValues = otherKeys, keys, otherValues, values
	}
	if passes%2 == 1 && c.err == nil {
		c.err = errors.Join(otherKeys.CopyFromBufferAsync(c.stream, keys), otherValues.CopyFromBufferAsync(c.stream, values))
	}
	return c.end()
}

// ordered returns bits whose unsigned order is that of the keys.
func ordered[K Number](key K) uint64 {
	top := uint64(1) << (8*sizeOf[K]() - 1)
	switch isFloat, isSigned := K(1)/2 != 0, K(0)-K(sizeOf[K]()) < 0; {
	case isFloat && isNaN(key):
		return 0
	case isFloat && sizeOf[K]() == 4:
		bits := math.Float32bits(float32(key) + 0) // which makes -0 into 0
		return uint64(bits ^ (uint32(int32(bits)>>31) | 1<<31))
	case isFloat:
		bits := math.Float64bits(float64(key) + 0)
		return bits ^ (uint64(int64(bits)>>63) | top)
	case isSigned:
		return (uint64(key) ^ top) & (top<<1 - 1)
	}
	return uint64(key)
}

func digitOf[K Number](key K, pass int) uint32 {
	if sizeOf[K]() <= 4 {
		return uint32(ordered(key)) >> (8 * pass & 31) % digits
	}
	return uint32(ordered(key)>>(8*pass&63)) % digits
}

func countDigitsKernel[K Number](t gpu.Thread, counts [][digits]int, keys []K) {
	local, own := gpu.Shared[[8][digits]uint32](t), t.ThreadIdx().X
	for pass := range sizeOf[K]() {
		local[pass][own] = 0
	}
	t.Sync()
	count := func(key K) {
		for pass := range sizeOf[K]() {
			gpu.AtomicAdd(&local[pass][digitOf(key, pass)], 1)
		}
	}
	for i := range t.Stride(len(keys) / groupSize) {
		for _, key := range [groupSize]K(keys[i*groupSize:]) {
			count(key)
		}
	}
	if i := len(keys)&^(groupSize-1) + t.Global().X; i < len(keys) {
		count(keys[i])
	}
	t.Sync()
	for pass := range sizeOf[K]() {
		gpu.AtomicAdd(&counts[pass][own], int(local[pass][own]))
	}
}

func digitStartsKernel(t gpu.Thread, counts [][digits]int) {
	count := &counts[t.BlockIdx().X][t.ThreadIdx().X]
	*count, _ = gpu.BlockExclusiveScan(t, 0, *count, add[int])
}

// sameDigit returns the lanes that have the caller's digit. On a GPU, eight votes are faster than a match.
func sameDigit(t gpu.Thread, digit uint32) uint32 {
	if !onGPU() {
		return gpu.MatchAny(t, gpu.FullMask, digit)
	}
	return sameBit(t, digit&1) & sameBit(t, digit&2) & sameBit(t, digit&4) & sameBit(t, digit&8) &
		sameBit(t, digit&16) & sameBit(t, digit&32) & sameBit(t, digit&64) & sameBit(t, digit&128)
}

//weft:pure
//weft:ptx setp.eq.u32 $0, 0, 0;
func onGPU() bool { return false }

//weft:ptx .reg .pred isSet; setp.ne.u32 isSet, $bit, 0;
//weft:ptx vote.sync.ballot.b32 $0, isSet, -1; @!isSet not.b32 $0, $0;
func sameBit(t gpu.Thread, bit uint32) uint32 { return gpu.MatchAny(t, gpu.FullMask, bit) }

// On the board, a digit's word holds a count, and above it the state of its pass, so no pass need clear it.
const countBits = 56

func mark(pass, state, count int) uint64 { return uint64(2*pass+state)<<countBits | uint64(count) }

// countBefore returns how many keys with the thread's digit lie in earlier tiles.
func countBefore(t gpu.Thread, board [][digits]uint64, pass int, digit uint8) (count int) {
	for tile := t.BlockIdx().X - 1; tile >= 0; tile-- {
		word := gpu.AtomicLoad(&board[tile][digit])
		for word < mark(pass, ownResult, 0) {
			t.Yield()
			word = gpu.AtomicLoad(&board[tile][digit])
		}
		if count += int(word & (1<<countBits - 1)); word >= mark(pass, allSoFar, 0) {
			break
		}
	}
	return count
}

// loadTile returns a thread's elements of a tile. A warp's are neighbours, in the order in which it ranks them.
//
//weft:inline
func loadTile[T any](t gpu.Thread, tile []T) (own [keysEach]T) {
	first := t.ThreadIdx().X/gpu.WarpSize*gpu.WarpSize*keysEach + t.Lane()
	if len(tile) >= sortTile {
		for j := range keysEach {
			own[j] = tile[:sortTile][first+j*gpu.WarpSize]
		}
		return own
	}
	for j := range keysEach {
		if i := first + j*gpu.WarpSize; i < len(tile) {
			own[j] = tile[i]
		}
	}
	return own
}

func sortPassKernel[K Number, V any](t gpu.Thread, pass int, dst, src []K, dstValues, srcValues []V, starts [][digits]int, board [][digits]uint64) {
	counts := gpu.Shared[[sortWarps][digits]uint32](t) // and later, where in the tile each warp's keys go
	shifts := gpu.Shared[[digits]int](t)               // from a place in the tile to one in dst
	thread, lane, first := t.ThreadIdx().X, t.Lane(), t.BlockIdx().X*sortTile
	size, warpCounts := min(len(src)-first, sortTile), &counts[thread/gpu.WarpSize]
	keys := loadTile(t, src[first:])
	for i := range digits / gpu.WarpSize {
		warpCounts[i*gpu.WarpSize+lane] = 0
	}
	t.SyncWarp(gpu.FullMask)

	// What lies past the end gets the last digit, and so the last places.
	valid := int32(size - thread/gpu.WarpSize*gpu.WarpSize*keysEach - lane)
	digitAt := func(j int, key K) uint8 {
		if int32(j*gpu.WarpSize) >= valid {
			return digits - 1
		}
		return uint8(digitOf(key, pass))
	}
	var places [keysEach]uint32
	for j := range keysEach {
		digit := digitAt(j, keys[j])
		same := sameDigit(t, uint32(digit))
		places[j] = warpCounts[digit] + uint32(bits.OnesCount32(same&(1<<lane-1)))
		if t.SyncWarp(gpu.FullMask); same>>lane == 1 {
			warpCounts[digit] = places[j] + 1
		}
		t.SyncWarp(gpu.FullMask)
	}
	t.Sync()

	var count uint32
	if thread < digits {
		for w := range sortWarps {
			count += counts[w][thread]
		}
		gpu.AtomicStore(&board[t.BlockIdx().X][thread], mark(pass, ownResult, int(count)))
	}
	start, _ := gpu.BlockExclusiveScan(t, 0, count, add[uint32])
	if next := start; thread < digits {
		for w := range sortWarps {
			counts[w][thread], next = next, next+counts[w][thread]
		}
	}
	t.Sync()

	tile := gpu.DynamicShared[K](t)[:sortTile]
	for j := range keysEach {
		places[j] = min(places[j]+warpCounts[digitAt(j, keys[j])], sortTile-1) // which changes nothing, but spares the checks
		tile[places[j]] = keys[j]
	}
	if thread < digits {
		before := countBefore(t, board, pass, uint8(thread))
		gpu.AtomicStore(&board[t.BlockIdx().X][thread], mark(pass, allSoFar, before+int(count)))
		shifts[thread] = starts[pass][thread] + before - int(start)
	}
	t.Sync()

	var sortedDigits [keysEach]uint8
	if size == sortTile {
		for j := range keysEach {
			keys[j] = tile[j*sortThreads+thread]
			sortedDigits[j] = uint8(digitOf(keys[j], pass))
		}
		storeTile(t, dst, &keys, &sortedDigits, shifts)
	} else {
		for i := thread; i < size; i += sortThreads {
			dst[shifts[digitOf(tile[i], pass)]+i] = tile[i]
		}
	}
	if sizeOf[V]() == 0 {
		return
	}
	if sizeOf[V]() > maxStaged || size < sortTile {
		own := first + thread/gpu.WarpSize*gpu.WarpSize*keysEach + lane
		for j := range keysEach {
			if own+j*gpu.WarpSize >= first+size {
				break
			}
			dstValues[shifts[digitOf(tile[places[j]], pass)]+int(places[j])] = srcValues[own+j*gpu.WarpSize]
		}
		return
	}
	values := loadTile(t, srcValues[first:][:sortTile])
	valueTile := unsafe.Slice((*V)(unsafe.Pointer(&tile[0])), sortTile)
	t.Sync()
	for j := range keysEach {
		valueTile[places[j]] = values[j]
	}
	t.Sync()
	for j := range keysEach {
		values[j] = valueTile[j*sortThreads+thread]
	}
	storeTile(t, dstValues, &values, &sortedDigits, shifts)
}

// storeTile writes a thread's elements of a whole, sorted tile. It finds four places at a time, which then share
// their bounds check.
//
//weft:inline
func storeTile[T any](t gpu.Thread, dst []T, own *[keysEach]T, ownDigits *[keysEach]uint8, shifts *[digits]int) {
	for group := range keysEach / 4 {
		var places [4]int
		for k := range places {
			places[k] = shifts[ownDigits[4*group+k]] + (4*group+k)*sortThreads + t.ThreadIdx().X
		}
		for k := range places {
			dst[places[k]] = own[4*group+k]
		}
	}
}
