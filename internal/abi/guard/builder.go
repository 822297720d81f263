package guard

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi/interval"
)

// maxClaims bounds the time that the host takes to test a guard.
const maxClaims = 1000

// Builder makes a guard that holds for a sample launch. It shares equal steps, and computes each for the sample.
type Builder struct {
	sample  *Sizes
	guard   Guard
	results []interval.Interval // of each step, for the sample
	refs    map[Step]Ref
	claimed map[Claim]bool
}

// NewBuilder returns a builder with no claims yet.
func NewBuilder(sample *Sizes) *Builder {
	return &Builder{sample: sample, refs: map[Step]Ref{}, claimed: map[Claim]bool{}}
}

// Sample returns the interval that a step has for the sample.
func (b *Builder) Sample(r Ref) interval.Interval { return b.results[r] }

// IsConst reports whether a step is the same for all launches.
func (b *Builder) IsConst(r Ref) bool { return b.guard.Steps[r].Op == constant }

func (b *Builder) add(s Step) Ref {
	if r, known := b.refs[s]; known {
		return r
	}
	result := s.evaluate(b.sample, b.results)
	operands := s.operands()
	if operands != nil && !slices.ContainsFunc(operands, func(r *Ref) bool { return !b.IsConst(*r) }) {
		return b.Const(result)
	}
	r := Ref(len(b.results))
	b.guard.Steps = append(b.guard.Steps, s)
	b.results = append(b.results, result)
	b.refs[s] = r
	return r
}

// Const is the same interval for all launches.
func (b *Builder) Const(bounds interval.Interval) Ref {
	return b.add(Step{Op: constant, Bounds: bounds})
}

// Number is the interval of n alone.
func (b *Builder) Number(n int64) Ref { return b.Const(interval.Only(n)) }

// Argument is the integer of a width in bits that lies at an offset in the frame.
func (b *Builder) Argument(offset, width int64) Ref {
	return b.add(Step{Op: argument, At: offset, Width: width})
}

// IsSet is 1 if the pointer at an offset in the frame is not nil, and else 0.
func (b *Builder) IsSet(offset int64) Ref { return b.add(Step{Op: isSet, At: offset}) }

// Blocks is the number of blocks along an axis.
func (b *Builder) Blocks(axis int) Ref { return b.add(Step{Op: blocks, At: int64(axis)}) }

// Shared returns the bytes of dynamic shared memory that each block has.
func (b *Builder) Shared() Ref { return b.add(Step{Op: shared}) }

// Apply bounds an operation on integers of a width in bits.
func (b *Builder) Apply(op interval.Op, width int64, x, y Ref) Ref {
	return b.add(Step{Op: op, Width: width, A: x, B: y})
}

// Plus is x + n in 64 bits.
func (b *Builder) Plus(x Ref, n int64) Ref {
	if n == 0 {
		return x
	}
	return b.Apply(interval.Add, 64, x, b.Number(n))
}

// Meet is what lies in both.
func (b *Builder) Meet(x, y Ref) Ref {
	if x == y {
		return x
	}
	return b.add(Step{Op: meet, A: x, B: y})
}

// Join is what lies in either.
func (b *Builder) Join(x, y Ref) Ref {
	if x == y {
		return x
	}
	return b.add(Step{Op: join, A: x, B: y})
}

// UpTo is all that is at most some number of x.
func (b *Builder) UpTo(x Ref) Ref { return b.add(Step{Op: upTo, A: x}) }

// From is all that is at least some number of x.
func (b *Builder) From(x Ref) Ref { return b.add(Step{Op: from, A: x}) }

// Fit is x where that lies within the bounds, and else the bounds: what a conversion makes of x.
func (b *Builder) Fit(x Ref, bounds interval.Interval) Ref {
	return b.add(Step{Op: fit, A: x, Bounds: bounds})
}

// Given is x for a launch in which the claim holds, and all numbers for any other. The claim must not be strict.
func (b *Builder) Given(x Ref, c Claim) Ref {
	return b.add(Step{Op: given, A: x, B: c.Low, C: c.High})
}

// InSteps is what lies in x and differs from start by a multiple of step, as far as those two are single numbers.
func (b *Builder) InSteps(x, start, step Ref) Ref {
	return b.add(Step{Op: inSteps, A: x, B: start, C: step})
}

// Within returns the claims that x lies within the bounds.
func (b *Builder) Within(x Ref, bounds interval.Interval) []Claim {
	var claims []Claim
	if bounds.Lo > interval.All.Lo {
		claims = append(claims, Claim{Low: b.Number(bounds.Lo), High: x})
	}
	if bounds.Hi < interval.All.Hi {
		claims = append(claims, Claim{Low: x, High: b.Number(bounds.Hi)})
	}
	return claims
}

// CanClaim reports whether the claims hold for the sample, and not only because it does not run their code.
//
// A full guard refuses only what it would have to add. A pass may ask the same twice, and must then get the same
// answer: a number that was narrowed as signed would otherwise be widened without its sign.
func (b *Builder) CanClaim(claims ...Claim) bool {
	if len(b.claimed) >= maxClaims && slices.ContainsFunc(claims, b.isNew) {
		return false
	}
	return !slices.ContainsFunc(claims, func(c Claim) bool {
		return b.results[c.Low].IsEmpty() || b.results[c.High].IsEmpty() || !c.holds(b.results)
	})
}

// isNew reports whether a claim depends on the launch, and is not yet in the guard.
func (b *Builder) isNew(c Claim) bool {
	return !b.claimed[c] && (!b.IsConst(c.Low) || !b.IsConst(c.High))
}

// Claim adds the claims to the guard if [Builder.CanClaim] allows that, and reports whether it has.
func (b *Builder) Claim(claims ...Claim) bool {
	if !b.CanClaim(claims...) {
		return false
	}
	for _, c := range claims {
		if b.isNew(c) {
			b.claimed[c] = true
			b.guard.Claims = append(b.guard.Claims, c)
		}
	}
	return true
}

// Extra returns the place of an extra among those of the guard. It adds the extra if that is new.
func (b *Builder) Extra(e Extra) (place int, isNew bool) {
	if place := slices.Index(b.guard.Extras, e); place >= 0 {
		return place, false
	}
	b.guard.Extras = append(b.guard.Extras, e)
	return len(b.guard.Extras) - 1, true
}

// Seen returns the sample without the arguments that no step has read, such as addresses and the user's data.
func (b *Builder) Seen() Sizes {
	seen := *b.sample
	seen.Frame = make([]byte, len(seen.Frame))
	for _, s := range b.guard.Steps {
		switch s.Op {
		case argument:
			copy(seen.Frame[s.At:], b.sample.Frame[s.At:][:s.Width/8])
		case isSet:
			seen.Frame[s.At] = byte(s.Read(b.sample))
		}
	}
	return seen
}

// Guard returns the guard, with only the steps that its claims and extras need.
func (b *Builder) Guard() Guard {
	g := Guard{Claims: slices.Clone(b.guard.Claims), Extras: slices.Clone(b.guard.Extras)}
	kept := map[Ref]Ref{}
	var keep func(r *Ref)
	keep = func(r *Ref) {
		if _, known := kept[*r]; !known {
			s := b.guard.Steps[*r]
			for _, operand := range s.operands() {
				keep(operand)
			}
			kept[*r] = Ref(len(g.Steps))
			g.Steps = append(g.Steps, s)
		}
		*r = kept[*r]
	}
	for i := range g.Claims {
		keep(&g.Claims[i].Low)
		keep(&g.Claims[i].High)
	}
	for i := range g.Extras {
		keep(&g.Extras[i].Of)
	}
	return g
}
