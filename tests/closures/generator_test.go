package closures_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// forms holds the ways to write each kind of code. A name in angle brackets is replaced by code of that kind, and # by
// a number that no other form has got. The code is compiled but never run. The first form of a kind ends the recursion.
var forms = map[string][]string{
	"var": {"a<digit>"},
	"int": {
		"<var>", "<var>", "<var>", "global", "(<int> + <int>)", "<int> - <int>", "-(<int>)", "*p<bit>", "s<bit>[<var>]",
		"r<bit>[<var>]", "m<bit>[<int>]", "q<bit>.a", "q<bit>.plus(<int>)", "q<bit>.add(<int>)",
		"pair.plus(q<bit>, <int>)",
		"use(q<bit>.plus, <int>)", "use(<int>, <int>)", "use(two(<int>, <int>))", "e<bit>.(int)", "(<-c<bit>)",
		"len(r<bit>)", "len(s<bit>[<var>:<var>:<var>])", "len(<array>)",
		"int(unsafe.Sizeof(<var>))", "int(unsafe.Sizeof(t<bit>))", "int(unsafe.Alignof(t<bit>+1))", "int(t<bit>)",
		"int(unsafe.Offsetof(b<bit>.held))", "use(b<bit>.held)", "use(pair{b: <int>, a: <int>})",
		"use(map[int]int{<var>: <int>, <var>: <int>})", "use([]int{2: <int>, 0: <int>})", "use([len(r<bit>)]int{})",
		"use(struct{ a0 int }{a0: <int>})", "use(make([]int, <var>, <var>))", "*new(<int>)", "min(<int>, <int>)",
		"use(&<var>)", "use(<bool>)", "func() int { <block>; return <int> }()",
		"use(func(a<digit> int) int { <block>; return <int> })",
	},
	"bool": {
		"<var> > 0", "<int> > <int>", "yes", "no", "<bool> && <bool>", "<bool> || <bool>", "<bool> && <bool>",
		"<bool> || <bool>", "no && <bool>", "yes || <bool>", "(<bool>)", "!(<bool>)", "!no", "len(r<bit>) > 0",
	},
	"block": {
		"<simple>", "", "<statement>", "<statement>\n<statement>", "<statement>\n<statement>\n<statement>",
		"<statement>\n<end>",
	},
	"end": {"return <int>", "panic(<int>)", "(panic(<int>))", "return <int>;;", "{\nreturn <int>\n}"},
	"simple": {
		"use(<int>)", "<var> = <int>", "<var>, <var> = <int>, <int>", "<var> += <int>", "<var>++", "s<bit>[<var>] = <int>",
		"_ = <var>", "<var>, _ = m<bit>[<int>]", "c<bit> <- <int>", "*p<bit> = <int>", "q<bit>.b = <int>",
	},
	"statement": {
		"<simple>", "<simple>", "<simple>", "<end>", "{\n<block>\n}", "defer use(<int>)", "go use(<int>)",
		"{\na<digit>, v# := <int>, <int>\nuse(v#, <ints>)\n<block>\n}",
		"{\nvar v# [len(r<bit>)]int\nvar w#, _ int = <int>, <int>\nuse(v#, w#)\n}",
		"{\nconst k# = len(r<bit>)\ntype t# [unsafe.Sizeof(<var>)]int\n}",
		"{\npanic := use\npanic(<int>)\n<simple>\n}",
		"if <bool> {\n<block>\n}", "if <bool> {\n<block>\n} else {\n<block>\n}",
		"if <simple>; <bool> {\n<block>\n} else if <bool> {\n<block>\n} else {\n<block>\n}",
		"if <bool> {\n<end>\n}\n<simple>", "if <bool> {\n<end>\n} else {\n<end>\n}\n<simple>",
		"for <bool> {\n<block>\n}", "for <simple>; <bool>; <simple> {\n<block>\n}", "for {\n<block>\n}",
		"for <bool> {\n<simple>\nif <bool> {\nbreak\n}\n<simple>\ncontinue\n<simple>\n}",
		"for <var>, <var> = range s<bit> {\n<block>\n}", "for range <array> {\n<block>\n}", "for range <var> {\n<block>\n}",
		"for <var> = range <array> {\n<block>\n}", "for <var>, _ = range <array> {\n<block>\n}",
		"for range upTo(<int>) {\n<block>\n}",
		"for <var> = range f<bit> {\n<block>\n}",
		"for v# := range g0 {\nuse(v#)\n<block>\n}",
		"L#:\nfor range upTo(<int>) {\nfor range f<bit> {\nif <bool> {\ncontinue L#\n}\n<block>\n}\n}",
		"switch {\ncase <bool>:\n<block>\ncase <bool>, <bool>:\n<block>\n}",
		"switch <simple>; <bool> {\ndefault:\n<block>\ncase <bool>:\n<block>\n<fall>\ncase <bool>:\n<block>\n}",
		"switch <digit> {\ncase 0, 1:\n<block>\n<fall>\ndefault:\n<block>\n<fall>\n" +
			"case 2, 3, <case>:\n<block>\ncase 5:\n<block>\n}",
		"switch <int> {\ncase <var>:\n<block>\ncase 20:\n<block>\n}",
		"switch <simple>; v# := e<bit>.(type) {\ncase int:\nuse(v#)\n<block>\ncase nil, [len(r<bit>)]int:\n<block>\n}",
		"select {\ncase <var>, _ = <-c<bit>:\n<block>\ncase c<bit> <- <int>:\n<block>\ndefault:\n<block>\n}",
		"{\ngoto L#\n<simple>\nL#:\n<simple>\n}", "{\nL#:\n<simple>\ngoto L#\n<simple>\n}",
		"{\ngoto L#\nL#:\n<end>\n<simple>\n}",
	},
	"array": {"r<bit>", "&r<bit>", "(r<bit>)", "[2]int{<int>}", "(*large)(&r<bit>)", "[2]any{func() { <simple> }}"},
	"fall":  {"", "fallthrough"},
	"case":  {"4", "<var>"},
	"bit":   {"0", "1"},
	"digit": {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},

	// The parameters of a generic function, which decide how its dictionary starts.
	"type": {
		"T", "U", "int", "[]<type>", "*<type>", "box[<type>]", "vector[<type>]", "func(<type>) <type>", "[2]<type>",
		"map[string]<type>", "struct{ x <type> }",
	},
}

// leaves are the kinds that lead to no others, and so have all their forms at any depth.
var leaves = map[string]bool{"fall": true, "case": true, "bit": true, "digit": true}

var gap = regexp.MustCompile(`<[a-z]+>`)

type generator struct {
	random *rand.Rand
	serial int
}

func (g *generator) code(kind string, depth int) string {
	form := forms[kind][0]
	if depth > 0 || leaves[kind] {
		form = forms[kind][g.random.IntN(len(forms[kind]))]
	}
	g.serial++
	form = strings.ReplaceAll(form, "#", fmt.Sprint(g.serial))

	// A variable that hides another must be used.
	if start, _, hides := strings.Cut(form, "<ints>"); hides {
		digit := g.code("digit", 0)
		form = strings.Replace(start, "<digit>", digit, 1) + "a" + digit + form[len(start)+len("<ints>"):]
	}
	return gap.ReplaceAllStringFunc(form, func(name string) string {
		return g.code(strings.Trim(name, "<>"), depth-g.random.IntN(2)-g.random.IntN(2))
	})
}

// variables are those that a case may capture. No two have the same value.
var variables = []struct{ names, typ, values string }{
	{"a0, a1, a2, a3, a4, a5, a6, a7, a8, a9", "int", "10, 11, 12, 13, 14, 15, 16, 17, 18, 19"},
	{"t0, t1", "T", "20, 21"},
	{"b0, b1", "box[T]", "box[T]{22}, box[T]{23}"},
	{"p0, p1", "*int", "new(int), new(int)"},
	{"s0, s1", "[]int", "[]int{24}, []int{25}"},
	{"r0, r1", "large", "large{26}, large{27}"},
	{"q0, q1", "pair", "pair{28, 29}, pair{30, 31}"},
	{"m0, m1", "map[int]int", "map[int]int{32: 0}, map[int]int{33: 0}"},
	{"c0, c1", "chan int", "make(chan int), make(chan int)"},
	{"e0, e1", "any", "34, 35"},
	{"f0, f1", "iter.Seq[int]", "upTo(1), nil"},
	{"g0", "S", "nil"},
}

// writeCase writes the function that makes one sample, and returns the call of it.
func writeCase(out *strings.Builder, index, seed int) (call string) {
	g := &generator{random: rand.New(rand.NewPCG(uint64(seed), 0))}
	if g.random.IntN(3) > 0 {
		fmt.Fprintf(out, "\nfunc case%d() sample {\ntype T = int\ntype S = iter.Seq[int]\n", index)
		call = fmt.Sprintf("case%d()", index)
	} else {
		first, second := g.code("type", 3), g.code("type", 2)
		fmt.Fprintf(out, "\nfunc case%d[T ~int, U any, S interface{ any; ~func(func(int) bool) }]"+
			"(_, _ *%s, _ *%s, _ *%[2]s, _ box[T], _ box[T], _ vector[U], _ vector[U]) sample {\n", index, first, second)
		call = fmt.Sprintf("case%d[number, string, iter.Seq[int]]", index) +
			"(nil, nil, nil, nil, box[number]{}, box[number]{}, nil, nil)"
	}

	var fields, names []string
	for _, v := range variables {
		fmt.Fprintf(out, "var %s %s = %s\n", v.names, v.typ, v.values)
		fields = append(fields, v.names+" "+v.typ)
		names = append(names, v.names)
	}

	const depth = 4
	literal := fmt.Sprintf("func(target[[%d]int]) int {\n%s\n%s\n%s\nreturn %s\n}", index,
		g.code("statement", depth), g.code("statement", depth), g.code("block", depth), g.code("int", depth))
	if g.random.IntN(3) == 0 { // inlining makes a copy of it
		literal = "func() any {\nreturn " + literal + "\n}()"
	}
	fmt.Fprintf(out, "fn := %s\n%s += 100\nreturn sample{fn, struct{ %s }{%s}}\n}\n",
		literal, g.code("var", 0), strings.Join(fields, "; "), strings.Join(names, ", "))
	return call
}

// randomCases returns the file cases.go.
func randomCases(firstSeed, count int) string {
	var out strings.Builder
	out.WriteString("package main\n\nimport (\n\"iter\"\n\"unsafe\"\n)\n\nvar _ unsafe.Pointer\n")
	var calls []string
	for i := range count {
		calls = append(calls, writeCase(&out, i, firstSeed+i))
	}
	fmt.Fprintf(&out, "\nfunc samples() []sample {\nreturn []sample{\n%s,\n}\n}\n", strings.Join(calls, ",\n"))
	return out.String()
}
