package each

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/gpu"
)

// Costs prints what Each takes besides its body. If dev is the simulator, that is only the loop without a GPU.
func Costs(dev *weft.Device) error {
	c := &costs{dev: dev}
	c.withoutGPU(10_000, 201)
	c.withoutGPU(1_000_000, 21)
	if !dev.Properties().Simulated {
		c.waiting(51)
		c.flat(1 << 30)
		c.linked(1_000_000)
	}
	fmt.Printf("## What a loop costs\n\n%s and %d cores. Times are medians.\n\n%s\n",
		dev, runtime.GOMAXPROCS(0), table("Each, beside its peer", "Each", "Peer", c.ratios))
	return c.err
}

// costs gathers measurements. One that fails does not stop the others.
type costs struct {
	dev    *weft.Device
	ratios []ratio
	err    error
}

// contest is two ways to do the same.
type contest struct {
	name      string
	target    float64
	own, peer func() error
	samples   int
	calls     int  // in a sample, if more than one
	collect   bool // each sample starts with a collection, so that none pays for the garbage of another
	isWarm    bool // the body has been compiled, so no call is needed before the samples
}

// run times the sides in turns, and keeps their ratio.
func (c *costs) run(k contest) ratio {
	var err error
	calls := max(k.calls, 1)
	sample := func(side func() error) time.Duration {
		if k.collect {
			runtime.GC()
		}
		start := time.Now()
		for i := 0; i < calls && err == nil; i++ {
			err = side()
		}
		return time.Since(start) / time.Duration(calls)
	}

	if !k.isWarm {
		sample(k.own)
		sample(k.peer)
	}
	var own, peer []time.Duration
	for range k.samples {
		own = append(own, sample(k.own))
		peer = append(peer, sample(k.peer))
	}
	if err != nil {
		c.err = errors.Join(c.err, fmt.Errorf("%s: %w", k.name, err))
		return ratio{}
	}

	r := ratio{name: k.name, own: median(own), peer: median(peer), target: k.target}
	log.Printf("%s: %v", r.name, r)
	c.ratios = append(c.ratios, r)
	return r
}

// churn takes about 100 ns.
func churn(i int) uint64 {
	x := uint64(i)
	for range 56 {
		x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
	}
	return x
}

func (c *costs) withoutGPU(n, samples int) {
	out := make([]uint64, n)
	c.run(contest{
		name:    fmt.Sprintf("%d iterations without a GPU, beside goroutines over chunks", n),
		target:  1.1,
		samples: samples,
		own:     func() error { return weft.Simulator().Each(n, func(i int) { out[i] = churn(i) }) },
		peer: func() error {
			var group sync.WaitGroup
			cores := runtime.GOMAXPROCS(0)
			for core := range cores {
				group.Go(func() {
					for i, end := n*core/cores, n*(core+1)/cores; i < end; i++ {
						out[i] = churn(i)
					}
				})
			}
			group.Wait()
			return nil
		},
	})
}

func increment(t gpu.Thread, x []int) {
	if i := t.Global().X; i < len(x) {
		x[i]++
	}
}

func (c *costs) waiting(samples int) {
	x, err := weft.Alloc[int](c.dev, 1)
	if err != nil {
		c.err = errors.Join(c.err, err)
		return
	}
	kernel := weft.JIT(increment)
	c.run(contest{
		name:    "one iteration on a buffer, beside a launch that waits",
		target:  1.3,
		samples: samples,
		calls:   200,
		own:     func() error { return c.dev.Each(1, func(i int) { x.Elems()[i]++ }) },
		peer:    func() error { return c.dev.Launch(kernel, weft.Over(1), x) },
	})
	c.err = errors.Join(c.err, x.Free())
}

func (c *costs) flat(bytes int) {
	data := slices.Repeat([]int32{7}, bytes/4)
	found := make([]int32, 1)
	c.run(contest{
		name:    fmt.Sprintf("a slice of %d MiB, beside Upload", bytes>>20),
		target:  1.1,
		samples: 7,
		own: func() error {
			found[0] = 0
			err := c.dev.Each(1, func(i int) { found[i] = data[len(data)-1-i] })
			return errors.Join(err, expect(int(found[0]), 7))
		},
		peer: func() error {
			b, err := weft.Upload(c.dev, data)
			if err != nil {
				return err
			}
			return b.Free()
		},
	})
}

func expect(got, want int) error {
	if got != want {
		return fmt.Errorf("the result is %d, and not %d", got, want)
	}
	return nil
}

// node is one of a ring, and also points to a random other one.
type node struct {
	value       int
	next, other *node
}

func newRing(n int) *node {
	nodes := make([]*node, n)
	for i := range nodes {
		nodes[i] = &node{value: i}
	}
	for i, p := range nodes {
		p.next, p.other = nodes[(i+1)%n], nodes[pair.Below(1, i, n)]
	}
	return nodes[0]
}

// wander sums the values along a short path. No one can tell ahead which nodes that has, so all must be copied.
func (p *node) wander() (sum int) {
	for range 100 {
		sum += p.value
		p = p.next.other
	}
	return sum
}

// deepCopy copies all that root reaches, and each node once. Like Weft, it is not told how many there are.
func deepCopy(root *node) *node {
	copies := map[*node]*node{}
	var pending []*node // copies that still point to originals
	copyOf := func(original *node) *node {
		p := copies[original]
		if p == nil {
			p = new(*original)
			copies[original] = p
			pending = append(pending, p)
		}
		return p
	}

	first := copyOf(root)
	for len(pending) > 0 {
		p := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		p.other, p.next = copyOf(p.other), copyOf(p.next)
	}
	return first
}

// linked measures n objects, and ten times as many.
func (c *costs) linked(n int) {
	measure := func(n, samples int, isWarm bool) ratio {
		root, sums := newRing(n), make([]int, 1)
		want := root.wander()
		return c.run(contest{
			name:    fmt.Sprintf("%d linked objects, beside a deep copy", n),
			target:  3,
			samples: samples,
			collect: true,
			isWarm:  isWarm,
			own: func() error {
				sums[0] = 0
				err := c.dev.Each(1, func(i int) { sums[i] = root.wander() })
				return errors.Join(err, expect(sums[0], want))
			},
			peer: func() error { return expect(deepCopy(root).wander(), want) },
		})
	}

	few, many := measure(n, 5, false), measure(10*n, 1, true)
	if few.own > 0 && many.own > 0 {
		// Caches make the larger graph slower for each object, whoever walks it. So the name has the peer's growth.
		name := fmt.Sprintf("%d linked objects, beside ten times %d (for the deep copy %.2f)",
			10*n, n, many.peer.Seconds()/(10*few.peer.Seconds()))
		c.ratios = append(c.ratios, ratio{name: name, own: many.own, peer: 10 * few.own, target: 1.5})
	}
}
