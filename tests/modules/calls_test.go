package modules_test

import (
	"encoding/binary"
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/mat"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// Each call takes input that follows from i, and returns a digest of its result.
var calls = []struct {
	name string
	do   func(i int) uint64
}{
	{"gnark", invertElement},
	{"gonum", multiplyMatrices},
	{"gonum-solve", solveSystem},
	{"xxh3", hashBytes},
}

// The elements are small integers, so that the product is exact however it is rounded.
func multiplyMatrices(i int) uint64 {
	data := make([]float64, 9)
	for k := range data {
		data[k] = float64((i + k*k) % 17)
	}
	a := mat.NewDense(3, 3, data)
	var product mat.Dense
	product.Mul(a, a.T())
	return math.Float64bits(product.At(0, 2) + mat.Trace(&product))
}

// The solution is rounded, as a GPU may fuse operations that the host does not.
func solveSystem(i int) uint64 {
	a := mat.NewDense(3, 3, []float64{float64(i%17 + 5), 1, 2, 0, 4, 1, 1, float64(i % 3), 8})
	x := mat.NewVecDense(3, []float64{float64(i), 2, 3})
	var b, solved mat.VecDense
	var inverse mat.Dense
	b.MulVec(a, x)
	if solved.SolveVec(a, &b) != nil || inverse.Inverse(a) != nil {
		return 0
	}
	return uint64(math.Round(solved.AtVec(0) + mat.Det(a)*inverse.At(2, 2)))
}

func hashBytes(i int) uint64 {
	var message [256]byte
	binary.LittleEndian.PutUint64(message[:], uint64(i))
	return xxh3.Hash(message[:])
}

func invertElement(i int) uint64 {
	var x fr.Element
	x.SetUint64(uint64(i) * 7919).Inverse(&x)
	return x[0] ^ x[3]
}

func TestCalls(t *testing.T) {
	Slow(t)
	for _, c := range calls {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			Everywhere(t, func(t *testing.T, dev *weft.Device) {
				got, do := make([]uint64, 320), c.do
				OK(t, dev.Each(len(got), func(i int) { got[i] = do(i) }))
				Same(t, got, Fill(len(got), do))
			})
		})
	}
}

// BenchmarkCalls gives the time of all the host's cores over that of a GPU, with the copy of the results.
func BenchmarkCalls(b *testing.B) {
	dev := GPU(b)
	for _, c := range calls {
		b.Run(c.name, func(b *testing.B) {
			got, want, do := make([]uint64, 1<<20), make([]uint64, 1<<20), c.do
			body := func(i int) { got[i] = do(i) }
			OK(b, dev.Each(len(got), body))

			var onDevice, onHost time.Duration
			for b.Loop() {
				start := time.Now()
				OK(b, dev.Each(len(got), body))
				onDevice += time.Since(start)

				start = time.Now()
				var group sync.WaitGroup
				for core, cores := 0, runtime.GOMAXPROCS(0); core < cores; core++ {
					group.Go(func() {
						for i := len(want) * core / cores; i < len(want)*(core+1)/cores; i++ {
							want[i] = do(i)
						}
					})
				}
				group.Wait()
				onHost += time.Since(start)
			}
			Same(b, got, want)
			b.ReportMetric(onHost.Seconds()/onDevice.Seconds(), "host/gpu")
			b.ReportMetric(onDevice.Seconds()*1000/float64(b.N), "gpu-ms")
		})
	}
}
