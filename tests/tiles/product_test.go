package tiles_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/tile"
)

// length is a constant in a type: that of an array of nothing.
type length interface {
	n1 | n4 | n8 | n16 | n32 | n64 | n128 | n256
}

type (
	n1   = [1]struct{}
	n4   = [4]struct{}
	n8   = [8]struct{}
	n16  = [16]struct{}
	n32  = [32]struct{}
	n64  = [64]struct{}
	n128 = [128]struct{}
	n256 = [256]struct{}
)

type (
	bf16 = gpu.BFloat16
	f16  = gpu.Float16
)

func product[M, N, K length, S tile.Sum, T tile.Factor](
	b tile.Block, m M, n N, k K, c gpu.View2[S], x, y gpu.View2[T],
) {
	i, j := b.Index2()
	sum := tile.Zeros[S](len(m), len(n))
	for step := range tile.Count(x.Cols(), len(k)) {
		sum = tile.MulAdd(sum, tile.Load(x, len(m), len(k), i, step), tile.Load(y, len(k), len(n), step, j))
	}
	tile.Store(c, i, j, sum)
}

func productTF32[M, N, K length](b tile.Block, m M, n N, k K, c, x, y gpu.View2[float32]) {
	i, j := b.Index2()
	sum := tile.Zeros[float32](len(m), len(n))
	for step := range tile.Count(x.Cols(), len(k)) {
		sum = tile.MulAddTF32(sum, tile.Load(x, len(m), len(k), i, step), tile.Load(y, len(k), len(n), step, j))
	}
	tile.Store(c, i, j, sum)
}

// plainProduct multiplies matrices that lie row by row.
func plainProduct(a, b []float64, m, n, k int) []float64 {
	return Fill(m*n, func(i int) (sum float64) {
		for p := range k {
			sum += a[i/n*k+p] * b[p*n+i%n]
		}
		return sum
	})
}

// orders has each order of the two factors, and each way in that the copy engine cannot take.
var orders = [][3]placement{
	{byRows, byRows, byRows}, {byRows, byRows, byCols}, {byCols, byCols, byRows}, {unaligned, byCols, byCols},
	{scattered, unaligned, scattered},
}

// testProduct runs a kernel on matrices that take several blocks and steps, and end within the last of each.
func testProduct[M, N, K length, S tile.Sum, T tile.Factor](
	t *testing.T, fn func(tile.Block, M, N, K, gpu.View2[S], gpu.View2[T], gpu.View2[T]), orders ...[3]placement,
) {
	var m M
	var n N
	var k K
	rows, cols, depth := 3*len(m)+1, max(len(n)-4, 1), 2*len(k)+3
	t.Run(fmt.Sprintf("%v_%dx%dx%d", reflect.TypeFor[T]().Name(), len(m), len(n), len(k)), func(t *testing.T) {
		kernel := weft.JIT(fn)
		everywhere(t, func(t *testing.T, dev *weft.Device) {
			for _, order := range orders {
				t.Run(order[0].name+"_"+order[1].name+"_"+order[2].name, func(t *testing.T) {
					random := newRandom()
					c := newMatrix[S](random, rows, cols, order[0])
					x, y := newMatrix[T](random, rows, depth, order[1]), newMatrix[T](random, depth, cols, order[2])
					grid := weft.Blocks(tile.Count(rows, len(m)), tile.Count(cols, len(n)))
					OK(t, dev.Launch(kernel, grid, m, n, k, c.View2, x.View2, y.View2))
					c.check(t, plainProduct(x.float64s(), y.float64s(), rows, cols, depth), 0)
				})
			}
		})
	})
}

func TestProductOfEachType(t *testing.T) {
	t.Parallel()
	testProduct(t, product[n64, n64, n32, float32, bf16], orders...)
	testProduct(t, product[n64, n32, n16, float32, f16], orders[:3]...)
	testProduct(t, product[n64, n64, n32, float32, gpu.Float8E4M3], orders[:4]...)
	testProduct(t, product[n64, n16, n64, float32, gpu.Float8E5M2], orders[1])
	testProduct(t, product[n64, n32, n32, int32, int8], orders[:3]...)
	testProduct(t, product[n16, n16, n32, int32, uint8], orders[1])
	testProduct(t, product[n16, n32, n8, int32, int32], orders[0])
	testProduct(t, product[n32, n64, n8, float32, float32], orders...)
	testProduct(t, product[n32, n32, n16, float64, float64], orders...)
	testProduct(t, productTF32[n64, n64, n16], orders[:4]...)
}

func TestProductOfEachShape(t *testing.T) {
	t.Parallel()
	testProduct(t, product[n1, n1, n1, float32, bf16], orders[0])
	testProduct(t, product[n4, n8, n16, float32, bf16], orders[:2]...)
	testProduct(t, product[n16, n8, n16, float32, bf16], orders[:2]...)
	testProduct(t, product[n16, n128, n16, float32, bf16], orders[:2]...) // which warpgroups transpose
	testProduct(t, product[n64, n8, n128, float32, bf16], orders[:2]...)
	testProduct(t, product[n256, n16, n16, float32, bf16], orders[0], orders[2])
	testProduct(t, product[n128, n256, n16, float32, bf16], orders[0])
}
