package tiles_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// sumOfList allocates more than a thread's frame holds, for some arguments.
func sumOfList(x int32) (sum int32) {
	var list []int32
	for i := range x % 150 {
		list = append(list, i*x)
	}
	for _, each := range list {
		sum += each
	}
	return sum
}

func distinctDigits(x int32) int32 {
	seen := map[int32]bool{}
	for ; x > 0; x /= 10 {
		seen[x%10] = true
	}
	return int32(len(seen))
}

func lengthOfComplaint(x int32) int32 {
	var err error
	if x%2 == 1 {
		err = errors.New(strconv.Itoa(int(x)) + " is odd")
	}
	if x%64 == 0 {
		err = fmt.Errorf("%d is round", x)
	}
	if err == nil {
		return 0
	}
	return int32(len(err.Error()))
}

func mapping(f func(int32) int32, out, in ints) {
	tile.Store(out, 0, 0, tile.Map(whole(in), func(_, _ int, x int32) int32 { return f(x) }))
}

func TestAppliedFunctionsAllocate(t *testing.T) {
	t.Parallel()
	gives(t, "append", func(_ tile.Block, out, in ints) { mapping(sumOfList, out, in) },
		func(row, col int) int32 { return sumOfList(input(row, col)) })
	gives(t, "map", func(_ tile.Block, out, in ints) { mapping(distinctDigits, out, in) },
		func(row, col int) int32 { return distinctDigits(input(row, col)) })
	gives(t, "text", func(_ tile.Block, out, in ints) { mapping(lengthOfComplaint, out, in) },
		func(row, col int) int32 { return lengthOfComplaint(input(row, col)) })
	gives(t, "operator", func(_ tile.Block, out, in ints) {
		if in.Rows() != height {
			panic(fmt.Sprintf("%d rows", in.Rows()))
		}
		tile.Store(out, 0, 0, tile.Scan(whole(in), 0, func(a, b int32) int32 {
			return int32(len(make([]byte, a%7))) + a - a%7 + b
		}))
	}, func(row, col int) int32 { return (input(0, col) + input(row, col)) * int32(row+1) / 2 })
}

// Each application allocates a number of bytes, and one of them more. The sum makes the threads wait for each other.
func allocating(_ tile.Block, out ints, bytes, more int) {
	sizes := tile.Generate(32, 32, func(row, col int) int32 {
		n := bytes
		if row == 3 && col == 5 {
			_ = append(make([]byte, n), make([]byte, more)...)[n+more-1]
		}
		own := make([]byte, n)
		own[row] = byte(col)
		return int32(own[row]) + int32(own[row+1])
	})
	tile.Store(out, 0, 0, tile.Reduce(sizes, 0, add))
}

func TestEachApplicationHasItsOwnHeap(t *testing.T) {
	kernel := weft.JIT(allocating, weft.HeapSize(4096))
	onHopper(t, func(t *testing.T, dev *weft.Device) {
		out := numbered(1, 32, input)
		if dev != weft.Simulator() { // which has Go's heap
			WantError(t, dev.Launch(kernel, weft.Blocks(1), out, 600, 4096), "out of memory", "weft.HeapSize")
		}
		OK(t, dev.Launch(kernel, weft.Blocks(1), out, 600, 1))
		Same(t, elementsOf(out), Fill(32, func(col int) int32 { return int32(32 * col) }))
	})
}
