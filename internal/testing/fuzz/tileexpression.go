package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// tileForm is what is known about a tile.
type tileForm struct {
	elem       string
	rows, cols int
	isSmall    bool // signed elements are from -3 to 3, which every type holds, and whose products have exact sums
}

func (f tileForm) transposed() tileForm { return tileForm{f.elem, f.cols, f.rows, f.isSmall} }

var (
	shortFloats   = strings.Fields("gpu.Float16 gpu.BFloat16 gpu.Float8E4M3 gpu.Float8E5M2")
	tileElements  = slices.Concat(numbers, shortFloats)
	addedElements = strings.Fields("int int32 int64 uint uint32 uint64 float32 float64")

	// factorsOf has the factors for each type of sum.
	factorsOf = map[string][]string{
		"float32": slices.Concat(shortFloats, shortFloats[:2], []string{"float32", "float32"}),
		"float64": {"float64"},
		"int32":   {"int8", "int8", "uint8", "int32"},
	}
)

func isInteger(t string) bool { return slices.Contains(integers, t) }

func toInt(elem, x string) string {
	if slices.Contains(shortFloats, elem) {
		x += ".Float32()"
	}
	return "int(" + x + ")"
}

// fromInt returns an element of a tile that follows from any int.
func fromInt(f tileForm, x string) string {
	if f.isSmall || !isInteger(f.elem) {
		x = "(" + x + ")%4"
	}
	if name, isShort := strings.CutPrefix(f.elem, "gpu."); isShort {
		return fmt.Sprintf("gpu.New%s(float32(%s))", name, x)
	}
	return fmt.Sprintf("%s(%s)", f.elem, x)
}

// length returns a power of two that keeps a tile small enough, given its other length.
func (w *tileWriter) length(other int) int {
	most := 1 << 12
	if w.oneIn(12) {
		most = 1 << 15
	}
	return max(min(1<<w.IntN(9)<<(w.IntN(12)/11*6), most/other), 1)
}

func (w *tileWriter) productLength() int {
	return []int{1, 4, 8, 16, 16, 32, 32, 64, 64, 128, 128}[w.IntN(11)]
}

func (w *tileWriter) sumForm() tileForm {
	return tileForm{w.choose("float32 float32 float32 int32 float64"), w.productLength(), w.productLength(), false}
}

func (w *tileWriter) anyForm() tileForm {
	if w.multiplies && w.oneIn(2) {
		return w.sumForm()
	}
	f := tileForm{elem: w.among(tileElements...), rows: w.length(1), isSmall: w.oneIn(2)}
	f.cols = w.length(f.rows)
	if len(w.tiles) > 0 && w.oneIn(2) {
		like := w.tiles[w.IntN(len(w.tiles))]
		f.rows, f.cols = like.rows, like.cols
	}
	if w.oneIn(2) {
		return f.transposed()
	}
	return f
}

// tile returns an expression for a tile of some form.
func (w *tileWriter) tile(f tileForm, depth int) string {
	if name := w.variable(f); name != "" && w.oneIn(1+depth*2) {
		return name
	}
	if depth <= 0 {
		return w.leaf(f)
	}
	depth--
	if w.multiplies && !f.isSmall && factorsOf[f.elem] != nil && max(f.rows, f.cols) <= 256 && w.oneIn(2) {
		product, first, second := w.factors(f)
		return fmt.Sprintf("%s(%s,\n%s,\n%s)", product,
			w.tile(f, depth), w.factor(first, depth), w.factor(second, depth))
	}
	if min(f.rows, f.cols) == 1 && w.oneIn(2) {
		return w.reduction(f, depth)
	}
	switch w.IntN(10) {
	case 0:
		return w.tile(f.transposed(), depth) + ".Transpose()"
	case 1:
		return fmt.Sprintf("tile.Broadcast(%s, %d, %d)", w.tile(w.partOf(f), depth), f.rows, f.cols)
	case 2:
		return w.conversion(f, depth)
	case 3, 4:
		return w.scan(f, depth)
	case 5:
		rows := tileForm{w.among(integers...), f.rows, 1, w.oneIn(2)}
		cols := tileForm{w.among(integers...), []int{1, f.rows}[w.IntN(2)], f.cols, true}
		return fmt.Sprintf("tile.Gather(%s,\n%s,\n%s)", w.view(f, ReadOnly), w.tile(rows, depth), w.tile(cols, depth))
	case 6:
		return w.leaf(f)
	}
	return w.mapping(f, depth)
}

// variable returns one that has the form, or "".
func (w *tileWriter) variable(f tileForm) string {
	choices := []string{""}
	for _, t := range w.tiles {
		t.isSmall = t.isSmall && f.isSmall
		if t.tileForm == f {
			choices = append(choices, t.name)
		} else if t.transposed() == f {
			choices = append(choices, t.name+".Transpose()")
		}
	}
	return w.among(choices[min(1, len(choices)-1):]...)
}

func (w *tileWriter) leaf(f tileForm) string {
	switch w.IntN(10) {
	case 0:
		return fmt.Sprintf("tile.Zeros[%s](%d, %d)", f.elem, f.rows, f.cols)
	case 1:
		return fmt.Sprintf("tile.Full(%d, %d, %s)", f.rows, f.cols, fromInt(f, w.number()))
	case 2:
		return fmt.Sprintf("tile.Generate(%d, %d, func(row, col int) %s {\n%s})",
			f.rows, f.cols, f.elem, w.body(f, "0"))
	}
	return w.load(f)
}

func (w *tileWriter) load(f tileForm) string {
	roles := []TileRole{ReadOnly, ReadOnly, ReadPlanes}
	if !f.isSmall {
		roles = append(roles, OwnPlane, OwnPlane, OwnRows)
	}
	view, indices := w.place(f, roles[w.IntN(len(roles))])
	return fmt.Sprintf("tile.Load(%s, %d, %d, %s)", view, f.rows, f.cols, indices)
}

// factors returns a function that multiplies, and the forms of its factors, for some sums.
func (w *tileWriter) factors(sums tileForm) (product string, first, second tileForm) {
	elem, k := w.among(factorsOf[sums.elem]...), w.productLength()
	product = "tile.MulAdd"
	if elem == "float32" && w.oneIn(2) {
		product = "tile.MulAddTF32"
	}
	return product, tileForm{elem, sums.rows, k, true}, tileForm{elem, k, sums.cols, true}
}

func (w *tileWriter) factor(f tileForm, depth int) string {
	switch w.IntN(6) {
	case 0, 1:
		return w.tile(f, depth)
	case 2:
		return w.load(f.transposed()) + ".Transpose()"
	}
	return w.load(f)
}

// partOf returns a form that can be broadcast to f.
func (w *tileWriter) partOf(f tileForm) tileForm {
	if w.oneIn(3) {
		f.rows = 1
	}
	if w.oneIn(3) {
		f.cols = 1
	}
	return f
}

// conversion leaves out what Go does not define: a negative float as an unsigned integer.
func (w *tileWriter) conversion(f tileForm, depth int) string {
	from := f
	from.elem = w.among(tileElements...)
	if f.isSmall || !isInteger(f.elem) || !isInteger(from.elem) {
		from.isSmall = true
		if f.elem[0] == 'u' || from.elem[0] == 'u' {
			from.elem = "int16"
		}
	}
	return fmt.Sprintf("tile.Convert[%s](%s)", f.elem, w.tile(from, depth))
}

func (w *tileWriter) mapping(f tileForm, depth int) string {
	var tiles, params, terms []string
	n := 1 + w.IntN(3)
	whole := w.IntN(n)
	for i := range n {
		input := tileForm{w.among(tileElements...), f.rows, f.cols, w.oneIn(2)}
		if w.multiplies && w.oneIn(2) {
			input.elem, input.isSmall = "float32", false
		}
		if len(w.tiles) > 0 && w.oneIn(2) {
			like := w.tiles[w.IntN(len(w.tiles))]
			input.elem, input.isSmall = like.elem, like.isSmall
		}
		if i != whole {
			input = w.partOf(input)
		}
		name := fmt.Sprint("e", i)
		tiles, params = append(tiles, w.tile(input, depth)), append(params, name+" "+input.elem)
		terms = append(terms, fmt.Sprint(toInt(input.elem, name), "*", 2*i+1))
	}
	return fmt.Sprintf("tile.%s(%s,\nfunc(row, col int, %s) %s {\n%s})", []string{"Map", "Map2", "Map3"}[n-1],
		strings.Join(tiles, ",\n"), strings.Join(params, ", "), f.elem, w.body(f, strings.Join(terms, " + ")))
}

// body returns that of a function of each element. All elements that panic do so with the same message.
func (w *tileWriter) body(f tileForm, start string) string {
	lines := []string{fmt.Sprintf("v := %s + row*%d + col/%d", start, w.IntN(4), 1+w.IntN(3))}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for range w.IntN(3) {
		switch w.IntN(10) {
		case 0:
			add("v += int(table[col+s&3+%s*(len(table)-s&3-%d)])", w.failsAsNumber(), f.cols-1)
		case 1:
			add("v += int(table[%d-row*%d-col-%s])", f.rows*f.cols-1, f.cols, w.failsAsNumber())
		case 8: // the check fails for the whole tile, but not where it is made
			add("if col >= n {\nv += int(table[col-n])\n}")
		case 2:
			add("v += entry(table, pick(%s, -2, v&63))", w.fails())
		case 3:
			add("if %s && row == %d && col == %d {\n%s\n}", w.fails(), w.IntN(f.rows), w.IntN(f.cols),
				w.among(`panic("element")`, `panic(fmt.Sprintf("v is %d", v))`))
		case 4:
			add("v += own[%d*(id+1)+col&3]", ownCells)
		case 5:
			add("v += %s", w.among("steps(v)", "fibonacci(v&3)"))
		case 6:
			add("{\nvar local [5]int\nlocal[v&3] = col\nv += local[row&3]\n}")
		case 7:
			add("%s", strings.Repeat("v = v*31 ^ v>>7 + row\n", 1+w.IntN(60)))
		default:
			add("if v&1 == 0 {\nv -= %s\n}", w.number())
		}
	}
	if w.allocates && f.rows*f.cols <= 1024 {
		add("var list []int\nfor i := range pick(row+col == 1, 70, v&3) {\nlist = append(list, i+v)\n}")
		add("for _, x := range list {\nv += x\n}")
	}
	return fmt.Sprintf("%s\nreturn %s\n", strings.Join(lines, "\n"), fromInt(f, "v"))
}

// operator returns a function that commutes, and the form of the tiles from which it can make f.
func (w *tileWriter) operator(f tileForm) (function string, from tileForm) {
	result := w.among("max(a, b)", "min(a, b)")
	switch {
	case slices.Contains(shortFloats, f.elem):
		result = "pick(a.Float32() < b.Float32(), b, a)"
	case f.isSmall || w.oneIn(4):
	case isFloat(f.elem):
		result, f.isSmall = "a + b", true
	default:
		result = w.among("a + b", "a + b", "a ^ b", "a + b + 2*a*b")
	}
	check := ""
	if w.oneIn(6) {
		check = fmt.Sprintf("if %s {\npanic(\"operator\")\n}\n", w.fails())
	}
	return fmt.Sprintf("func(a, b %s) %[1]s {\n%sreturn %s\n}", f.elem, check, result), f
}

func (w *tileWriter) reduction(f tileForm, depth int) string {
	function, from := w.operator(f)
	axis := 0
	if f.rows > 1 || f.cols == 1 && w.oneIn(2) {
		axis, from.cols = 1, w.length(f.rows)
	} else {
		from.rows = w.length(f.cols)
	}
	return fmt.Sprintf("tile.Reduce(%s, %d, %s)", w.tile(from, depth), axis, function)
}

func (w *tileWriter) scan(f tileForm, depth int) string {
	function, from := w.operator(f)
	switch {
	case isInteger(f.elem) && !f.isSmall && w.oneIn(2):
		from.elem = "uint32"
		return fmt.Sprintf("tile.Convert[%s](tile.Scan(%s, %d, compose))", f.elem, w.tile(from, depth), w.IntN(2))
	case w.oneIn(2): // the last that is not zero
		function = fmt.Sprintf("func(a, b %s) %[1]s { return pick(%s != 0, b, a) }", f.elem, toInt(f.elem, "b"))
	}
	return fmt.Sprintf("tile.Scan(%s, %d, %s)", w.tile(from, depth), w.IntN(2), function)
}
