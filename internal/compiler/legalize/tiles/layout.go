package tiles

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// step is a distance along the rows and along the columns. It also serves for a position and for a shape.
type step [2]int

// The axes.
const (
	down   = 0
	across = 1
)

// along returns the step of n along one axis.
func along(axis, n int) (s step) {
	s[axis] = n
	return s
}

// powers returns the steps of from, 2*from and so on along an axis, that are shorter than end.
func powers(axis, from, end int) []step {
	var all []step
	for n := from; n < end; n *= 2 {
		all = append(all, along(axis, n))
	}
	return all
}

func (s step) plus(t step) step { return step{s[0] + t[0], s[1] + t[1]} }
func (s step) transposed() step { return step{s[1], s[0]} }
func (s step) String() string   { return fmt.Sprintf("%d×%d", s[0], s[1]) }

// within drops what a step has beyond a shape, as broadcasting does.
func (s step) within(shape step) step { return step{s[0] & (shape[0] - 1), s[1] & (shape[1] - 1)} }

// layout says which thread holds which element of a tile, and in which register.
//
// Each bit of a register's number, and each of a thread's, stands for a step of a power of two along one axis. An
// element lies at the sum of the steps whose bits are set. Here four threads hold 2×4 elements, a pair each:
//
//	registers: 0×1                   t0.r0 t0.r1 t1.r0 t1.r1
//	threads:   0×2, 1×0              t2.r0 t2.r1 t3.r0 t3.r1
//
// A thread's step may be zero: those that differ in that bit then hold the same elements. The layouts of NVIDIA's
// instructions all have this form, and so do their transposes, and what is left when an axis is reduced.
type layout struct {
	registers []step
	threads   []step // from the lowest bit: those of the lane, and then those of the warp
}

const (
	laneBits = 5
	warpSize = 1 << laneBits

	// vectorBytes is the most that a thread moves with one instruction.
	vectorBytes = 16
)

func log2(n int) int { return bits.Len(uint(n)) - 1 }

// len returns how many registers a thread has.
func (l layout) len() int { return 1 << len(l.registers) }

func (l layout) lanes() []step { return l.threads[:laneBits] }
func (l layout) warps() []step { return l.threads[laneBits:] }

// sumOf adds up the steps whose bits are set in n.
func sumOf(steps []step, n int) (sum step) {
	for i, s := range steps {
		if n>>i&1 != 0 {
			sum = sum.plus(s)
		}
	}
	return sum
}

// position returns how far a register's element is from the thread's first.
func (l layout) position(register int) step { return sumOf(l.registers, register) }

// register is the inverse of position. It ignores the bits that are not those of registers.
func (l layout) register(at step) (n int) {
	for i, s := range l.registers {
		if at[0]&s[0] != 0 || at[1]&s[1] != 0 {
			n |= 1 << i
		}
	}
	return n
}

func (l layout) mapped(f func(step) step) layout {
	var out layout
	for _, s := range l.registers {
		if s = f(s); s != (step{}) {
			out.registers = append(out.registers, s)
		}
	}
	for _, s := range l.threads {
		out.threads = append(out.threads, f(s))
	}
	return out
}

func (l layout) transposed() layout { return l.mapped(step.transposed) }

// within returns the layout for a smaller shape, in which a thread holds what broadcasting pairs with its elements
// here.
func (l layout) within(shape step) layout {
	return l.mapped(func(s step) step { return s.within(shape) })
}

// copies returns the bits of a thread's number that do not change which elements it holds.
func (l layout) copies() (mask int) {
	for i, s := range l.threads {
		if s == (step{}) {
			mask |= 1 << i
		}
	}
	return mask
}

// run returns how many neighbours along an axis a thread holds in a row, up to most.
func (l layout) run(axis, most int) int { return runOf(l.registers, axis, most) }

func runOf(steps []step, axis, most int) int {
	n := 1
	for n < most && slices.Contains(steps, along(axis, n)) {
		n *= 2
	}
	return n
}

// without returns the steps that are not among the others.
func without(steps, others []step) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return slices.Contains(others, s) })
}

// groups divides a thread's registers among instructions, each of which takes those that the given steps span. It
// yields the position of a group's first element, and the numbers of its registers.
func (l layout) groups(spanned []step) iter.Seq2[step, []int] {
	return func(yield func(step, []int) bool) {
		rest := without(l.registers, spanned)
		for group := range 1 << len(rest) {
			first, numbers := sumOf(rest, group), make([]int, 1<<len(spanned))
			for i := range numbers {
				numbers[i] = l.register(first.plus(sumOf(spanned, i)))
			}
			if !yield(first, numbers) {
				return
			}
		}
	}
}

// dealer hands out the steps of a shape, along each axis from the shortest up.
type dealer struct {
	left [2][]step
}

// newDealer returns one for the steps of a shape that are not taken yet.
func newDealer(shape step, taken ...step) *dealer {
	free := func(axis int) []step { return without(powers(axis, 1, shape[axis]), taken) }
	return &dealer{[2][]step{free(down), free(across)}}
}

// take returns up to n steps along an axis.
func (d *dealer) take(axis, n int) []step {
	n = min(n, len(d.left[axis]))
	taken := d.left[axis][:n:n]
	d.left[axis] = d.left[axis][n:]
	return taken
}

// fill returns n steps: along one axis as long as that has any, then along the other, and then zeros.
func (d *dealer) fill(first, n int) []step {
	steps := d.take(first, n)
	steps = append(steps, d.take(1-first, n-len(steps))...)
	return append(steps, make([]step, n-len(steps))...)
}

// fillEvenly returns n steps, each the longest along the axis that has more of them left. A thread or a warp is then
// left with a square, which needs the fewest factors for its sums. Held is the steps that it has already.
func (d *dealer) fillEvenly(n int, held []step) (steps []step) {
	extent := func(axis int) int {
		isOther := func(s step) bool { return s[axis] == 0 }
		return len(d.left[axis]) + len(slices.DeleteFunc(slices.Clone(held), isOther))
	}
	for range n {
		axis := down
		if extent(across) > extent(down) {
			axis = across
		}
		if len(d.left[axis]) == 0 {
			axis = 1 - axis
		}
		var longest step
		if last := len(d.left[axis]) - 1; last >= 0 {
			longest, d.left[axis] = d.left[axis][last], d.left[axis][:last]
		}
		steps = append(steps, longest)
	}
	return steps
}

// rest returns all steps that are left, those along one axis first.
func (d *dealer) rest(first int) []step { return slices.Concat(d.left[first], d.left[1-first]) }

// streaming returns the layout that suits memory in which neighbours lie along the inner axis. A thread holds a vector
// and a warp a run of those. The warps take separate runs if they can, so that each can reduce its own.
func streaming(f form, inner, warps int) layout {
	d := newDealer(f.shape)
	each := max(f.len()/(warps*warpSize), 1)
	vector := d.take(inner, log2(min(vectorBytes/f.size(), each)))
	threads := slices.Concat(d.fill(inner, laneBits), d.fill(1-inner, log2(warps)))
	return layout{registers: slices.Concat(vector, d.rest(inner)), threads: threads}
}

// burst returns how many neighbours along an axis a warp reaches with one instruction.
func (l layout) burst(axis, size int) int {
	vector := powers(axis, 1, l.run(axis, vectorBytes/size))
	return runOf(slices.Concat(vector, l.lanes()), axis, warpSize*vectorBytes)
}
