package fuzz

import (
	"fmt"
	"strings"
)

// GraphSource is [Source] for loops over graphs of data. Each seed has types of its own, and a function that builds a
// graph of them and returns a loop over it.
func GraphSource(first, count, _ int) string {
	kind := programKind{prelude: graphPrelude, check: "CheckGraphs", batchType: "GraphCase", writeBatch: writeGraphCase}
	return kind.source(first, count, 1)
}

const graphPrelude = `package main

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

var _, _, _, _ = gpu.WarpSize, slices.Clip[[]int], sync.NewCond, atomic.AddUint64

type counter uint32

func mix(h, x uint64) uint64 {
	h = (h ^ x) * 0x9e3779b97f4a7c15
	return h ^ h>>29 + 1
}

func bit(b bool) uint64 { return pick[uint64](b, 1, 0) }

func below(h uint64, n int) int { return int(uint32(h>>8) % uint32(n)) }

// cuts returns three indices in order, of which the last is at most n.
func cuts(h uint64, n int) (lo, hi, end int) {
	end = n - below(h, n+1)/2
	hi = end - below(h>>8, end+1)/2
	return below(h>>16, hi+1) / 2, hi, end
}

// These are for interfaces to hold, besides each seed's structs.
type (
	small   int16
	label   string
	nothing struct{}
	series  []float32
)

func (s small) read(int) uint64   { return uint64(s) }
func (l label) read(int) uint64   { return uint64(len(l)) + bit(l < "m") }
func (nothing) read(int) uint64   { return 5 }
func (s series) read(int) (h uint64) {
	for _, x := range s {
		h = mix(h, canonical(float64(x)))
	}
	return h
}

func plainFunc(depth int) uint64 { return 3 }
`

// graphWriter writes all that belongs to one seed.
type graphWriter struct {
	*typeSet
	recursive bool      // methods and closures call others in turn
	owned     *dataType // the iterations own one element each of a slice of these
}

func writeGraphCase(out *strings.Builder, seed, _ int) (literal string) {
	g := graphWriter{typeSet: newTypeSet(writer{newRandom(seed, graphStream), out}, seed)}
	g.recursive = g.oneIn(5)
	g.owned = g.ownedType() // which may declare a type, as cannot be done inside the function
	for _, t := range g.dynamic {
		g.drawDynamicTypes(t)
	}
	for _, s := range g.structs {
		g.methods(s)
	}

	g.line("func graph%d(b *fuzz.Builder) fuzz.GraphLoop {", seed)
	for _, t := range g.dynamic {
		g.makers(t)
	}
	switch g.choose("closure closure closure rows method kernel") {
	case "closure":
		g.closure("func(i int) {")
	case "rows":
		g.line("cols := b.Cols")
		g.closure("func(r, c int) { i := r*cols + c")
	case "method":
		g.method()
	default:
		g.kernel()
	}
	return fmt.Sprintf("{Seed: %d, Build: graph%[1]d, Optimize: %t}", seed, !g.oneIn(4))
}

// drawDynamicTypes chooses what an interface may hold.
func (g graphWriter) drawDynamicTypes(t *dataType) {
	if t.kind == funcData {
		return
	}
	for range 1 + g.IntN(3) {
		s := pickFrom(g.writer, g.structs)
		held := g.reference(pointerData, s, false)
		switch {
		case t.own:
		case t.kind == anyData && g.oneIn(2):
			if other := pickFrom(g.writer, g.pool); other.kind != interfaceData && other.kind != anyData {
				held = other
			}
		case g.byValue[s] && g.oneIn(2):
			held = s
		}
		t.holds = append(t.holds, held)
	}
}

// callee returns the scope of a method or a closure.
func (g graphWriter) callee(roots ...spot) *scope {
	s := &scope{typeSet: g.typeSet, roots: roots}
	if g.recursive {
		s.calls = "depth-1"
	}
	return s
}

// methods writes the methods read and write of a struct.
func (g graphWriter) methods(s *dataType) {
	receiver := spot{text: "n", typ: s}
	if g.byValue[s] {
		g.line("func (n %s) read(depth int) (h uint64) {", s.name)
	} else {
		g.line("func (n *%s) read(depth int) (h uint64) {\nif n == nil { return 1 }", s.name)
	}
	g.callee(receiver).reads(2)
	g.line("return h\n}")

	g.line("func (n *%s) write(h uint64) {", s.name)
	writing := scope{typeSet: g.typeSet, roots: []spot{{text: "(*n)", typ: s, inHost: true, writable: true}}}
	writing.statements(1)
	g.line("}")
}

// makers tells the builder how to make the values of an interface or func type.
func (g graphWriter) makers(t *dataType) {
	maker := func(write func()) {
		g.line("fuzz.Maker(b, func() %s {", t.name)
		write()
		g.line("})")
	}
	if t.kind == funcData {
		for range 1 + g.IntN(3) {
			maker(func() { g.makeFunc(t) })
		}
		return
	}

	for _, held := range t.holds {
		maker(func() {
			switch {
			case t.own:
				g.line("return fuzz.Mine[%s](b)", held.elem.name)
			case held.kind == pointerData && g.byValue[held.elem] && !held.own: // its method cannot take nil
				g.line("return fuzz.Somewhere[%s](b)", held.elem.name)
			default:
				g.line("return fuzz.Draw[%s](b)", held.name)
			}
		})
	}
	if !t.own {
		maker(func() { g.line("return fuzz.Draw[%s](b)", g.choose("small label nothing series")) })
	}
}

// makeFunc writes statements that return a func value.
func (g graphWriter) makeFunc(t *dataType) {
	s := pickFrom(g.writer, g.structs)
	switch {
	case t.own && g.oneIn(2):
		g.line("return fuzz.Mine[%s](b).write", s.name)
	case t.own:
		c := spot{text: "c", typ: pickFrom(g.writer, g.pool), inHost: true, writable: true}
		g.line("var calls int\nvar c %s\nfuzz.Hidden(b, &calls)\nfuzz.Variable(b, &c)", c.typ.name)
		g.line("return func(h uint64) {\ncalls++")
		if c.typ.kind != funcData {
			(&scope{typeSet: g.typeSet, roots: []spot{c}}).statements(1)
		}
		g.line("}")
	case g.oneIn(5):
		g.line("return plainFunc")
	case g.oneIn(3):
		g.line("return fuzz.Somewhere[%s](b).read", s.name)
	default:
		captured := g.callee(g.captures("c", 1+g.IntN(2))...)
		g.line("return func(depth int) (h uint64) {")
		captured.reads(2)
		g.line("return h\n}")
	}
}

// rootType returns one for a variable that paths start from.
func (g graphWriter) rootType() *dataType {
	if g.oneIn(3) {
		return pickFrom(g.writer, g.structs)
	}
	return pickFrom(g.writer, g.pool)
}

// captures declares variables for a closure. Go captures by reference those that have their address taken, and the
// graph may then point to them. The others it captures by value, if they are small.
func (g graphWriter) captures(prefix string, count int) (roots []spot) {
	for i := range count {
		v := spot{text: fmt.Sprint(prefix, i), typ: g.rootType()}
		if v.typ.kind != funcData && g.oneIn(2) {
			v.inHost = true
			g.line("var %s %s\nfuzz.Variable(b, &%[1]s)", v.text, v.typ.name)
		} else {
			g.line("%s := fuzz.Draw[%s](b)\n_ = %[1]s", v.text, v.typ.name)
		}
		roots = append(roots, v)
	}
	return roots
}

func (g graphWriter) ownedType() *dataType {
	s := pickFrom(g.writer, g.structs)
	switch g.choose("struct struct pointer pointer slice") {
	case "pointer":
		return g.reference(pointerData, s, true)
	case "slice":
		return g.reference(sliceData, s, true)
	}
	return s
}

// body writes the statements of iteration i. The variables owned and out are named with the prefix.
func (g graphWriter) body(prefix string, shared []spot) *scope {
	own := spot{text: prefix + "owned[i]", typ: g.owned, inHost: true, writable: true}
	s := &scope{typeSet: g.typeSet, roots: append([]spot{own, own}, shared...), calls: "depth"}
	g.line("const depth = 2\nh := mix(uint64(i), %d)\n_ = &%sowned[i]", g.seed, prefix)

	// A long body touches and writes nearly all fields, and so would hide it if the compiler overlooked one use.
	s.statements(pickFrom(g.writer, []int{1, 1, 2, 2, 3, 5, 8}))
	s.reads(g.IntN(3))
	g.line("%sout[i] = h", prefix)
	return s
}

// closure writes the rest of a function whose loop has a literal for its body, given how that starts.
func (g graphWriter) closure(start string) {
	shared := g.captures("v", 1+g.IntN(3))
	kept := pickFrom(g.writer, g.pool)
	g.line("owned, out := fuzz.Owned[%s](b), b.Results()", g.owned.name)
	g.line("var total uint64\nvar kept %s\nfuzz.Hidden(b, &total)\nfuzz.Hidden(b, &kept)", kept.name)

	helper := g.callee(shared...)
	helper.calls = "depth"
	g.line("helper := func(h uint64, depth int) uint64 {")
	helper.reads(1)
	g.line("return h\n}\n_ = helper")

	g.line("return fuzz.GraphLoop{Body: %s", start)
	s := g.body("", shared)
	if g.oneIn(2) {
		g.line("out[i] = helper(h, depth)")
	}
	if g.oneIn(3) {
		g.line("atomic.AddUint64(&total, h)")
	}
	if p, ok := s.findValue(kept); ok && kept.kind != funcData && g.oneIn(2) {
		s.at("if i == len(out)/2 { kept = "+p.text+" }", p)
	}
	g.line("}}\n}")
}

// method writes the rest of a function whose loop has a method value for its body, and that method.
func (g graphWriter) method() {
	shared := g.rootType()
	job := fmt.Sprint("job", g.seed)
	g.line("j := &%s{fuzz.Draw[%s](b), fuzz.Owned[%s](b), b.Results()}", job, shared.name, g.owned.name)
	g.line("return fuzz.GraphLoop{Body: j.run}\n}")

	g.line("type %s struct {\nshared %s\nowned []%s\nout []uint64\n}", job, shared.name, g.owned.name)
	if shared.canCopy() && g.oneIn(2) {
		g.line("func (j %s) run(i int) {", job)
	} else {
		g.line("func (j *%s) run(i int) {", job)
	}
	g.body("j.", []spot{{text: "j.shared", typ: shared}})
	g.line("}")
}

// kernel writes the rest of a function whose loop is also a kernel, with the data for its arguments.
func (g graphWriter) kernel() {
	target, elem := g.rootType(), g.rootType()
	pointer, slice := g.reference(pointerData, target, false), g.reference(sliceData, elem, false)
	parameters := fmt.Sprintf("p %s, s %s, owned []%s, out []uint64", pointer.name, slice.name, g.owned.name)
	const arguments = "p, s, owned, out"

	// A kernel's own slice arguments have no spare capacity.
	g.line("p, s := fuzz.Somewhere[%s](b), slices.Clip(fuzz.Draw[%s](b))", target.name, slice.name)
	g.line("owned, out := fuzz.Owned[%s](b), b.Results()", g.owned.name)
	g.line("return fuzz.GraphLoop{\nBody: func(i int) { body%d(i, %s) },", g.seed, arguments)
	g.line("Kernel: func(t gpu.Thread, %s) {", parameters)
	g.line("if i := t.Global().X; i < len(out) { body%d(i, %s) }\n},", g.seed, arguments)
	g.line("Args: []any{%s},\n}\n}", arguments)

	g.line("func body%d(i int, %s) {", g.seed, parameters)
	g.body("", []spot{{text: "p", typ: pointer}, {text: "s", typ: slice}})
	g.line("}")
}
