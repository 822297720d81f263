package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// TileSource is [Source] for functions of tiles. Each is a kernel by itself.
//
// All floats are whole numbers, so sums are exact in any order. A block writes only its own part of each output,
// or adds atomically, so the order of the blocks does not matter either.
func TileSource(first, count, _ int) string {
	return programKind{tilePrelude, "CheckTiles", "TileKernel", writeTileKernel}.source(first, count, 1)
}

const tilePrelude = `package main

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
	"github.com/weft-gpu/weft/tile"
)

var _ = fmt.Sprint

//weft:noinline
func steps(x int) (n int) {
	for x = x&15 + 1; x != 1; n++ {
		x = pick(x%2 == 0, x/2, 3*x+1)
	}
	return n
}

//weft:noinline
func entry(table []int32, i int) int { return int(table[i]) }

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

// compose takes the halves of a word for the line a*x + b. It is associative, and does not commute.
func compose(f, g uint32) uint32 {
	return (f>>16|1)*(g>>16|1)<<16 | (f*(g>>16|1)+g)&0xFFFF
}
`

// tileWriter writes one function of tiles.
type tileWriter struct {
	writer
	views []tileView
	tiles []tileVariable // those in scope
	loops []string       // the counters in scope
	names int
	sites int // the places that a launch can ask to panic, numbered from 1

	// Each function has only some features, as one may rule out the fast code for another.
	multiplies, asks, allocates bool
}

type tileVariable struct {
	name string
	tileForm
}

// tileView is a parameter.
type tileView struct {
	elem       string
	role       TileRole
	rows, cols int // of the first tile that it is used for
}

func writeTileKernel(out *strings.Builder, seed, _ int) string {
	var body strings.Builder
	w := &tileWriter{writer: writer{newRandom(seed, tileStream), &body}}
	w.multiplies, w.asks, w.allocates = !w.oneIn(3), w.oneIn(3), w.oneIn(8)
	w.statements(2+w.IntN(3), 2)

	var params, views strings.Builder
	for i, v := range w.views {
		axes := 2
		if v.role.hasPlanes() {
			axes = 3
		}
		fmt.Fprintf(&params, ", v%d gpu.View%d[%s]", i, axes, v.elem)
		fmt.Fprintf(&views, "fuzz.TileViewOf[%s](%d, %d, %d), ", v.elem, v.role, v.rows, v.cols)
	}
	w.out = out
	w.line("func kernel%d(b tile.Block, n, site int, table []int32, own []int%s) {", seed, &params)
	w.line("bi, bj, bk := b.Index3()\ngi, gj, _ := b.Grid()\nid := (bk*gj+bj)*gi + bi")
	w.line("s, failing := n, pick(id == %d, site, 0)\n_, _ = s, failing", failingTileBlock)
	w.line("%s}\n", &body)
	return fmt.Sprintf("{%d, kernel%d, %d, []fuzz.TileView{%s}}", seed, seed, w.sites, &views)
}

func (w *tileWriter) newName(prefix string) string {
	w.names++
	return fmt.Sprint(prefix, w.names)
}

// statements writes a scope. It stores the tiles that it has declared, so that they count.
func (w *tileWriter) statements(n, depth int) {
	outer := len(w.tiles)
	for range n {
		w.statement(depth)
	}
	for _, t := range w.tiles[outer:] {
		w.store(t.tileForm, t.name)
	}
	w.tiles = w.tiles[:outer]
}

func (w *tileWriter) statement(depth int) {
	switch choice := w.IntN(12); {
	case choice < 2 || len(w.tiles) == 0:
		w.declare(w.anyForm())
	case choice < 5:
		t := w.tiles[w.IntN(len(w.tiles))]
		w.line("%s = %s", t.name, w.tile(t.tileForm, 2))
	case choice < 7 && depth > 0:
		w.loop(func() { w.statements(1+w.IntN(2), depth-1) })
	case choice < 8 && depth > 0:
		w.line("if %s {", w.condition())
		w.statements(1, depth-1)
		w.line("} else {")
		w.statements(w.IntN(2), depth-1)
		w.line("}")
	case choice < 9 && w.multiplies:
		w.accumulate()
	case choice < 10:
		f := w.anyForm()
		w.store(f, w.tile(f, 2))
	default:
		w.scalarStatement()
	}
}

func (w *tileWriter) declare(f tileForm) string {
	name := w.newName("t")
	w.line("%s := %s", name, w.tile(f, 2))
	w.tiles = append(w.tiles, tileVariable{name, f})
	return name
}

func (w *tileWriter) loop(body func()) {
	counter := w.newName("k")
	w.line("for %s := range %s {\n_ = %[1]s", counter, w.choose("2 3 n n n+id%2 s&3"))
	w.loops = append(w.loops, counter)
	body()
	w.loops = w.loops[:len(w.loops)-1]
	w.line("}")
}

// accumulate writes the usual loop of a product, but with ways out between its loads and their use.
func (w *tileWriter) accumulate() {
	f := w.sumForm()
	sum := w.declare(f)
	product, first, second := w.factors(f)
	carried := ""
	if w.oneIn(3) {
		carried = w.declare(second)
	}
	w.loop(func() {
		x, y := w.newName("x"), w.newName("y")
		w.line("%s := %s", x, w.factor(first, 1))
		w.maybeLeave()
		w.line("%s := %s", y, w.factor(second, 1))
		w.maybeLeave()
		if carried != "" && w.oneIn(2) {
			w.line("%s, %s = %[2]s, %[1]s", y, carried)
		} else if carried != "" {
			w.line("%s = %s(%[1]s, %[3]s, %s)", sum, product, x, carried)
			w.maybeLeave()
		}
		w.line("if %s {", w.among("true", "true", w.condition()))
		w.line("%s = %s(%[1]s, %[3]s, %s)\n}", sum, product, x, y)
	})
}

func (w *tileWriter) maybeLeave() {
	if w.oneIn(4) {
		w.scalarStatement()
	}
}

func (w *tileWriter) condition() string {
	return fmt.Sprintf("(%s+%s)%%%d == 0", w.number(), w.number(), 2+w.IntN(2))
}

// number returns a small integer.
func (w *tileWriter) number() string {
	return w.among(slices.Concat(w.loops, w.loops, []string{"s", "id", "n", "1", "bj"})...)
}

// fails returns the condition of a new site.
func (w *tileWriter) fails() string {
	w.sites++
	return fmt.Sprint("failing == ", w.sites)
}

// failsAsNumber is [tileWriter.fails] as 1 or 0. It has no branch, so a check that depends on it can be hoisted.
func (w *tileWriter) failsAsNumber() string {
	w.sites++
	return fmt.Sprintf("(((failing^%d)-1)>>63&1)", w.sites)
}

func (w *tileWriter) scalarStatement() {
	cell := fmt.Sprintf("own[%d*(id+1)+(%s)&3]", ownCells, w.number())
	choice := w.IntN(6)
	if w.asks {
		choice = w.IntN(13)
	}
	switch {
	case choice < 2 && len(w.loops) > 0:
		w.line("if %s {\n%s\n}", w.condition(), w.choose("break continue"))
	case choice < 1:
		w.line("if %s && n > 2 {\nreturn\n}", w.condition())
	case choice < 3:
		w.line("if %s {\n%s\n}", w.fails(), w.among(`panic("scalar")`, `panic(fmt.Sprintf("s is %d", s))`, "return"))
	case choice < 4:
		read := w.among("int(table[%s])", "entry(table, %s)")
		w.line("s = "+read, fmt.Sprintf("pick(%s, -1, %s&7)", w.fails(), w.number()))
	case choice < 5:
		w.line("%s = %s", cell, w.number())
	case choice < 6:
		w.line("{\nall := [4]int(own[%d*(id+1):])\ns = all[%s&3] %% 4\n}", ownCells, w.number())
	case choice < 8:
		w.line("s = %s %% 4", cell)
	case choice < 9:
		w.line("%sgpu.AtomicAdd(&own[0], %s)", w.among("", "gpu.FenceDevice()\n"), w.number())
	case choice < 10:
		w.line("s = gpu.AtomicAdd(&%s, 1) %% 4", cell)
	case len(w.tiles) > 0:
		t := w.tiles[w.IntN(len(w.tiles))]
		element := fmt.Sprintf("%s.At((%s*5)&%d, (s-%d)&%d)", t.name, w.number(), t.rows-1, w.IntN(99), t.cols-1)
		w.line("s = %s %% 4", toInt(t.elem, element))
	}
}

// view returns a parameter for tiles of some form, which may be in use already.
func (w *tileWriter) view(f tileForm, role TileRole) string {
	wanted := tileView{f.elem, role, f.rows, f.cols}
	i := slices.IndexFunc(w.views, func(v tileView) bool {
		return v == wanted && !w.oneIn(3) || v.elem == f.elem && v.role == role && role != OwnRows && w.oneIn(3)
	})
	if i < 0 {
		i = len(w.views)
		w.views = append(w.views, wanted)
	}
	return fmt.Sprint("v", i)
}

// place returns a view and the indices of a tile in it.
func (w *tileWriter) place(f tileForm, role TileRole) (view, indices string) {
	if role == OwnRows {
		return w.view(f, role), "id, " + w.tileIndex()
	}
	turned := w.oneIn(5)
	if turned {
		f = f.transposed()
	}
	view = w.view(f, role)
	switch role {
	case OwnPlane:
		view += ".Plane(id)"
	case ReadPlanes:
		view += fmt.Sprintf(".Plane(%s)", w.among("id", "bk", "1", "n&1", w.number()+"&1"))
	}

	switch axis := w.IntN(2); w.IntN(14) {
	case 0:
		view += fmt.Sprintf(".Step(%d, %s)", axis, w.choose("-1 2 -2"))
	case 1:
		view += fmt.Sprintf(".Slice(0, %s&1, %s.Rows())", w.number(), view)
	case 2:
		view += fmt.Sprintf(".Slice(1, min(%s, %s.Cols()), %[2]s.Cols())", w.choose("1 16 n"), view)
	case 3:
		view += fmt.Sprintf(".Slice(%d, id&1, id&1+1)", axis)
	}
	if turned {
		view += ".Transpose()"
	}
	return view, w.tileIndex() + ", " + w.tileIndex()
}

func (w *tileWriter) tileIndex() string {
	if w.oneIn(16) {
		return w.choose("-1 s id-1 3 1<<32 -1<<40")
	}
	return w.among("0", "0", w.number()+"&1")
}

func (w *tileWriter) store(f tileForm, t string) {
	function, role := "Store", []TileRole{OwnPlane, OwnPlane, OwnRows}[w.IntN(3)]
	if slices.Contains(addedElements, f.elem) && w.oneIn(5) {
		function, role = "AtomicAdd", []TileRole{OwnPlane, Sums}[w.IntN(2)]
	}
	view, indices := w.place(f, role)
	w.line("tile.%s(%s, %s, %s)", function, view, indices, t)
}
