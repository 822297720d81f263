package algo_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/algo"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type offset struct{ by []int }

func (o *offset) add(a, b int) int { return a + b + o.by[0] }

func TestOperatorsThatCapture(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const n = 20001 // which takes several tiles
		x, got := Must(weft.Upload(dev, Fill(n, func(i int) int { return i })))(t), make([]int, n)
		for k := 2; k <= 3; k++ {
			modulus := 1000 * k
			times := func(v int) int { return k * v }
			add := func(a, b int) int { return (a + b) % modulus }

			OK(t, algo.Map(got, func(v int) int { return times(v) + 1 }, x))
			Same(t, got, Fill(n, func(i int) int { return k*i + 1 }))
			OK(t, algo.Map2(got, (&offset{[]int{k}}).add, x, x))
			Same(t, got, Fill(n, func(i int) int { return 2*i + k }))
			OK(t, algo.MapRows(gpu.NewView2(got, n, 1),
				func(to, from gpu.View1[int]) { to.Set(0, from.At(0)-k) }, weft.View2(x, n, 1)))
			Same(t, got, Fill(n, func(i int) int { return i - k }))

			Same(t, Must(algo.MapReduce(x, times, 0, add))(t), k*n*(n-1)/2%modulus)
			OK(t, algo.InclusiveScan(got, x, add))
			Same(t, got, Fill(n, func(i int) int { return i * (i + 1) / 2 % modulus }))

			kept := Must(algo.Filter(got, x, func(v int) bool { return v%k == 0 }))(t)
			Same(t, got[:kept], Fill((n-1)/k+1, times))
			counts := make([]int, k)
			OK(t, algo.HistogramFunc(counts, x, func(v int) int { return min(v, k-1) }))
			Same(t, counts, append(slices.Repeat([]int{1}, k-1), n-k+1))
		}
	})
}

func TestOperatorsThatWriteWhatTheyCapture(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x, got := Must(weft.Upload(dev, []int{2, -1, 0, -3}))(t), make([]int, 4)
		var negative atomic.Int32
		OK(t, algo.Map(got, func(v int) int {
			if v < 0 {
				negative.Add(1)
			}
			return max(v, 0)
		}, x))
		Same(t, []any{got, negative.Load()}, []any{[]int{2, 0, 0, 0}, int32(2)})

		seen := make([]bool, 6)
		total, err := algo.MapReduce(x, func(v int) int { seen[v+3] = true; return v }, 0, plus)
		Same(t, []any{total, err, seen}, []any{-2, nil, []bool{true, false, true, true, false, true}})

		seen = seen[:1]
		_, err = algo.MapReduce(x, func(v int) int { seen[v+3] = true; return v }, 0, plus)
		WantError(t, err, "index out of range")
	})
}

// The call must come after the work that is queued on a buffer, also if only its operator has that.
func TestOperatorThatCapturesABuffer(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		table, x := Must(weft.Alloc[int](dev, 2))(t), Must(weft.Upload(dev, []int{1, 0}))(t)
		got, stream := make([]int, 2), Must(dev.NewStream())(t)
		look := func(v int) int { return table.Elems()[v] }
		OK(t, algo.Map(got, look, x)) // so that compiling does not take the place of waiting

		OK(t, stream.Callback(func() { time.Sleep(50 * time.Millisecond) }))
		OK(t, table.FillAsync(stream, 7))
		OK(t, algo.Map(got, look, x))
		Same(t, got, []int{7, 7})
		OK(t, stream.Wait(context.Background()))
	})
}
