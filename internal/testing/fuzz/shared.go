package fuzz

import (
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/gpu"
)

// SharedSource is [Source] for kernels that write shared memory and then read it. Many write all that they read, and
// the others just fail to. Its main function calls [CheckShared].
func SharedSource(first, count, _ int) string {
	kind := programKind{
		prelude:    sharedPrelude,
		check:      "CheckShared",
		batchType:  "SharedKernel",
		writeBatch: writeSharedKernel,
	}
	return kind.source(first, count, 1)
}

const sharedPrelude = `package main

import (
	"math"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

//weft:noinline
func load(p *int32) int32 { return *p }
`

var sharedBlocks = []gpu.Dim{{X: 8, Y: 1}, {X: 8, Y: 4}, {X: 5, Y: 3}, {X: 32, Y: 2}}

// sharedWriter writes one kernel. Between two barriers that only reads, or adds, or stores one number, so the order
// of the threads never matters. A row of the array has an element for each thread, and may have one more.
type sharedWriter struct {
	writer
	rows   int
	stored int // the number of the latest phase that stores
}

func writeSharedKernel(out *strings.Builder, seed, _ int) (literal string) {
	w := &sharedWriter{writer: writer{Rand: newRandom(seed, sharedStream), out: out}}
	w.rows = 1 + w.IntN(3)
	block := anyOf(w.Rand, sharedBlocks)

	w.line("func kernel%d(t gpu.Thread, n int, own [64]int, out []int32) {", seed)
	w.line("const threads, rows, padding = %d, %d, %d", block.X*block.Y, w.rows, w.IntN(2))
	w.line("s := %s", w.among(
		"gpu.Shared[[rows][threads+padding]int32](t)", "gpu.Shared[[rows][threads+padding]int32](t)",
		"gpu.DynamicShared[[threads+padding]int32](t)"))
	w.line("i := t.ThreadIdx().Y*%d + t.ThreadIdx().X", block.X)
	for range 1 + w.IntN(2) {
		w.phases(2)
	}
	w.line("}")
	return fmt.Sprintf("{%d, gpu.Dim{X: %d, Y: %d}, kernel%[1]d}", seed, block.X, block.Y)
}

// phases writes code with barriers, which all threads that have not returned must reach.
func (w *sharedWriter) phases(depth int) {
	if depth > 0 && w.oneIn(3) {
		w.line("%s {", w.among("if "+w.uniform(), "for range n", "for range 2"))
		w.phases(depth - 1)
		w.line("}")
		return
	}

	if w.oneIn(10) {
		w.line("gpu.AtomicAdd(&s[0][%s], 1)", w.column())
		w.line("t.Sync()")
	}
	w.stored++
	for range 1 + w.IntN(2) {
		w.overRows(func(row string) { w.store(row, 2) })
	}
	w.line("t.Sync()")
	w.overRows(w.read)
	w.line("t.Sync()")
}

// overRows writes a statement for one row, or a loop of it.
func (w *sharedWriter) overRows(statement func(row string)) {
	if w.oneIn(4) {
		statement(fmt.Sprint(w.IntN(w.rows)))
		return
	}
	w.line("for %s {", w.among(
		"j := range rows", "j := range rows", "j := 0; j < rows; j++", "j := rows - 1; j >= 0; j--",
		"j := 0; j < rows; j += 2", "j := range min(rows, n)"))
	statement("j")
	w.line("}")
}

func (w *sharedWriter) store(row string, depth int) {
	switch choice := w.IntN(12); {
	case depth == 0 || choice > 6:
		w.line("s[%s][%s] = %d", row, w.column(), w.stored)
	case choice == 0:
		w.line("for k := i; k < threads+%s; k += %s {", w.choose("0 padding"), w.choose("threads threads 3"))
		w.line("s[%s][k] = %d\n}", row, w.stored)
	case choice == 1 || choice == 4:
		w.line("if %s {\nreturn\n}", w.among(w.uniform(), w.condition(), "i > threads/2+n"))
		w.store(row, depth-1)
	case choice == 2:
		w.line("%s {", w.among("if "+w.condition(), "for range n", "for range i % 3", "for range own[i] + 1"))
		w.store(row, depth-1)
		w.line("}")
	case choice == 3:
		w.line("for k := range 2 {\nif k == %d && %s {\n%s\n}", w.IntN(2), w.condition(), w.choose("break continue"))
		w.store(row, depth-1)
		w.line("}")
	default:
		w.line("if %s {", w.condition())
		w.store(row, depth-1)
		w.line("} else {")
		w.store(row, depth-1)
		w.line("}")
	}
}

func (w *sharedWriter) read(row string) {
	element := fmt.Sprintf("s[%s][%s]", row, w.among(w.column(), w.column(), "threads-1-i", "i+padding"))
	switch w.IntN(12) {
	case 0:
		element = "load(&" + element + ")"
	case 1:
		element = fmt.Sprintf("*pick(%s, &s[0][0], &%s)", w.condition(), element)
	}
	w.line("out[t.BlockIdx().X*threads+i] += %d * %s", 1+w.IntN(9), element)
}

// column returns an index below the number of threads. Over all threads, about half of these reach every element.
func (w *sharedWriter) column() string {
	return w.among("i", "i", "i", "i", "threads-1-i", "(i+1)%threads", "i*7%threads",
		"i/2", "max(i, 1)", "min(i, threads-2)", "uint(i+n)/2%threads", "uint(own[i])%threads")
}

// uniform returns a condition that is the same for all threads of a block.
func (w *sharedWriter) uniform() string {
	return w.among("n > 0", "n < 2", "t.BlockIdx().X == 0", "t.BlockIdx().X < n")
}

func (w *sharedWriter) condition() string {
	return w.among(w.uniform(), "i%2 == 0", "i < threads-1", "i > n", "own[i] > 0", "t.ThreadIdx().Y == 0")
}
