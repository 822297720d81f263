package fuzz

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// HeapSource is [Source] for functions that allocate, use maps and recover. Its main function calls [CheckHeaps].
func HeapSource(first, count, perKernel int) string {
	kind := programKind{
		prelude:    heapPrelude,
		check:      "CheckHeaps",
		batchType:  "HeapBatch",
		writeBatch: writeHeapBatch,
	}
	return kind.source(first, count, perKernel)
}

func writeHeapBatch(out *strings.Builder, start, end int) (literal string) {
	var names strings.Builder
	for seed := start; seed < end; seed++ {
		newAllocator(out, seed).function()
		fmt.Fprintf(&names, "f%d, ", seed)
	}

	w := writer{out: out}
	w.line("func kernel%d(t gpu.Thread, in [][2]int, out []int) {", start)
	w.line("a, b := in[t.Global().X][0], in[t.Global().X][1]")
	w.line("switch t.BlockIdx().X {")
	for seed := start; seed < end; seed++ {
		w.line("case %d:", seed-start)
		w.line("out[t.Global().X] = f%d(a, b)", seed)
	}
	w.line("}\n}")
	return fmt.Sprintf("{%d, kernel%[1]d, []func(a, b int) int{%s}}", start, &names)
}

// allocator writes one function, and those that it calls, from the rules in [heapKinds]. It keeps to a few kinds of
// value, so that their statements meet.
type allocator struct {
	writer
	seed     int
	kinds    []string
	recovers bool // the function does, so all that it runs may panic

	scope      []heapVariable
	names      int // how many have been given out
	statements int // how many more may be written
	nesting    int // of blocks
	inClosure  bool
}

type heapVariable struct{ name, kind string }

// These keep a function quick to compile, and what it allocates below a thread's limit.
const (
	heapStatements   = 6
	heapNesting      = 2
	heapOperandDepth = 2
)

func newAllocator(out *strings.Builder, seed int) *allocator {
	a := &allocator{
		writer:     writer{newRandom(seed, heapStream), out},
		seed:       seed,
		kinds:      []string{"int"},
		statements: heapStatements,
	}
	for range 2 {
		for kind := range strings.FieldsSeq(a.among(heapThemes...)) {
			if !slices.Contains(a.kinds, kind) {
				a.kinds = append(a.kinds, kind)
			}
		}
	}
	a.recovers = a.oneIn(3)
	return a
}

func (a *allocator) function() {
	a.scope = []heapVariable{{"a", "int"}, {"b", "int"}}
	var body strings.Builder
	for _, kind := range a.kinds[1:] {
		value := a.value(kind, 1)
		fmt.Fprintf(&body, "var %s %s = %s\n", a.declare(kind), heapKinds[kind].goType, value)
	}
	digest := a.digest(a.scope)
	if a.recovers {
		body.WriteString("defer rescue(&h)\n") // the digest calls closures, which may panic
		fmt.Fprintf(&body, "defer func() {\nh = h*31 + caught(recover())\n%s}()\n", digest)
		digest = ""
	}
	for a.statements > 0 {
		body.WriteString(a.statement())
	}
	a.line("type tag%d struct{}", a.seed)
	a.emit(fmt.Sprintf("f%d(a, b int) (h int) {\n%s%sreturn h\n}", a.seed, &body, digest))
}

// emit puts out a function. A call of a closure may lead to every other of its type in the kernel, which would make
// a batch slow to compile. So each seed has a type of its own for their parameter.
func (a *allocator) emit(function string) {
	if !a.oneIn(3) {
		a.line("//weft:noinline")
	}
	a.line("func %s", strings.ReplaceAll(function, "TAG", fmt.Sprint("tag", a.seed)))
}

// digest returns the statements that make h depend on all that the variables lead to.
func (a *allocator) digest(variables []heapVariable) string {
	var text strings.Builder
	for _, v := range variables {
		text.WriteString(strings.ReplaceAll(heapKinds[v.kind].digest, "@", v.name) + "\n")
	}
	return text.String()
}

func (a *allocator) declare(kind string) (name string) {
	a.names++
	name = fmt.Sprint(kind, "_", a.names)
	a.scope = append(a.scope, heapVariable{name, kind})
	return name
}

// variables returns the names of those of a kind that are in scope, the innermost last.
func (a *allocator) variables(kind string) (names []string) {
	for _, v := range a.scope {
		if v.kind == kind {
			names = append(names, v.name)
		}
	}
	return names
}

// hole matches what a rule leaves open; see [heapKind].
var hole = regexp.MustCompile(`[$@?#][a-z]+`)

// fits reports whether a rule can be used here. Depth is how many levels of operands it may have.
func (a *allocator) fits(rule string, depth int) bool {
	for _, h := range hole.FindAllString(rule, -1) {
		var ok bool
		switch kind := h[1:]; h[0] {
		case '$':
			ok = kind == "int" && depth >= 0 || depth > 0 && slices.Contains(a.kinds, kind)
		case '@':
			ok = len(a.variables(kind)) > 0
		case '?':
			ok = slices.Contains(a.kinds, kind)
		default:
			ok = a.hasRoomForBlock()
		}
		if !ok {
			return false
		}
	}
	// Closures call no others, or they might never end.
	return !a.inClosure || !strings.Contains(rule, "TAG{}")
}

// expand fills the holes of one of the rules that fit.
func (a *allocator) expand(rules []string, depth int) string {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return !a.fits(rule, depth) })
	outer := len(a.scope)
	defer func() { a.scope = a.scope[:outer] }()

	chosen := map[string]string{}
	return hole.ReplaceAllStringFunc(a.among(rules...), func(h string) string {
		kind := h[1:]
		switch h[0] {
		case '$':
			return a.value(kind, depth-1)
		case '?':
			chosen[kind] = a.declare(kind)
		case '#':
			return a.block(kind == "closure")
		}
		if chosen[kind] == "" {
			names := a.variables(kind)
			chosen[kind] = names[max(a.IntN(len(names)), a.IntN(len(names)))]
		}
		return chosen[kind]
	})
}

func (a *allocator) value(kind string, depth int) string {
	return a.expand(heapKinds[kind].values, depth)
}

func (a *allocator) hasRoomForBlock() bool { return a.nesting < heapNesting && a.statements > 0 }

func (a *allocator) block(isClosure bool) string {
	defer func(was bool) { a.inClosure = was }(a.inClosure)
	a.inClosure = a.inClosure || isClosure
	a.nesting++
	text := "\n" + a.statement()
	for a.statements > 0 && !a.oneIn(3) {
		text += a.statement()
	}
	a.nesting--
	return text
}

func (a *allocator) statement() string {
	a.statements--
	kind := a.among(a.kinds...)
	switch {
	case a.hasRoomForBlock() && !a.inClosure && a.oneIn(8):
		return a.call(kind)
	case a.hasRoomForBlock() && a.oneIn(3):
		return a.expand(heapControl, 1) + "\n"
	case a.recovers && a.oneIn(3):
		return a.expand(slices.Concat(heapUnwinding, heapKinds[kind].failures), 1) + "\n"
	}
	assignments := slices.Repeat([]string{fmt.Sprintf("@%s = $%[1]s", kind)}, 2)
	rules := slices.Concat(heapKinds[kind].statements, assignments, []string{"h = h*31 + $int"})
	return a.expand(rules, heapOperandDepth) + "\n"
}

// call writes a function that returns a value of some kind, and may call itself. It returns a statement that calls it.
func (a *allocator) call(kind string) string {
	a.names++
	name := fmt.Sprintf("f%d_%d", a.seed, a.names)
	kinds := []string{"int", a.among(a.kinds...), a.among(a.kinds...)}
	callWith := func(depth string) string {
		args := []string{depth}
		for _, k := range kinds {
			args = append(args, a.value(k, 1))
		}
		target := "_"
		if names := a.variables(kind); len(names) > 0 {
			target = a.among(names...)
		}
		const format = "{\nr, inner := %s(%s)\n%s = r\nh = h*31 + inner\n}\n"
		return fmt.Sprintf(format, name, strings.Join(args, ", "), target)
	}

	outer := a.scope
	a.scope = nil
	var params strings.Builder
	for _, k := range kinds {
		fmt.Fprintf(&params, ", %s %s", a.declare(k), heapKinds[k].goType)
	}
	first := a.value(kind, 1)
	result := a.declare(kind)
	body := fmt.Sprintf("%s = %s", result, first)
	if a.recovers && a.oneIn(2) {
		body += "\ndefer func() { h += caught(recover()) }()"
	}
	body += a.block(false)
	if a.oneIn(3) {
		body += fmt.Sprintf("if depth > 0 %s", callWith("depth-1"))
		body += a.digest(a.scope[1:2])
	}
	const format = "%s(depth int%s) (%s %s, h int) {\n%sreturn\n}"
	a.emit(fmt.Sprintf(format, name, &params, result, heapKinds[kind].goType, body))
	a.scope = outer

	return callWith("trips(" + a.value("int", 0) + ")")
}
