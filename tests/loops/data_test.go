package loops_test

import (
	"io"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type shape interface{ area() float32 }

type square struct{ side float32 }

func (s square) area() float32 { return s.side * s.side }

type rectangle struct {
	sides []float32
	asked int32
}

func (r *rectangle) area() float32 {
	gpu.AtomicAdd(&r.asked, 1)
	return r.sides[0] * r.sides[1]
}

type group []shape

func (g group) area() (sum float32) {
	for _, s := range g {
		sum += s.area()
	}
	return sum
}

type point struct{}

func (point) area() float32 { return 0 }

func TestInterfaces(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		shared := &rectangle{sides: []float32{2, 3}}
		var results []any
		for _, shapes := range [][]shape{{square{2}}, {shared, nil, point{}}, {group{square{3}, group{shared}}, shared}} {
			areas := make([]float32, len(shapes))
			each(len(shapes), func(i int) {
				if shapes[i] != nil {
					areas[i] = shapes[i].area()
				}
			})
			results = append(results, areas)
		}

		values := []any{1, "two", 3.0, "", [2]int{}, []byte(nil), shared}
		kinds := make([]int, len(values))
		each(len(values), func(i int) {
			switch v := values[i].(type) {
			case int:
				kinds[i] = v
			case string:
				kinds[i] = 10 + len(v)
			case shape:
				kinds[i] = int(v.area())
			}
		})
		return append(results, kinds, shared.asked)
	})
}

type node struct {
	value      int
	next, prev *node
	name       string
	weights    []float32
	shape      shape
	apply      func(float32) float32

	// Nothing touches these.
	_      sync.Mutex
	done   chan bool
	index  map[string]int
	logger *log.Logger
	output io.Writer
}

func ring(n int) []*node {
	nodes := make([]*node, n)
	for i := range nodes {
		nodes[i] = &node{
			value: i, name: "abcdef"[:i%6], weights: count(i % 4), shape: square{float32(i)}, apply: scaled(float32(i)),
			done: make(chan bool), index: map[string]int{}, logger: log.Default(), output: io.Discard,
		}
	}
	for i, n := range nodes {
		n.next = nodes[(i+1)%len(nodes)]
		n.next.prev = n
	}
	return nodes
}

func TestCycles(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		nodes := ring(2000)
		start, sums := nodes[5], make([]float32, 50)
		each(len(sums), func(i int) {
			n := start
			for range i {
				n = n.prev
			}
			for _, w := range n.weights {
				sums[i] += n.apply(w) + float32(len(n.name)) + n.next.shape.area()
			}
			n.value = -i
		})
		var values []int
		for _, n := range nodes {
			values = append(values, n.value)
		}
		return []any{sums, values}
	})
}

type pick struct {
	from    *node
	value   *int
	name    string
	weights []float32
	shape   shape
	apply   func(float32) float32
	boxed   any
	label   struct {
		text string
		done chan bool
	}
}

func TestStoredLinksComeBack(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		nodes, picks, models := ring(8), make([]pick, 8), make([]pick, 8)
		for i := range models {
			models[i].label.text, models[i].label.done = "label", nodes[i].done
		}
		OK(t, dev.Each(len(picks), func(i int) {
			n, p := nodes[i].next, &picks[i]
			p.from, p.value, p.name, p.weights = n, &n.value, n.name[min(1, len(n.name)):], n.weights[len(n.weights)/2:]
			p.shape, p.apply, p.boxed, p.label = n.shape, n.apply, n, models[i].label
		}))
		for i, p := range picks {
			n := nodes[i].next
			if p.from != n || p.value != &n.value || p.shape != n.shape || p.boxed != n || p.label != models[i].label {
				t.Errorf("pick %d has other pointers than the host's", i)
			}
			if len(p.weights) > 0 && &p.weights[0] != &n.weights[len(n.weights)/2] {
				t.Errorf("pick %d has a slice of other memory", i)
			}
			Same(t, p.name, n.name[min(1, len(n.name)):])
			Same(t, p.apply(1), n.apply(1))
		}
	})
}

func TestStoredConstantStrings(t *testing.T) {
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		words := make([]string, 3)
		OK(t, dev.Each(len(words), func(i int) { words[i] = [...]string{"even", "odd"}[i%2] }))
		Same(t, words, []string{"even", "odd", "even"})
	})
}

func TestMethodValueOfAnUnnamedInterface(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		var held interface{ area() float32 } = square{3}
		area, out := held.area, make([]float32, 2)
		each(len(out), func(i int) { out[i] = area() + float32(i) })
		return out
	})
}

func TestStoredCapturedFunc(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		funcs, f := make([]func(float32) float32, 2), scaled(7)
		each(len(funcs), func(i int) { funcs[i] = f })
		return funcs[1](2)
	})
}

type settings struct {
	step  int
	cells []int
}

// The host loads step for the kernel, unless the kernel may write it by another way.
func TestAliasing(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		var results []any
		for _, isAliased := range []bool{false, true, false} {
			s, other := &settings{step: 1, cells: make([]int, 4)}, new(int)
			in := []int{5, 6, 7, 8}
			if isAliased {
				other, in = &s.step, s.cells[1:]
			}
			each(1, func(int) {
				s.cells[0] = s.step + in[0]
				*other = 10
				s.cells[1] = s.step
				s.cells[2] = in[0]
			})
			results = append(results, s.cells, s.step)
		}
		return results
	})
}

func TestNestedAndOverlappingSlices(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		var results []any
		for _, n := range []int{40, 40_000} { // the second goes straight, and not by the image
			all := count(n)
			rows := [][]float32{all[:4], all[2:6], nil, all[8:8], all[10:12:14], all[20 : n-5]}
			each(1, func(int) {
				rows[0][3] = 100
				rows[1][2] = rows[1][1] + float32(cap(rows[3]))
				rows[4][:4][3] = -1
				last := rows[5][:len(rows[5])+2]
				last[0], last[len(last)-1] = 7, 8
				rows[2], rows[3] = rows[3], rows[4]
			})
			results = append(results, all, rows, cap(rows[2]), cap(rows[3]), &rows[2][:1][0] == &all[8])
		}
		return results
	})
}

func TestAtomicPointer(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		nodes := ring(4)
		var first, last atomic.Pointer[node]
		first.Store(nodes[2])
		each(1, func(int) { last.Store(first.Load().next) })
		return slices.Index(nodes, last.Load())
	})
}

type named struct {
	name string
	rows [][]float32
	done chan bool
}

func TestLinkedArguments(t *testing.T) {
	t.Parallel()
	kernel := weft.JIT(func(_ gpu.Thread, text string, m named, n *node, s shape, out []float32) {
		m.rows[1][0] = float32(text[1]) + float32(len(m.name)+n.next.value) + s.area()
		out[1] = out[0]
	})
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		m := named{name: "abc", rows: [][]float32{count(1), count(2)}, done: make(chan bool)}
		OK(t, dev.Launch(kernel, One, "AB", m, ring(3)[1], &rectangle{sides: []float32{2, 3}}, m.rows[1]))
		Same(t, m.rows[1], []float32{66 + 3 + 2 + 6, 66 + 3 + 2 + 6})
	})
}

// Each goroutine's loop may reslice, and so reaches the other's half, but must leave it alone.
func TestHalvesOfOneArray(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const half, rounds = 1 << 16, 10
		all := make([]int32, 2*half)
		var group sync.WaitGroup
		for _, part := range [][]int32{all[:half], all[half:]} {
			group.Go(func() {
				for range rounds {
					if err := dev.Each(half/4, func(i int) { part[4*i : 4*i+4][i%4]++ }); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		for i, v := range all {
			if want := i%4 == i/4%4; want != (v == rounds) {
				t.Fatalf("element %d is %d", i, v)
			}
		}
	})
}
