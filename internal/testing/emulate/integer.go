package emulate

import "math/bits"

// move is mov, which also joins a vector into one register, or splits one.
func (in *instruction) move() step {
	typ := in.takeType()
	if len(in.operands) != 2 {
		in.expect(1, 1)
	}
	to, from := in.operands[0].registers, in.operands[1].registers
	toBits, fromBits := typ.bits/uint(len(to)), typ.bits/uint(len(from))
	return func(t *thread) {
		var whole uint64
		for i, r := range from {
			whole |= t.r[r] & (1<<fromBits - 1) << (uint(i) * fromBits)
		}
		for i, r := range to {
			t.r[r] = whole >> (uint(i) * toBits) & (1<<toBits - 1)
		}
	}
}

func (in *instruction) integerArithmetic() step {
	typ := in.takeType()
	switch in.name {
	case "add", "addc", "sub", "subc":
		return in.addOrSubtract(typ)
	}
	operands, compute := in.integerFunction(typ)
	r, mask := in.scalars(1+operands), typ.mask()
	to, x, y, z := r[0], r[1], r[min(2, operands)], r[operands]
	return func(t *thread) { t.r[to] = compute(typ.extend(t.r[x]), t.r[y], t.r[z]) & mask }
}

// integerFunction returns the number of an instruction's inputs, and what it computes. X is extended as its type says.
func (in *instruction) integerFunction(typ scalarType) (int, func(x, y, z uint64) uint64) {
	switch in.name {
	case "not":
		return 1, func(x, _, _ uint64) uint64 { return ^x }
	case "neg":
		return 1, func(x, _, _ uint64) uint64 { return -x }
	case "and":
		return 2, func(x, y, _ uint64) uint64 { return x & y }
	case "or":
		return 2, func(x, y, _ uint64) uint64 { return x | y }
	case "xor":
		return 2, func(x, y, _ uint64) uint64 { return x ^ y }
	case "mul":
		in.need("lo")
		return 2, func(x, y, _ uint64) uint64 { return x * y }
	case "min", "max":
		least := in.name == "min"
		return 2, func(x, y, _ uint64) uint64 { return typ.extreme(least, x, y) }
	case "shl":
		return 2, func(x, y, _ uint64) uint64 { return x << uint32(y) }
	case "shr":
		if typ.class == 's' {
			return 2, func(x, y, _ uint64) uint64 { return uint64(int64(x) >> uint32(y)) }
		}
		return 2, func(x, y, _ uint64) uint64 { return x >> uint32(y) }
	case "prmt":
		return 3, permute
	case "bfe":
		if typ.class == 'u' {
			return 3, func(x, start, length uint64) uint64 { return x >> uint8(start) & (1<<uint8(length) - 1) }
		}
	}
	in.refuse("the instruction is unknown for this type")
	return 0, nil
}

func (s scalarType) extreme(least bool, x, y uint64) uint64 {
	if s.less(x, y) == least {
		return x
	}
	return y
}

// permute picks four of the bytes of x and y. The top bit of a choice asks for the byte's sign instead.
func permute(x, y, choices uint64) (result uint64) {
	both := y<<32 | x
	for i := range 4 {
		choice := choices >> (4 * i)
		picked := uint8(both >> (choice & 7 * 8))
		if choice&8 != 0 {
			picked = uint8(int8(picked) >> 7)
		}
		result |= uint64(picked) << (8 * i)
	}
	return result
}

func (in *instruction) addOrSubtract(typ scalarType) step {
	compute := bits.Add64
	if in.name == "sub" || in.name == "subc" {
		compute = bits.Sub64
	}
	takesCarry, givesCarry := bit(in.name == "addc" || in.name == "subc"), in.has("cc")
	r, mask := in.scalars(3), typ.mask()
	return func(t *thread) {
		result, carry := compute(t.r[r[1]]&mask, t.r[r[2]]&mask, t.carry&takesCarry)
		t.r[r[0]] = result & mask
		if givesCarry {
			t.carry = carry | result>>typ.bits&1
		}
	}
}

// The outcomes of a comparison.
const (
	below = 1 << iota
	equal
	above
	unordered
)

// comparisons has the outcomes for which each test of setp holds.
var comparisons = map[string]int{
	"eq": equal, "ne": below | above, "lt": below, "le": below | equal, "gt": above, "ge": above | equal,
	"equ": unordered | equal, "neu": unordered | below | above,
	"ltu": unordered | below, "leu": unordered | below | equal,
	"gtu": unordered | above, "geu": unordered | above | equal,
	"num": below | equal | above, "nan": unordered,
}

func (in *instruction) compare() step {
	if len(in.modifiers) == 0 || comparisons[in.modifiers[0]] == 0 {
		in.refuse("the comparison is unknown")
	}
	holds, r := comparisons[in.need(in.modifiers[0])], in.scalars(3)
	if in.isOnFloats() {
		f := in.takeFormat().flushing(in.has("ftz"))
		return func(t *thread) {
			x, y := f.decode(t.r[r[1]]), f.decode(t.r[r[2]])
			t.r[r[0]] = bit(outcome(x < y, x == y, x > y)&holds != 0)
		}
	}
	typ := in.takeType()
	return func(t *thread) {
		x, y := typ.extend(t.r[r[1]]), typ.extend(t.r[r[2]])
		t.r[r[0]] = bit(outcome(typ.less(x, y), x == y, typ.less(y, x))&holds != 0)
	}
}

func outcome(isBelow, isEqual, isAbove bool) int {
	switch {
	case isBelow:
		return below
	case isEqual:
		return equal
	case isAbove:
		return above
	}
	return unordered
}
