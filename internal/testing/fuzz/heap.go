package fuzz

import "strings"

// HeapSource is [Source] for functions that also allocate and use maps.
func HeapSource(first, count, perKernel int) string {
	helpers := strings.Replace(prelude, `"math"`, "\"maps\"\n\"math\"", 1) + accessHelpers + byteHelpers + heapHelpers
	write := func(out *strings.Builder, start, end int) string { return writeFunctions(out, start, end, true) }
	kind := programKind{prelude: helpers, check: "Check", batchType: "Batch", writeBatch: write}
	return kind.source(first, count, perKernel)
}

const heapHelpers = `
var _ = maps.Clone[map[int]int]

type key struct {
	n    int8
	x    float32
	text string
}

type link struct {
	value int
	next  *link
}

var primes = map[int]int{2: 0, 3: 1, 5: 2, 7: 3, 11: 4, 13: 5}

func digest(s string) (sum uint64) {
	for i := range len(s) {
		sum = sum*31 + uint64(s[i])
	}
	return sum
}

func counter(step int) func() int {
	total := 0
	return func() int {
		total += step
		return total
	}
}

//weft:noinline
func pushed(value int, rest *link) *link { return &link{value, rest} }

//weft:noinline
func tally(m map[int]int, k int) map[int]int {
	if m == nil {
		m = map[int]int{}
	}
	m[k]++
	return m
}
`

// declareHeap declares the variables that [heapStatements] use.
func (g *generator) declareHeap() {
	g.line("ints, other := make(map[int]int, %s), %s", g.choose("0 n m 9 intA&127"), g.choose("map[int]int{1:2} map[int]int(nil)"))
	g.line("keyed, anything, byLink := map[key]record{}, map[any]int{}, map[*link]int{}")
	g.line("floats, lists := map[float64]int{}, map[string][]int32{}")
	g.line("var list []int32\nvar text string\nvar head *link\nvar funcs []func() int")
}

// heapStatement writes a statement that allocates, or uses what has been allocated.
func (g *generator) heapStatement(depth int) {
	if depth > 0 && g.oneIn(4) { // so that tables and slices grow
		g.line("for k := range %s {", g.choose("3 9 n 5*m"))
		g.line("intA += k")
		defer g.line("}")
	}
	// The operands cannot panic, as Go leaves open whether that comes before the statement's own panic.
	g.mayPanic = false
	operands := strings.NewReplacer(
		"INDEX", "("+g.index()+")",
		"INT", g.expression("int", 1),
		"ELEM", g.expression("int32", 1),
		"FLOAT", g.expression("float64", 1),
		"TEXT", g.choose(`text text[len(text)/2:] "" "ab" string(rune(97+n))`),
		"KEY", g.choose(`key{int8A,0,text} key{int8(n),float32A,"ab"} key{1,float32(m),""}`),
		"ANY", g.choose(`n int8A float64A text head nil [2]any{m,text} key{n:int8B}`),
	)
	g.line("%s", operands.Replace(g.among(heapStatements...)))
}

// heapStatements give the same whatever order a map is gone through in, and whatever capacity append chooses.
var heapStatements = []string{
	"ints[INDEX] += INT",
	"ints[INT] = INDEX",
	"ints[intA] = ints[INDEX] + 1",
	"other[INDEX]++",
	"other = tally(other, INT)",
	"delete(ints, INDEX)",
	"delete(other, INDEX)",
	"if v, ok := ints[INDEX]; ok {\nintB += v\n}",
	"intB += len(ints) + other[INDEX] + primes[INDEX]",
	"other = ints",
	"other = maps.Clone(pick(n > m, ints, primes))",
	"if n == m {\nclear(other)\n}",
	"for k, v := range ints {\nif (k+v)&3 == m {\ndelete(ints, k)\n}\n}",
	"for k, v := range other {\nother[k] = v*3 + k\n}",
	"for k := range ints {\nif k&^31 == 0 {\nints[k+32] = k\n}\n}",
	"keyed[KEY] = *p",
	"q = keyed[KEY]",
	"delete(keyed, KEY)",
	"anything[ANY] += INT",
	"intB += anything[ANY]",
	"delete(anything, ANY)",
	"anything[pick[any](INDEX == 9, list, m)]++",
	"floats[FLOAT]++",
	"delete(floats, FLOAT)",
	"byLink[head] += INT",
	"lists[TEXT] = append(lists[TEXT], ELEM)",
	"copy(s, lists[TEXT])",

	"list = append(list, ELEM)",
	"list = append(list[:len(list):len(list)], u[:min(m, len(u))]...)",
	"list = make([]int32, INDEX&15)",
	"list = list[len(list)/3:]",
	"list[INDEX]++",
	"copy(list, s)",
	"if len(text) < 200 {\ntext += TEXT + \"é\"\n}",
	"text = string(append([]byte(text[len(text)/2:]), uint8A))",
	"text = string([]rune(TEXT))",
	"head = &link{INT, head}",
	"head = pushed(INT, head)",
	"if head != nil {\nhead.value++\nhead = pick(n > m, head.next, head)\n}",
	"p = &record{int8: int8B, array: p.array}",
	"funcs = append(funcs, counter(INT))",
	"{\nown := INT\nfuncs = append(funcs, func() int {\nown += int(int8A)\nreturn own\n})\n}",
	"if len(funcs) > 0 {\nv := funcs[n%len(funcs)]()\nintB += v\n}",
}

// heapChecksum adds all that to the sum. The terms of a map are added up, which takes no order.
const heapChecksum = `for _, each := range [...]map[int]int{ints, other} {
	sum *= 31
	for k, v := range each {
		sum += uint64((k*7 + 1) * (v + 3))
	}
}
for k, v := range keyed {
	sum += (uint64(k.n) + canonical(float64(k.x)+1) + digest(k.text) + 1) * uint64(v.array[0]+int32(v.int8)+5)
}
for k, v := range floats {
	sum += (canonical(k) + 9) * uint64(v)
}
for _, v := range anything {
	sum += uint64(v*v + 11)
}
for k, v := range lists {
	sum += (digest(k) + 1) * uint64(len(v)+int(v[0]))
}
for _, v := range list {
	sum = sum*31 + uint64(v)
}
for l := head; l != nil; l = l.next {
	sum = sum*31 + uint64(l.value+byLink[l])
}
for _, f := range funcs {
	v := f()
	sum = sum*31 + uint64(v)
}
sum = sum*31 + digest(text) + uint64(len(byLink)) + uint64(p.int8)`
