package fuzz

import "fmt"

// block writes the statements inside one that may nest depth deep.
func (g *generator) block(depth int) {
	for range 1 + g.IntN(3) {
		g.statement(depth - 1)
	}
}

// statement writes one in which others nest at most depth deep. If the kind that it draws is not possible here,
// it writes an assignment.
func (g *generator) statement(depth int) {
	g.mayPanic = true
	t := g.among(numbers...)
	mayNest, inLoop := depth > 0, len(g.counters) > 0
	switch choice := g.IntN(30); {
	case mayNest && choice < 5:
		g.loop(depth)
	case mayNest && choice < 7:
		g.ifElse(depth)
	case mayNest && choice == 7:
		g.switchOnInt(depth)
	case inLoop && choice == 8:
		g.line("if %s {", g.condition(1))
		g.line("%s", g.among("break", "continue", "return sum + 1"))
		g.line("}")
	case choice == 9:
		g.line("%s", g.among(memoryStatements...))
	case choice == 10:
		g.line(g.among(riskyStatements...), g.index())
	case choice == 19:
		g.recurrence()
	case choice == 20 || choice == 21:
		g.vectorBranch(depth)
	case choice > 27:
		g.gather()
	case choice > 25:
		g.wordOfBytes()
	case choice > 23:
		g.neighbours()
	case choice > 21:
		g.hintedStatement()
	case choice < 14: // the type of the slices' elements
		g.line("%s %s %s", g.element("int32"), g.choose("= += ^="), g.expression("int32", 2))
	default:
		g.line("%s %s %s", g.element(t), g.choose("= = += -="), g.expression(t, 3))
	}
}

// memoryStatements copy and alias whole records, arrays and slices.
var memoryStatements = []string{
	"r, q = q, r",
	"p = pick(n > m, &q, p)",
	"p.mix(int8A)",
	"q, uint16A = swapped(*p, uint16B)",
	"copy(s, u)",
	"copy(p.array[:], s)",
	"s, u = u, s",
	"grid[n&3] = grid[m&3]",
	"copy(big[n&7:], big[m&15:])",
	"clear(u[:len(u)/4])",
	"func() { intA++; q.int8-- }()",
	"table = in.Table",
	"table[n&7], in.Table[m] = table[m], int32A",
	"if r == q {\nsum++\n}",
}

// riskyStatements each take an index, and panic for some.
var riskyStatements = []string{
	"s = s[%s:]",
	"u = u[:%s]",
	"u = s[1:%s]",
	"u = s[(%[1]s)*m : (%[1]s+1)*m]",
	"if %s == 7 {\npanic(\"seven\")\n}",
	"p = pick(%s != 5, p, nil)\np.int8++\np = &q",
}

// neighbours writes accesses whose indices differ by constants, in any order, or a short loop that makes them.
func (g *generator) neighbours() {
	slice, index := g.choose("s u"), g.index()
	if g.oneIn(3) {
		g.line("for k := range %s {", g.choose("2 3 5"))
		g.line("int32A = int32A*3 + %s[%s+%s]", slice, index, g.choose("k k*k 2-k k%(m&3+1)"))
		g.line("}")
		return
	}
	for range 3 + g.IntN(3) {
		element := fmt.Sprintf("%s[%s+%d]", slice, index, g.IntN(7)-1)
		g.line(g.among("int32A = int32A*3 + %s", "int32B ^= %s", "%s++"), element)
	}
}

// recurrence writes a loop down a column that reads what its last trip has written, or just fails to.
func (g *generator) recurrence() {
	header, previous := "for k := 1; k < %s; k++ {", "k-1"
	if g.oneIn(2) {
		header, previous = "for k := %s - 2; k >= 0; k-- {", "k+1"
	}
	slice, width, column := g.choose("s u"), g.choose("m m (m&3) 3 9"), g.choose("0 1 n&1")
	element := func(slice, row string) string { return fmt.Sprintf("%s[(%s)*%s+%s]", slice, row, width, column) }

	g.line(header, g.choose("n n&7 len(s)/9"))
	g.line("last := %s", element(g.among(slice, slice, slice, "u"), g.among(previous, previous, previous, "k/2", "1-k")))
	g.line(g.among("%s", "%s", "%s", "if last&1 == 0 {\n%s\n}"), element(slice, "k")+" += 3*last + 1")
	if g.oneIn(3) { // this may overwrite it
		g.line("%s ^= int32A", g.among("u[k]", "s[1]", element("u", "k")))
	}
	g.line("}")
}

// gather writes a loop that writes, and takes its indices from memory. Those that never change can be read ahead.
func (g *generator) gather() {
	header := g.among("for k := range %s {", "for k := m; k < %s; k++ {",
		"for k := %s; k >= 0; k-- {", "for k := 1; k <= %s; k += 2 {")
	g.line(header, g.choose("n+3 2*n+m 3*n len(s)/2 4 8 21"))
	loaded := g.choose("order[k] order[k] order[k+m] order[order[k]/4] order[k*k&15] in.Table[k] s[k]")
	g.line("loaded := int(%s)", loaded)
	if g.oneIn(4) {
		g.line("%s", g.among("s[k]++", "if loaded == 13 {\ncontinue\n}", "if k == m+9 {\nbreak\n}"))
	}
	index := g.choose("loaded/3 loaded/4 loaded/4-m loaded&31 (loaded+k)>>2")
	g.line(g.among(gatherStatements...), g.choose("s u"), index)
	g.line("}")
}

// gatherStatements each take a slice and an index.
var gatherStatements = []string{
	"%s[%s] += int32(k)",
	"big[k&31] += uint8(%s[%s])",
	"u[k] = %s[%s]",
	"if %[1]s[%[2]s] > 9 {\n%[1]s[%[2]s] = int32A\n}",
	"int32B = int32B*5 + %s[%s]\nq.array[k&1] ^= int32B",
}

func (g *generator) ifElse(depth int) {
	g.line("if %s {", g.condition(2))
	g.block(depth)
	g.line("} else {")
	g.block(depth)
	g.line("}")
}

func (g *generator) switchOnInt(depth int) {
	g.line("switch %s & 3 {", g.expression("int", 1))
	g.line("case 0, 2:")
	g.block(depth)
	g.line("%s", g.among("", "fallthrough"))
	g.line("case 1:")
	g.block(depth)
	g.line("}")
}

func (g *generator) loop(depth int) {
	g.loops++
	counter := fmt.Sprint("i", g.loops)
	g.loopHeader(counter)
	g.line("sum += uint64(%s)", counter)

	g.counters = append(g.counters, counter)
	g.block(depth)
	g.counters = g.counters[:len(g.counters)-1]
	g.line("}")
}

// loopHeader opens a loop that makes few trips, and declares its counter i as an int.
func (g *generator) loopHeader(i string) {
	limit := g.choose("n m len(s) len(u) len(s)-1 n-m 4 int(uint8B&15)")
	kind := g.IntN(11)
	if kind > 0 && g.oneIn(5) {
		g.line("//weft:unroll %s", g.among("", "", "1", "2", "4"))
	}
	switch kind {
	case 0: // over an int, a slice or an iterator
		g.line("for %s := range %s {", i, g.among(limit, "s", "upTo("+limit+")"))
	case 1: // over elements
		g.line("for %s, e := range %s {", i, g.choose("s u p.array"))
		g.line("sum += uint64(e)")
	case 2: // downwards
		test, step := g.choose("> >="), 1+g.IntN(3)
		g.line("for %s := %s; %s %s 0; %s -= %d {", i, limit, i, test, i, step)
	case 3: // in another type
		t := g.choose("uint8 int8 int32 uint32 uint")
		g.line("for narrow := %s(n); narrow < %s(m&31); narrow += 3 {", t, t)
		g.line("%s := int(narrow)", i)
	case 4: // by constants alone
		g.line(g.among(constantLoops...), i)
	case 5: // over all of an array that is too long to be unrolled for less
		g.line("for %s := range big {", i)
		g.line("big[%[1]s] += uint8(%[1]s) ^ uint8A", i)
		g.line("}")
		g.line("for %s := range %s {", i, limit)
	default: // upwards
		first, test, step := g.choose("0 0 1 m&3 -1"), g.choose("< < <="), g.choose("1 1 2 n&3+1")
		g.line("for %s := %s; %s %s %s; %s += %s {", i, first, i, test, limit, i, step)
	}
}

var constantLoops = []string{
	"for %s := range 3 {",
	"for %[1]s := -1; %[1]s <= 1; %[1]s++ {",
	"for %[1]s := 4; %[1]s > 0; %[1]s /= 2 {",
	"for %[1]s := 1; %[1]s < 9; %[1]s <<= 1 {",
	"for %[1]s := 6; %[1]s != 0; %[1]s -= 2 {",
}
