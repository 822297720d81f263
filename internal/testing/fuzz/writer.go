package fuzz

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// programKind is what the kinds of program differ in.
type programKind struct {
	prelude   string // the start of the file
	check     string // the function of this package that main calls
	batchType string // the type, also of this package, of which check takes a list

	// writeBatch writes the functions for the seeds from start up to end, and a kernel that calls them.
	// It returns their element of that list.
	writeBatch func(out *strings.Builder, start, end int) (literal string)
}

// source returns a main package with the functions of count seeds, from first on.
func (k programKind) source(first, count, perKernel int) string {
	var out, batches strings.Builder
	out.WriteString(k.prelude + helpers)
	end := first + count
	for start := first; start < end; start += perKernel {
		literal := k.writeBatch(&out, start, min(start+perKernel, end))
		fmt.Fprintf(&batches, "%s,\n", literal)
	}
	fmt.Fprintf(&out, "func main() { fuzz.%s([]fuzz.%s{\n%s}) }\n", k.check, k.batchType, &batches)
	return out.String()
}

// helpers are functions that all kinds of program call. Canonical gives the bits of a float, and the same for
// every NaN.
const helpers = `
// hide keeps an expression from being constant.
func hide[T any](x T) T { return x }

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func canonical(x float64) uint64 { return pick(x == x, math.Float64bits(x), 1) }
`

// The names of the types to choose from.
var (
	floats   = []string{"float32", "float64"}
	integers = strings.Fields("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64")
	numbers  = slices.Concat(floats, []string{"int", "int", "int32"}, integers)
)

func isFloat(t string) bool { return slices.Contains(floats, t) }

// Each use of a seed has a stream of random numbers of its own.
const (
	functionStream = iota
	inputStream
	formulaStream
	operandStream
	gridStream
	gridInputStream
	sharedStream
	sharedInputStream
	graphStream
	graphDataStream // must be last, as each round takes the next number
)

// These lie past the rounds of graphDataStream.
const (
	heapStream = 1<<32 + iota
	heapInputStream
	tileStream
	tileInputStream // must be last, as later launches take the next numbers
)

func newRandom(seed int, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(seed), stream))
}

// writer puts out source, and makes random choices for it.
type writer struct {
	*rand.Rand
	out *strings.Builder
}

func (w writer) line(format string, args ...any) { fmt.Fprintf(w.out, format+"\n", args...) }

// among returns one of the choices.
func (w writer) among(choices ...string) string { return choices[w.IntN(len(choices))] }

// choose is [writer.among] for choices with spaces between them.
func (w writer) choose(words string) string { return w.among(strings.Fields(words)...) }

// oneIn is true once in n times.
func (w writer) oneIn(n int) bool { return w.IntN(n) == 0 }
