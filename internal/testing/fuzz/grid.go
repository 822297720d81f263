package fuzz

import (
	"fmt"
	"strings"
)

// GridSource returns a program with the grid functions of count seeds, from first on. Each has a kernel of its own.
// The same seed gives the same function. Its main function calls [CheckGrids].
func GridSource(first, count, _ int) string {
	kind := programKind{prelude: gridPrelude, check: "CheckGrids", batchType: "GridKernel", writeBatch: writeGridKernel}
	return kind.source(first, count, 1)
}

const gridPrelude = `package main

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

func clamp(i, n int) int { return min(max(i, 0), n-1) }
`

const gridParams = "w, h, r int, big int64, n fuzz.Narrow, a []int32, b []uint8, out []int32, total *int32"

func writeGridKernel(out *strings.Builder, seed, _ int) (literal string) {
	g := &gridGenerator{writer: writer{Rand: newRandom(seed, gridStream), out: out}}
	g.axes = anyOf(g.Rand, []int{1, 1, 1, 2, 2, 3})
	g.function(seed)

	g.line("func kernel%d(t gpu.Thread, %s) {", seed, gridParams)
	g.line("f%d(fuzz.PlaceOf(t), w, h, r, big, n, a, b, out, total)\n}", seed)
	return fmt.Sprintf("{%d, %d, kernel%[1]d, f%[1]d}", seed, g.axes)
}

// gridGenerator writes what one thread of a grid does, in the manner of everyday kernels. No two threads race.
//
//	x, y       the thread's place in the grid, whose planes lie below each other if it has three axes
//	w, h, r    small sizes, and big a number of any size
//	n          more numbers, of narrow types
//	a, b       slices that are only read
//	out[own]   the element that the thread writes; total is added to atomically
//	sum, k     what it computes, and an index that it moves on
type gridGenerator struct {
	writer
	axes     int
	counters []string // of the loops around the statement at hand
	loops    int      // how many there have been, for the names of their counters
}

func (g *gridGenerator) function(seed int) {
	g.line("func f%d(p fuzz.Place, %s) {", seed, gridParams)
	g.line("x, y, k, sum := p.Global.X, p.Global.Y, 0, int64(0)")
	if g.axes == 3 {
		g.line("y += p.Global.Z * p.Rows")
	}
	strides := g.axes == 1 && g.oneIn(2)
	switch {
	case strides:
		g.line("for x := x; x < w; x += p.Columns {\nown := x")
	case g.oneIn(4):
		g.line("own := y*p.Columns + x")
	case g.axes == 1:
		g.line("if %s {\nreturn\n}\nown := x", g.among("x >= w", "x < r || x >= w-r", "x >= len(out)"))
	default:
		g.line("own := y*w + x")
		g.line("if %s {\nreturn\n}", g.among("x >= w || y >= h", "x < 1 || y < 1 || x >= w-1 || y >= h-1"))
	}
	for range 1 + g.IntN(4) {
		g.statement(2)
	}
	g.line("out[own] %s int32(sum^sum>>32) + int32(k)", g.choose("= = +="))
	if strides {
		g.line("}")
	}
	g.line("_ = y\n}")
}

func (g *gridGenerator) statement(depth int) {
	switch choice := g.IntN(48); {
	case choice < 3 && depth > 0:
		g.line("if %s {", g.condition())
		g.statement(depth - 1)
		if g.oneIn(3) {
			g.line("} else {")
			g.statement(depth - 1)
		}
		g.line("}")
	case choice < 7 && depth > 0:
		g.loop(depth)
	case choice == 7:
		g.line("if %s {\n%s\n}", g.condition(), g.jump())
	case choice == 8:
		g.line(g.among("k++", "k--", "k += r", "k += 2", "k = x", "k -= y"))
	case choice == 9:
		g.line("{\nrow := a[%s]", g.among("y*w:(y+1)*w", "x:x+r", "y*w:", ":w", "x*r:(x+1)*r"))
		g.line("sum = sum*31 + int64(row[%s])\n}", g.index(1))
	case choice == 10:
		g.line(g.among(effects...))
	case choice < 14:
		g.window()
	case choice < 18:
		g.parting()
	case choice < 21:
		g.search()
	case choice == 21: // only some threads may fail, and after a write that must not be made twice
		g.line("%s\nsum += 1000 / int64(a[x])", g.among("out[own]++", "gpu.AtomicAdd(total, 1)"))
	case choice > 43:
		g.scatter()
	case choice > 41:
		g.binning()
	case choice > 39:
		g.record()
	case choice > 36:
		g.maskedGather()
	case choice > 32:
		g.gather()
	case choice < 27:
		g.line("sum = sum*31 + int64(%s)", g.number())
	default:
		g.line("sum = sum*31 + int64(%s[%s])", g.choose("a a b"), g.index(2))
	}
}

// effects write memory, or read what the thread may have written.
var effects = []string{
	"out[own] = int32(sum)", "gpu.AtomicAdd(total, int32(sum)+1)", "gpu.AtomicAdd(total, 3)", "sum += int64(out[own])",
}

// window writes a loop of a few trips that only loads.
func (g *gridGenerator) window() {
	g.line("for %s {", g.among("d := -1; d <= 1; d++", "d := range 3", "d := 2; d >= 0; d--", "d := 0; d < 8; d += 2"))
	index := g.among("x+d+1", "x+d+r", "clamp(x+d, w)", "clamp(y+d, h)*w+x", "(y+d+1)*w+x", "(x+d+w)%w", "d+1")
	g.line("sum = sum*31 + int64(%s[%s])\n}", g.choose("a a b"), index)
}

// search writes a loop whose counter is an index afterwards, when it may be past its end.
func (g *gridGenerator) search() {
	head := g.among("k = 0; k < r; k++", "k = 0; k <= r; k++", "k = 0; k <= w; k += 2", "k = 1; k < w; k += 4",
		"k = w + 3; k >= w; k--", "k = r; k > 0; k--")
	g.line("for %s {\n%s\n}", head, g.among("sum += int64(k)", "sum ^= int64(b[k])", "if b[k] == 7 {\nbreak\n}"))
	g.line("sum = sum*31 + int64(a[%s])", g.among("k", "k+x", "k*w+x"))
}

// gather writes a loop that writes, and takes its indices from memory.
func (g *gridGenerator) gather() {
	g.line("for %s {", g.among("d := range w", "d := range 2 * r", "d := r; d < h+4; d++", "d := w; d > 0; d -= 2",
		"d := range b[x]&15", "d := range a[x:x+r+3]", "d := range 12"))
	index := g.among("b[d]", "b[x+int(d)]", "a[x+int(d)]", "a[a[d]]", "int(b[d])+x", "int(a[d])*w", "a[int(d)*r]-1")
	if g.oneIn(3) {
		g.line("%s", g.among(effects...))
	}
	g.line("sum = sum*31 + int64(%s[%s])", g.choose("a b"), index)
	g.line(g.among("%s", "%s", "if sum&1 == 0 {\n%s\n}"), g.among(effects[:3]...))
	g.line("}")
}

// maskedGather writes a loop in which only some trips use the index that they have loaded.
func (g *gridGenerator) maskedGather() {
	g.line("for d := range %s {", g.choose("w r+3 12"))
	g.line("j := %s", g.among("int(a[x+d])-9", "int(b[d])-100", "int(a[d])*w", "x+d-r", "int(a[d])*r-x"))
	g.line("if %s {", g.among("j >= 0", "j >= 0", "j < w", "b[d] > 60", "j&1 == 0 && j > 0", "d != r"))
	g.line("sum %s int64(%s[%s])", g.choose("+= ^="), g.choose("a b"), g.choose("j j j+1 j<<1 j+x 1<<(j&7)"))
	if g.oneIn(3) {
		g.line("%s", g.among(effects...))
	}
	g.line("}\n}")
}

// scatter writes a loop that checks a computed index and then only writes.
func (g *gridGenerator) scatter() {
	g.line("for d := range %s {", g.choose("w r+3 12"))
	g.line("k = %s", g.among("int(out[own]&63)*d", "int(gpu.Sqrt(float32(x*d*int(a[d]))))*w",
		"int(float32(sum&255)*0.5)-d", "int(out[own]&7)-r+d"))
	isMasked := g.oneIn(2)
	if isMasked {
		g.line("if %s {", g.among("k < 2000", "k > -2", "d != r"))
	}
	g.line("_ = &%s[k]", g.choose("a b"))
	g.line("%s", g.among("out[own] = int32(k + d)", "gpu.AtomicAdd(total, int32(k))", "gpu.AtomicAdd(total, 1)"))
	if isMasked {
		g.line("}")
	}
	g.line("}")
}

// record reads neighbours from a place that is aligned only in some launches.
func (g *gridGenerator) record() {
	slice, start := g.choose("a a b"), g.among("x*w", "x*r", "y*w+4*x", "w+h", "x*r+w*2", "4*x+int(n.I8)", "(x+y)*2*h")
	for i := range anyOf(g.Rand, []int{2, 4, 4, 5, 8}) {
		g.line("sum = sum*3 + int64(%s[%s+%d])", slice, start, i)
	}
}

// binning makes an index of a float, which may be far out of an int32's range.
func (g *gridGenerator) binning() {
	number := g.among("x-r", "sum>>2", "big>>2", "int64(a[x])<<(x&31)", "-x<<29", "math.MaxInt32+int64(x-3)")
	test := g.among("bin < w", "bin >= 0 && bin < w", "bin >= 0 && bin <= r", "uint(bin) < 30", "bin != 3", "bin > -w",
		"bin < int(big)", "bin == x")
	g.line("if bin := int(%s(%s) * %s); %s {", g.choose("float32 float64"), number, g.choose("1 0.75"), test)
	g.line("sum += int64(%s)\n}", g.among("a[bin]", "a[bin]", "b[bin+1]", "bin", "1"))
}

// parting writes a branch on which the threads of a bundle may disagree, with no loop in it.
func (g *gridGenerator) parting() {
	arm := func() string {
		return g.among("k = 1", "k = r", "sum += int64(a[x])", "sum ^= int64(b[x+r])", "sum = sum*31 + int64(a[b[x]])",
			g.among(effects...), g.among(effects...), g.among(effects...)+"\n"+g.jump())
	}
	cond := g.among("a[x] > 15", "b[x]&1 == 0", "(x+y)%3 == 0", "(x^y)&1 == 0", "x+y < r+2", "x+y == r", "x+y != w/2")
	g.line("if %s {\n%s", cond, arm())
	if g.oneIn(2) {
		g.line("} else {\n%s", arm())
	}
	g.line("}")
}

func (g *gridGenerator) jump() string {
	if len(g.counters) == 0 {
		return "return"
	}
	return g.choose("continue continue break return")
}

// loopHeads have I for the counter, and N for a bound.
var loopHeads = []string{
	"I := range N", "I := range N", "I := 0; I < N; I++", "I := 0; I <= N; I += 2", "I := 0; I < N; I += 4",
	"I := N; I > 0; I--", "I := N - 1; I >= 0; I -= 3", "I := -1; I <= 1; I++", "I := -r; I <= r; I++", "I := range 3",
	"I := x & 3; I < N; I += 4", "I := 0; I != max(N, 0); I++",
	"I := 1; I < N; I += max(r, 1)", "I := N; I > 0; I /= 2",
}

func (g *gridGenerator) loop(depth int) {
	bound := g.among("r", "r", "w", "h", "r + 1", "min(x, 5)", "int(b[x] & 3)", "(w - r)", "int(n.I8)")
	g.loops++
	counter := fmt.Sprint("i", g.loops)
	g.line("for %s {", strings.NewReplacer("I", counter, "N", bound).Replace(g.among(loopHeads...)))
	g.counters = append(g.counters, counter)
	g.line("sum += int64(%s)", g.among(counter, "a[max("+counter+", 0)]", "b[r+"+counter+"]"))
	for range 1 + g.IntN(2) {
		g.statement(depth - 1)
	}
	g.counters = g.counters[:len(g.counters)-1]
	g.line("}")
}

func (g *gridGenerator) condition() string {
	if g.oneIn(4) {
		return g.among("sum&1 == 0", "sum > 100", "a[x] > 5", "x&1 == 0")
	}
	return fmt.Sprint(g.index(g.IntN(2)), " ", g.choose("< < <= > >= == !="), " ", g.choose("w h w-1 r 0 3 y"))
}

// indexForms have A and B for smaller indices.
var indexForms = []string{
	"A + B", "A + 1", "A - 1", "A - B", "A*w + B", "y*w + x + A", "(y+A)*w + x", "2*A + 1", "A * r", "A + r",
	"clamp(A-B, w)", "clamp(y+A-r, h)*w + clamp(x+B, w)", "min(A, B)", "max(A-1, 0)", "w - 1 - A",
	"(A+1) % w", "(A-B+w) % w", "(y+A+h)%h*w + x", "A / max(r, 1)", "A % (r+1)", "A / w", "A % h",
	"A >> 1", "A & 7", "A << 2", "A + int(n.I8)", "A + int(n.U8)", "int(uint8(A) + n.U8)", "int(uint32(A) + n.U32)",
	"int(int32(A) * int32(w))", "int(uint8(A + 250))", "int(uint32(A) % uint32(w))", "int(b[A]) & 15", "int(a[A])",
}

func (g *gridGenerator) index(depth int) string {
	if depth == 0 || g.oneIn(4) {
		if len(g.counters) > 0 && g.oneIn(2) {
			return g.among(g.counters...)
		}
		if g.oneIn(8) {
			return g.place()
		}
		return g.choose("x x x x y y k r")
	}
	parts := strings.NewReplacer("A", g.index(depth-1), "B", g.index(depth-1))
	return "(" + parts.Replace(g.among(indexForms...)) + ")"
}

// place returns something that tells a thread how its grid is divided into blocks.
func (g *gridGenerator) place() string {
	return "p." + g.choose("Thread Block Threads Blocks") + "." + string("XYZ"[g.IntN(g.axes)])
}

// numberForms need more than 32 bits in some launches, or divide such numbers.
var numberForms = []string{
	"A", "A * int(big)", "A + int(big)", "(A + int(big)) / w", "(A * 0x1234567) % w", "A << 28", "A*A*A*A*A*A*A",
	"uint32(sum) % uint32(w)", "uint32(sum) / uint32(big)", "uint64(sum) % uint64(big)", "uint64(sum) / uint64(h)",
	"(sum & 0x7fffffff) / big", "(sum & 0x7fffffff) % big", "int32(sum) / int32(r)", "int(big) - A", "(A - r) >> 1",
	"uint32(sum) / n.U32", "uint32(A) % n.U32", "int32(A) / n.I32", "A * int(n.I32)", "A * int(n.U32)", "A / int(n.I8)",
	"uint64(sum) / uint64(n.U32)", "A % int(big)",
}

func (g *gridGenerator) number() string {
	if g.oneIn(6) {
		return g.place()
	}
	return strings.ReplaceAll(g.among(numberForms...), "A", g.index(1))
}
