package passes_test

import (
	"encoding/binary"
	"iter"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/diag"
)

// Some passes have parts that could be deleted alone. Each of those has a case that fails if it is.
var fasterCases = []passCase{{
	pass: "inline", claim: "a helper's check leaves its caller's loop",
	kernel: sumByHelper, holds: loadsTogether(4),
}, {
	pass: "simplify", claim: "an append is seen to fit",
	kernel: appendWithinArray, holds: needsNoHeap,
}, {
	pass: "promote", claim: "a counter in a struct serves as any other",
	kernel: sumByCursor, holds: loadsTogether(4),
}, {
	pass: "thread-jumps", claim: "a loop over an iterator is a plain loop",
	kernel: copyUntilZero, holds: lacks(checks, "on each trip|range function continued"),
}, {
	pass: "hoist-arguments", claim: "a captured slice is all that an argument is",
	kernel: copyCaptured(&struct{ from, to []int32 }{make([]int32, 1), make([]int32, 1)}),
	holds:  has(ptx, `ld\.global\.nc\.u32`),
}, {
	pass: "use-launch", claim: "what is only read goes through the cache for such memory",
	kernel: sumOfThree, holds: has(ptx, `ld\.global\.nc\.u32`),
}, {
	pass: "forward-copies", claim: "a table among the arguments is read in place",
	kernel: lookUpInArgument, holds: lacks(ptx, `\.local`),
}, {
	pass: "sink-allocas", claim: "an assertion that passes stores nothing",
	kernel: assertNotReserved, holds: has(ptx, `12345;\s*@\S+ bra.*st\.local`),
}, {
	pass: "unroll-as-asked", claim: "a long loop has a copy for each trip",
	kernel: hashHundred, holds: hasExactly(ptx, 100, `16777619`),
}, {
	pass: "unroll-over-locals", claim: "a small array lives in registers",
	kernel: sumColumns, holds: lacks(ptx, `\.local`),
}, {
	pass: "unroll-over-locals", claim: "so does a longer one, whatever steps its loops take",
	kernel: foldEighty, holds: lacks(ptx, `\.local`),
}, {
	pass: "unroll-short-loops", claim: "no check stands between the loads of a few trips",
	kernel: pickSquares, holds: lacks(checks, "on each trip|for several trips"),
}, {
	pass: "unroll-short-loops", claim: "nor between those of a small window",
	kernel: sumOfWindow, holds: loadsTogether(9),
}, {
	// The five stores are four of the unrolled loop, and one for the trips that are left over.
	pass: "prove", claim: "a loop that tests its own index gets no second copy",
	kernel: paintUpTo64, holds: hasExactly(ptx, 5, `st\.global`),
}, {
	pass: "version-loops", claim: "no check stands between the loads of several trips",
	kernel: sumOfFirst, holds: loadsTogether(4),
}, {
	pass: "version-loops", claim: "a limit in memory is hoisted",
	kernel: sumUpToStoredLimit, holds: loadsTogether(4),
}, {
	pass: "version-loops", claim: "the check of a gather waits until the end",
	kernel: lookUp, holds: lacks(checks, "on each trip of a loop\n|for several trips"),
}, {
	pass: "version-loops", claim: "so does that of a computed bin, though the loop writes",
	kernel: countRoots, holds: has(checks, "without a branch"),
}, {
	pass: "version-loops", claim: "an address is stepped and not multiplied",
	kernel: sumEveryThird, holds: loadsTogether(4, "mul.", "mad."),
}, {
	pass: "version-loops", claim: "trips are counted in 32 bits",
	kernel: sumOfStoredCount, holds: loadsTogether(4, "setp.ne.s64", "setp.lt.s64", "setp.eq.s64"),
}, {
	pass: "prove-again", claim: "the stride of a grid is not tested for being positive",
	kernel: flipAll, holds: lacks(ptx, `selp\.b32`),
}, {
	pass: "look-ahead", claim: "a loop that writes loads four indices at once",
	kernel: translate, holds: loadsTogether(4),
}, {
	pass: "look-ahead", claim: "so does one whose trips end in several ways",
	kernel: markUnseen, holds: has(checks, "for several trips at once"),
}, {
	pass: "lift-checks", claim: "a loop that writes under an if tests its indices ahead too",
	kernel: countPresent, holds: has(checks, "for several trips at once"),
}, {
	pass: "unroll-steps", claim: "each step of a network is seen to stay in its array",
	kernel: exchangeInSteps, holds: lacks(checks, "index out of range"),
}, {
	pass: "keep-loads-together", claim: "a struct that is changed on its way is loaded in one access",
	kernel: moveCorner, holds: has(ptx, `ld\.global\.nc\.v4`),
}, {
	pass: "merge-checks", claim: "no check stands between neighbouring loads",
	kernel: sumOfThree, holds: loadsTogether(3),
}, {
	pass: "merge-checks", claim: "a remainder does not part the loads around it",
	kernel: sumAroundRing, holds: loadsTogether(3),
}, {
	pass: "join-bytes", claim: "a big-endian word is loaded whole, and turned round in one instruction",
	kernel: readBigEndian, holds: hasExactly(sass, 1, `PRMT`),
}, {
	pass: "join-bytes", claim: "and is stored so",
	kernel: writeBigEndian, holds: hasExactly(sass, 2, `PRMT`),
}, {
	pass: "narrow", claim: "small ints are divided in 32 bits",
	kernel: countDivisors, holds: lacks(ptx, `(div|rem)\.[su]64`),
}, {
	pass: "strengthen-divisions", claim: "a loop divides only before its first trip",
	kernel: reduceAll, holds: noneInLoops(ptx, `(div|rem)\.`),
}, {
	pass: "hint-unrolling", claim: "a long loop has 16 copies of its body",
	kernel: hashTile, holds: hasExactly(ptx, 16, `16777619`),
}, {
	pass: "inline-runtime", claim: "a check needs no call",
	kernel: increment, holds: lacks(ptx, `\bcall`),
}, {
	pass: "raise-alignment", claim: "four neighbours are one load",
	kernel: sumOfOwnFour, holds: has(ptx, `ld\.global\.nc\.v4\.u32`),
}}

func increment(_ gpu.Thread, x []int32) { x[0]++ }

func lookUpInArgument(_ gpu.Thread, table [512]int32, x []int32) { x[0] = table[x[0]] }

func element(x []int32, i int) int32 { return x[i] }

func sumByHelper(_ gpu.Thread, n int, x []int32, out *int32) {
	var sum int32
	for i := range n {
		sum += element(x, i)
	}
	*out = sum
}

func appendWithinArray(_ gpu.Thread, x []int32) {
	var room [4]int32
	list := room[:0]
	push := func(v int32) { list = append(list, v) }
	push(x[0])
	apply := func(f func(int32)) { f(x[1]) }
	apply(push)
	x[2] = list[0] + list[1]
}

type cursor struct {
	data []int32
	at   int
}

func sumByCursor(_ gpu.Thread, n int, x []int32, out *int32) {
	var sum int32
	for c := (&cursor{data: x}); c.at < n; c.at++ {
		sum += c.data[c.at]
	}
	*out = sum
}

func indices(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

func copyUntilZero(_ gpu.Thread, n int, from, to []int32) {
	for i := range indices(n) {
		if from[i] == 0 {
			break
		}
		to[i] = from[i]
	}
}

func sumOfThree(_ gpu.Thread, i, j, k int, x []int32, out *int32) { *out = x[i] + x[j] + x[k] }

// assertNotReserved has a number by which to find its test. No store may lie between that and its branch.
func assertNotReserved(t gpu.Thread, x *int32) {
	diag.Assert(t, diag.AssertSafety, *x != 12345, "%d is reserved", *x)
	*x--
}

func sumColumns(_ gpu.Thread, rows int, x []float32, out *[20]float32) {
	var sums [20]float32
	for row := range rows {
		for column := range sums {
			sums[column] += x[20*row+column]
		}
	}
	*out = sums
}

func hashHundred(_ gpu.Thread, x *[100]uint32) {
	var hash uint32
	//weft:unroll
	for i := range x {
		hash = (hash ^ x[i]) * 16777619
		x[i] = hash / (x[0] | 1) / (x[1] | 1) / (x[2] | 1)
	}
}

func foldEighty(_ gpu.Thread, x []uint32) {
	var words [80]uint32
	words[0], words[1] = x[0], x[1]
	for i := 2; i < len(words); i++ {
		words[i] = words[i-1]*words[i-2] + words[i/2]/(words[i-1]|1)
	}
	for i := len(words) - 1; i >= 0; i -= 2 {
		x[i] = words[i]
	}
}

func pickSquares(_ gpu.Thread, first int, x, out []int32) {
	for i := range 4 {
		out[i] = x[first+i*i]
	}
}

func sumOfWindow(_ gpu.Thread, centre, width int, x []int32, out *int32) {
	var sum int32
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			sum += x[centre+dy*width+dx]
		}
	}
	*out = sum
}

func sumAroundRing(t gpu.Thread, n int, x []int32, out *int32) {
	if i := t.Lane(); i < n {
		*out = x[i] + x[(i+1)%n] + x[(i+2)%n]
	}
}

func readBigEndian(t gpu.Thread, text []byte, out *uint32) {
	*out = binary.BigEndian.Uint32(text[4*t.Lane():])
}

func writeBigEndian(t gpu.Thread, word *uint64, text []byte) {
	binary.BigEndian.PutUint64(text[8*t.Lane():], *word)
}

func paintUpTo64(t gpu.Thread, x []int32) {
	for i := t.Lane(); i < 64 && i < len(x); i++ {
		x[i] = 7
	}
}

func sumOfFirst(_ gpu.Thread, n int, x []int32, out *int32) {
	var sum int32
	for i := range n {
		sum += x[i]
	}
	*out = sum
}

// sumUpToStoredLimit reads its limit on each trip.
func sumUpToStoredLimit(_ gpu.Thread, n *int, x []int32, out *int32) {
	var sum int32
	for i := 0; i < *n; i++ {
		sum += x[i]
	}
	*out = sum
}

func lookUp(_ gpu.Thread, keys []uint16, table []int32, out *int32) {
	var sum int32
	for _, key := range keys {
		sum += table[key]
	}
	*out = sum
}

// sumEveryThird has an index that could wrap, for all that libNVVM knows.
func sumEveryThird(_ gpu.Thread, first, n int32, x []int32, out *int32) {
	var sum int32
	for i := range n {
		sum += x[first+3*i]
	}
	*out = sum
}

// sumOfStoredCount reads its limit once. As that is no argument, the launch does not show it to be small.
func sumOfStoredCount(_ gpu.Thread, n *int, x []int32, out *int32) {
	var sum int32
	for i := range *n {
		sum += x[i]
	}
	*out = sum
}

func flipAll(t gpu.Thread, x []int32) {
	for i := t.Global().X; i < len(x); i += t.GlobalDim().X {
		x[i] ^= 1
	}
}

func countDivisors(_ gpu.Thread, n int, out *int) {
	count := 0
	for d := 1; d <= n; d++ {
		if n%d == 0 {
			count++
		}
	}
	*out = count
}

func reduceAll(_ gpu.Thread, modulus uint32, x []uint32) {
	for i := range x {
		x[i] %= modulus
	}
}

func hashTile(t gpu.Thread, x *uint32) {
	tile := gpu.Shared[[1024]uint32](t)
	tile[t.ThreadIdx().X] = *x
	t.Sync()

	var hash uint32
	for i := range tile {
		hash = (hash ^ tile[i]) * 16777619
		hash ^= hash >> 15
		hash += hash << 3
		hash ^= hash >> 11
		hash += hash << 7
		hash ^= hash >> 5
	}
	*x = hash
}

func sumOfOwnFour(t gpu.Thread, x []int32, out *int32) {
	i := 4 * t.Lane()
	*out = x[i] + x[i+1] + x[i+2] + x[i+3]
}

func translate(_ gpu.Thread, table, in, out []int32) {
	for i, v := range in {
		out[i] = table[v]
	}
}

func markUnseen(_ gpu.Thread, nodes, seen []int32) {
	for _, node := range nodes {
		if seen[node] == 0 {
			seen[node] = 1
		}
	}
}

func exchangeInSteps(t gpu.Thread, x *[64]int32) {
	lane := t.Lane()
	for step := 1; step <= 32; step *= 2 {
		x[lane/step*2*step+step] += x[lane]
		t.Sync()
	}
}

func moveCorner(t gpu.Thread, in, out [][4]float32) {
	if i := t.Global().X; i < min(len(in), len(out)) {
		box := in[i]
		box[0] += box[3]
		out[i] = box
	}
}

func countPresent(_ gpu.Thread, keys, counts []int32) {
	for _, key := range keys {
		if key >= 0 {
			counts[key]++
		}
	}
}

func countRoots(_ gpu.Thread, x []float32, counts []int32) {
	for _, v := range x {
		gpu.AtomicAdd(&counts[int(gpu.Sqrt(v))], 1)
	}
}

func copyCaptured(p *struct{ from, to []int32 }) func(i int) {
	return func(i int) { p.to[i] = p.from[i] }
}
