package fuzz

// The statements here defer calls and recover from panics. What a recovered statement has done before its panic goes
// into the result, so a pass that moves an effect across a check shows.

// recoverEvery is how far apart the seeds are whose functions recover. A kernel has several functions, and most kernels
// should be without.
const recoverEvery = 7

const recoverHelpers = `
// weigh gives a number for what recover has returned.
func weigh(r any) (n uint64) {
	switch r := r.(type) {
	case error:
		text := r.Error()
		for i := range len(text) {
			n = n*31 + uint64(text[i])
		}
	case string:
		n = uint64(len(r))
	case int32:
		n = uint64(r) + 100
	}
	return n
}

type tally struct{ sum *uint64 }

func (t tally) catch() { *t.sum = *t.sum*7 + weigh(recover()) }

func (t tally) add(n uint64) { *t.sum = *t.sum*5 + n }
`

// deferStatements may stand anywhere. The first few recover, and the others only seem to, or panic themselves.
var deferStatements = []string{
	"defer func() { sum += weigh(recover()) }()",
	"defer tally{&sum}.catch()",
	"defer hide(tally{&sum}.catch)()",
	"defer hide[interface{ catch() }](&tally{&sum}).catch()",
	"defer func() {\nif recover() != nil {\nint32B++\n}\n}()",
	"defer func() { tally{&sum}.catch() }()",
	"defer tally{&sum}.add(uint64(int32A))",
	"defer func() {\nif e := recover(); e != nil && n > 2 {\npanic(e)\n}\n}()",
	"defer func(x int32) {\nif x&3 == 1 {\npanic(x)\n}\n}(int32B)",
}

const recoveringStatements = 5

// recovering writes a function literal that defers, and calls it.
func (g *generator) recovering(depth int) {
	// Break and continue cannot leave the literal, and a return is from it alone.
	counters := g.counters
	g.counters = nil
	defer func() { g.counters = counters }()

	g.line("{\nreturned := func() (result uint64) {")
	g.line("defer func() { result += sum }()")
	if !g.oneIn(4) {
		g.line("%s", g.among(deferStatements[:recoveringStatements]...))
	}
	for range 1 + g.IntN(3) {
		g.deferring(depth)
		g.statement(depth - 1)
	}
	if g.oneIn(2) {
		g.line("s[%s]++", g.choose("n*5 n*n m-1 len(u)"))
	}
	g.line("return 3")
	g.line("}()\nsum += returned\n}")
}

// deferring writes a defer statement, or a loop with one, or a nested function with its own.
func (g *generator) deferring(depth int) {
	switch g.IntN(6) {
	case 0:
		g.line("for range %s {", g.choose("m 2 upTo(m)"))
		g.line("%s", g.among(deferStatements...))
		g.line("}")
	case 1:
		g.line("defer func() {")
		if depth > 1 {
			g.recovering(depth - 1)
		}
		g.line("}()")
	case 2, 3:
		g.line("%s", g.among(deferStatements...))
	}
}
