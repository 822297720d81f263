package language_test

import (
	"image"
	"testing"
	"time"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func divmod(a, b int) (q, r int) {
	q, r = a/b, a%b
	return
}

type counter struct{ n, step int }

func (c *counter) next() int {
	c.n += c.step
	return c.n
}

func (c counter) peek() int {
	c.n += c.step // on the copy
	return c.n
}

type labelled struct {
	*counter
	id int
}

func total(xs ...int) (sum int) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

func TestControlFlow(t *testing.T) {
	small := Count(-2, 12)
	Unary(t, "collatz", func(n int) (steps int) {
		for ; n > 1; steps++ {
			if n%2 == 0 {
				n /= 2
			} else {
				n = 3*n + 1
			}
		}
		return steps
	}, Count(0, 300))
	Unary(t, "switch", func(n int) (r int) {
		switch m := n % 5; m {
		case 0, 1:
			r = 10
			fallthrough
		case 2:
			r++
		default:
			if n > 6 {
				break
			}
			r = -m
		}
		return r
	}, small)
	Binary(t, "labels", func(a, b int) (r int) {
	outer:
		for i := range a {
			for j := range b {
				switch {
				case i*j == 12:
					break outer
				case i+j == 5:
					continue outer
				}
				r = r*3 + i - j
			}
		}
		return r
	}, small, small)
	Binary(t, "irreducible loop", func(a, b int) (r int) {
		if a%2 == 0 {
			goto second
		}
	first:
		r += a
	second:
		r *= 2
		b--
		if b > 0 {
			goto first
		}
		return r
	}, small, small)
	Binary(t, "phis swap in parallel", func(a, n int) [3]int {
		b, c := 100, 200
		for range n {
			a, b, c = b, c, a
		}
		return [3]int{a, b, c}
	}, small, small)
	Binary(t, "short circuit", func(a, b int) bool { return b != 0 && a/b > 1 || a == 0 }, small, small)
	Unary(t, "range over a narrow int", func(n uint8) (sum int) {
		for i := range n {
			sum += int(i)
		}
		return sum
	}, Ints[uint8]())
	Unary(t, "range does not evaluate an array", func(n int) (sum int) {
		var p *struct{ array [3]int }
		for i := range p.array {
			sum += i * n
		}
		for i := range [2]int{10 / n, 1} {
			sum += i
		}
		return sum
	}, small)
	Unary(t, "dead code may be anything", func(n int) int {
		const never = false
		if never {
			return len(map[int]int{n: n})
		}
		return n
	}, small)
}

func TestCalls(t *testing.T) {
	small := Count(-2, 6)
	Binary(t, "several results", func(a, b int) int {
		q, r := divmod(a, b)
		return q*100 + r + total(divmod(a, 2))
	}, small, small)
	Binary(t, "methods", func(a, b int) [4]int {
		c := counter{a, b}
		l := labelled{&c, 1}
		return [4]int{c.peek(), c.next(), l.next(), (*counter).next(&c) + counter.peek(counter{1, 2})}
	}, small, small)
	Unary(t, "variadic", func(n int) int { return total() + total(n) + total(1, n, 3) + total([]int{n, n}...) }, small)
	Binary(t, "other packages", func(a, b int) image.Rectangle {
		r := image.Rect(a, b, 3, 4).Intersect(image.Rect(0, 0, 5, 5))
		return r.Add(image.Pt(int((time.Duration(a)*time.Minute).Round(time.Hour/20)/time.Second), 1))
	}, small, small)
	Unary(t, "a method as the argument", counter.peek, []counter{{1, 2}, {3, -4}})
}
