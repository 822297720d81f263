package main

import "fmt"

// benchCase is one row of a table. The peer gets it as JSON.
type benchCase struct {
	Kind string // "product", "layer", "attention" or "softmax"
	Type string

	// A product is M×K times K×N. Attention has Batches heads of M positions, each K wide. A softmax has M rows of N.
	Batches, M, N, K int

	AByCols, BByCols bool
	Causal           bool
}

func (c benchCase) String() string {
	text := fmt.Sprintf("%s %d×%d×%d", c.Type, c.M, c.N, c.K)
	switch c.Kind {
	case "layer":
		return "layer " + text
	case "softmax":
		return fmt.Sprintf("softmax %d×%d", c.M, c.N)
	case "attention":
		text = fmt.Sprintf("attention %d×%d", c.M, c.K)
	}
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{c.Batches > 1, fmt.Sprintf("%d batches", c.Batches)},
		{c.AByCols, "a by columns"}, {c.BByCols, "b by columns"}, {c.Causal, "causal"},
	} {
		if note.applies {
			text += ", " + note.text
		}
	}
	return text
}

// operations counts the multiplications and additions of its products.
func (c benchCase) operations() float64 {
	n := 2 * float64(c.Batches) * float64(c.M) * float64(c.N) * float64(c.K)
	if c.Kind == "attention" && !c.Causal { // which has two
		return 2 * n
	}
	return n
}

func product(elem string, m, n, k int) benchCase {
	return benchCase{Kind: "product", Type: elem, Batches: 1, M: m, N: n, K: k}
}

func cube(elem string, n int) benchCase { return product(elem, n, n, n) }

func shape(m, n, k int) benchCase { return product("bfloat16", m, n, k) }

func (c benchCase) times(batches int) benchCase {
	c.Batches = batches
	return c
}

func (c benchCase) byCols(a, b bool) benchCase {
	c.AByCols, c.BByCols = a, b
	return c
}

var groups = []struct {
	name    string
	hasMean bool
	cases   []benchCase
}{
	{"Large", false, []benchCase{
		cube("bfloat16", 4096), cube("bfloat16", 8192), cube("float16", 4096), cube("float16", 8192),
	}},
	{"Other shapes", true, []benchCase{
		cube("bfloat16", 256), cube("bfloat16", 512), cube("bfloat16", 1024), cube("bfloat16", 2048),
		shape(16, 8192, 8192), shape(128, 8192, 8192), shape(8192, 64, 8192), shape(8192, 8192, 128),
		shape(256, 256, 65536), shape(1024, 1024, 16384),
		cube("bfloat16", 1000), shape(3000, 5000, 2000), shape(1023, 1025, 1027), shape(4099, 4101, 4103),
		cube("bfloat16", 256).times(512), cube("bfloat16", 1024).times(16), shape(2048, 2048, 64).times(32),
		shape(2048, 11008, 4096).byCols(false, true), shape(4096, 4096, 2048).byCols(true, false),
	}},
	{"Other types", false, []benchCase{
		cube("tf32", 4096), cube("float32", 4096), cube("float64", 4096),
		cube("int8", 4096).byCols(false, true), cube("fp8", 4096).byCols(false, true),
	}},
	{"Examples", false, []benchCase{
		{Kind: "layer", Type: "bfloat16", Batches: 1, M: 4096, N: 4096, K: 4096},
		{Kind: "attention", Batches: 128, M: 4096, N: 4096, K: 128},
		{Kind: "attention", Batches: 128, M: 4096, N: 4096, K: 128, Causal: true},
		{Kind: "softmax", M: 16384, N: 4096},
	}},
}
