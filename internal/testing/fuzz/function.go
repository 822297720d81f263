package fuzz

import (
	"fmt"
	"strings"
)

// Source returns a program with the functions of count seeds, from first on. The same seed gives the same function.
// Its main function calls [Check].
func Source(first, count, perKernel int) string {
	helpers := prelude + accessHelpers + byteHelpers + recoverHelpers
	kind := programKind{prelude: helpers, check: "Check", batchType: "Batch", writeBatch: writeBatch}
	return kind.source(first, count, perKernel)
}

func writeBatch(out *strings.Builder, start, end int) (literal string) {
	for seed := start; seed < end; seed++ {
		g := &generator{writer: writer{Rand: newRandom(seed, functionStream), out: out}}
		g.function(seed)
	}

	w := writer{out: out}
	w.line("func kernel%d(_ gpu.Thread, seed int, in fuzz.Input, s, u []int32, out *uint64) {", start)
	w.line("switch seed {")
	for seed := start; seed < end; seed++ {
		w.line("case %d:", seed)
		w.line("*out = f%d(in, s, u)", seed)
	}
	w.line("}\n}")
	return fmt.Sprintf("{%d, %d, kernel%[1]d}", start, end)
}

const prelude = `package main

import (
	"math"
	"unsafe"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

type record struct {
	int8    int8
	float64 float64
	uint16  uint16
	array   [3]int32
}

// order holds indices that mostly fit the slices, once they are divided by 4.
var order = [24]uint8{7, 52, 13, 90, 0, 41, 66, 13, 28, 99, 5, 75, 34, 120, 19, 83, 2, 57, 140, 46, 11, 250, 63, 24}

func (r *record) mix(n int8) { r.int8, r.array[n&1] = r.int8*n+1, int32(r.uint16) }

//weft:noinline
func swapped(r record, n uint16) (record, uint16) {
	r.uint16, n = n, r.uint16
	return r, n
}

// whole converts a float only where Go defines the result.
func whole(x float64) int32 {
	if math.Abs(x) < 1e9 {
		return int32(x)
	}
	return -1
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}
`

// generator writes one function. Every function has the same variables, so any statement can use any of them:
//
//	s, u             slices of int32, which may overlap
//	n, m             small ints
//	int8A, int8B...  two of each number type
//	r, q, p          two records, and a pointer to one
//	grid, big, table arrays
//	sum              the result, into which all the others go at the end
type generator struct {
	writer
	counters []string // of the loops around the statement at hand
	loops    int      // how many there have been, for the names of their counters

	// A statement has at most one operation that may panic, as Go leaves open which of two comes first.
	mayPanic bool
}

// maxNesting is how deep statements lie within each other.
const maxNesting = 3

func (g *generator) function(seed int) {
	g.line("func f%d(in fuzz.Input, s, u []int32) (sum uint64) {", seed)
	g.declareVariables()
	for range 3 + g.IntN(6) {
		g.statement(maxNesting)
	}
	if seed%recoverEvery == 0 {
		g.recovering(maxNesting)
	}
	g.returnChecksum()
	g.line("}")
}

func (g *generator) declareVariables() {
	g.line("n, m := in.N, in.M")
	g.line("var r, q record")
	g.line("var grid [4][5]int16")
	g.line("var big [40]uint8")
	g.line("p := &r")
	g.line("table := in.Table")
	g.line("_, _, _, _, _, _ = n, m, p, grid, big, table")
	for _, t := range floats {
		g.line("%sA, %[1]sB := %[1]s(in.X), %[1]s(in.Y)", t)
	}
	for _, t := range integers {
		g.line("%sA, %[1]sB := %[1]s(in.A), %[1]s(%s)", t, g.choose("in.B n m"))
	}
}

// returnChecksum makes the result depend on every variable, so that a wrong one shows.
func (g *generator) returnChecksum() {
	for _, t := range floats {
		g.line("sum = sum*31 + canonical(float64(%sA)) + 3*canonical(float64(%[1]sB))", t)
	}
	for _, t := range integers {
		g.line("sum = sum*31 + uint64(%sA) + 3*uint64(%[1]sB)", t)
	}
	g.line("for _, e := range [...]record{r, q} {")
	g.line("sum = sum*31 + uint64(e.int8) + canonical(e.float64) + uint64(e.uint16) + " +
		"uint64(e.array[0]+2*e.array[1]+5*e.array[2])")
	g.line("}")
	g.line("return sum + uint64(grid[in.A&3][in.B&3]) + uint64(big[in.A&31]) + uint64(len(s)+7*len(u))")
}
