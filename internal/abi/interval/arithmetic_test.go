package interval

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var allOps = []Op{Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr}

// wrap returns the low bits of n, read as signed.
func wrap(width int64, n uint64) int64 { return int64(n<<(64-width)) >> (64 - width) }

// compute does what a GPU would. It fails for the operands that an [Op] rules out.
func compute(op Op, width, x, y int64) (z int64, isDefined bool) {
	mask := uint64(math.MaxUint64) >> (64 - width)
	ux, uy := uint64(x)&mask, uint64(y)&mask
	divides := op == SDiv || op == UDiv || op == SRem || op == URem
	shifts := op == Shl || op == LShr || op == AShr
	if divides && y == 0 || shifts && uy >= uint64(width) {
		return 0, false
	}
	var bits uint64
	switch op {
	case Add:
		bits = ux + uy
	case Sub:
		bits = ux - uy
	case Mul:
		bits = ux * uy
	case SDiv:
		bits = uint64(x / y)
	case UDiv:
		bits = ux / uy
	case SRem:
		bits = uint64(x % y)
	case URem:
		bits = ux % uy
	case And:
		bits = ux & uy
	case Or:
		bits = ux | uy
	case Xor:
		bits = ux ^ uy
	case Shl:
		bits = ux << uy
	case LShr:
		bits = ux >> uy
	case AShr:
		bits = uint64(x >> uy)
	}
	return wrap(width, bits), true
}

func wantWithin(t *testing.T, op Op, width int64, a, b, bounds Interval, x, y int64) {
	if z, isDefined := compute(op, width, x, y); isDefined && (z < bounds.Lo || z > bounds.Hi) {
		t.Fatalf("%s of %v and %v in %d bits is said to lie in %v, but %d and %d give %d",
			op, a, b, width, bounds, x, y, z)
	}
}

func TestEveryIntervalOfFourBits(t *testing.T) {
	const width = 4
	var all []Interval
	for lo := Signed(width).Lo; lo <= Signed(width).Hi; lo++ {
		for hi := lo; hi <= Signed(width).Hi; hi++ {
			all = append(all, Between(lo, hi))
		}
	}
	for _, op := range allOps {
		for _, a := range all {
			for _, b := range all {
				bounds := Apply(op, width, a, b)
				if !bounds.Within(Signed(width)) {
					t.Fatalf("%s of %v and %v gives %v, which is too wide", op, a, b, bounds)
				}
				for x := a.Lo; x <= a.Hi; x++ {
					for y := b.Lo; y <= b.Hi; y++ {
						wantWithin(t, op, width, a, b, bounds, x, y)
					}
				}
			}
		}
	}
}

// nearEdge returns a number of a width that lies near a power of two, or its negation.
func nearEdge(random *rand.Rand, width int64) int64 {
	n := uint64(1)<<random.Int64N(width) + random.Uint64N(5) - 2
	if random.IntN(3) == 0 {
		n = -n
	}
	return wrap(width, n)
}

func TestWideIntervals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int64{8, 16, 32, 64} {
		draw := func() (Interval, []int64) {
			x, y, z := nearEdge(random, width), nearEdge(random, width), nearEdge(random, width)
			if random.IntN(3) == 0 {
				y, z = x, x
			}
			return Between(min(x, y, z), max(x, y, z)), []int64{x, y, z}
		}
		for range 5000 {
			a, xs := draw()
			b, ys := draw()
			for _, op := range allOps {
				bounds := Apply(op, width, a, b)
				for i := range len(xs) * len(ys) {
					wantWithin(t, op, width, a, b, bounds, xs[i/len(ys)], ys[i%len(ys)])
				}
			}
		}
	}
}

// An interval of all numbers would pass the tests above, and prove nothing.
func TestBoundsAreTight(t *testing.T) {
	for _, c := range []struct {
		op         Op
		a, b, want Interval
	}{
		{Add, Between(-1, 5), Between(2, 3), Between(1, 8)},
		{Sub, Between(-1, 5), Between(2, 3), Between(-4, 3)},
		{Mul, Between(-1, 5), Between(-2, 3), Between(-10, 15)},
		{SDiv, Between(10, 100), Between(0, 5), Between(2, 100)},
		{URem, Signed(32), Between(1, 7), Between(0, 6)},
		{And, Signed(32), Only(15), Between(0, 15)},
		{Or, Between(0, 4), Between(0, 2), Between(0, 7)},
		{Shl, Between(1, 3), Between(1, 2), Between(2, 12)},
		{LShr, Signed(32), Only(24), Between(0, 255)},
		{AShr, Between(-8, 8), Only(2), Between(-2, 2)},
	} {
		if got := Apply(c.op, 32, c.a, c.b); got != c.want {
			t.Errorf("%s of %v and %v gives %v, want %v", c.op, c.a, c.b, got, c.want)
		}
	}
}

func TestOverflowOf64Bits(t *testing.T) {
	exactly := map[Op]func(z, x, y *big.Int) *big.Int{Add: (*big.Int).Add, Sub: (*big.Int).Sub, Mul: (*big.Int).Mul}
	random := rand.New(rand.NewPCG(3, 4))
	for range 50000 {
		x, y := nearEdge(random, 64), nearEdge(random, 64)
		for op, apply := range exactly {
			want := apply(new(big.Int), big.NewInt(x), big.NewInt(y))
			if z, fits := In64Bits(op, x, y); fits != want.IsInt64() || fits && z != want.Int64() {
				t.Fatalf("%s of %d and %d gives %d and %t, but is %v", op, x, y, z, fits, want)
			}
		}
	}
}
