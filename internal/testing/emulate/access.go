package emulate

import (
	"math"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// takeOrder reports whether an access has an ordering, and so may be there to see other threads' writes.
func (in *instruction) takeOrder() bool {
	in.take("cta", "cluster", "gpu", "sys")
	return in.take("relaxed", "acquire", "release", "acq_rel", "volatile", "cv") != ""
}

func (in *instruction) loadOrStore() step {
	space, polls, typ := in.takeSpace(), in.takeOrder(), in.takeType()
	in.take("nc", "ca", "cg", "cs", "lu", "wb", "wt")
	if typ.class == 's' {
		in.refuse("signed accesses are unknown")
	}
	count := map[string]int{"": 1, "v2": 2, "v4": 4}[in.take("v2", "v4")]
	each := uint64(typ.bits / 8)
	size := each * uint64(count)

	if in.name == "st" {
		in.expect(1, count)
		at, values := in.operands[0], in.operands[1].registers
		return func(t *thread) {
			bytes := t.bytes(space, at.address(t), size, size, writing)
			for i, r := range values {
				put(bytes[uint64(i)*each:][:each], t.r[r])
			}
		}
	}
	in.expect(count, 1)
	values, at := in.operands[0].registers, in.operands[1]
	return func(t *thread) {
		bytes := t.bytes(space, at.address(t), size, size, reading)
		for i, r := range values {
			t.r[r] = get(bytes[uint64(i)*each:][:each])
		}
		if polls {
			t.poll()
		}
	}
}

// atomic is atom, or red, which has no result.
func (in *instruction) atomic() step {
	in.takeOrder()
	space, typ := in.takeSpace(), in.takeType()
	kind := in.need("exch", "cas", "add", "and", "or", "xor", "min", "max", "inc", "dec")
	if in.name == "red" {
		in.operands = append([]operand{{registers: []register{sink}}}, in.operands...)
	}
	r := in.scalars(3 + int(bit(kind == "cas")))
	size, polls := uint64(typ.bits/8), in.name == "atom"
	return func(t *thread) {
		address := t.r[r[1]]
		if space == ir.AnySpace && address>>regionShift == localRegion {
			t.failf("an atomic cannot work on the thread's own frame")
		}
		bytes := t.bytes(space, address, size, size, writing)
		old := get(bytes)
		put(bytes, updated(kind, typ, old, t.r[r[2]]&typ.mask(), t.r[r[len(r)-1]]))
		t.r[r[0]] = old
		if polls {
			t.poll()
		}
	}
}

// updated returns what an atomic stores over old. Only cas has a second operand.
func updated(kind string, typ scalarType, old, x, second uint64) uint64 {
	switch kind {
	case "cas":
		if old == x {
			return second
		}
		return old
	case "add":
		if typ.class != 'f' {
			return old + x
		}
		if typ.bits == 32 {
			return bitsOf32(float32Of(old) + float32Of(x))
		}
		return math.Float64bits(math.Float64frombits(old) + math.Float64frombits(x))
	case "and":
		return old & x
	case "or":
		return old | x
	case "xor":
		return old ^ x
	case "min", "max":
		return typ.extreme(kind == "min", old, x)
	case "inc":
		return (old + 1) * bit(old < x)
	case "dec":
		if old != 0 && old <= x {
			return old - 1
		}
	}
	return x
}

func (in *instruction) fence() step {
	if in.has("proxy") {
		in.need("async")
		in.take("shared::cta")
		return func(t *thread) { t.fenced = t.block.cluster.tick() }
	}
	in.take("mbarrier_init")
	in.take("sc", "acq_rel", "release")
	in.need("cta", "cluster", "gl", "gpu", "sys")
	return (*thread).poll
}

// addressSpace is isspacep, or cvta to shared memory.
func (in *instruction) addressSpace() step {
	r := in.scalars(2)
	if in.name == "cvta" {
		in.needAll("to", "shared", "u64")
		return toShared(r[0], r[1])
	}
	switch in.need("local", "shared", "global") {
	case "local":
		return func(t *thread) { t.r[r[0]] = bit(t.r[r[1]]>>regionShift == localRegion) }
	case "shared": // the block's own
		return func(t *thread) { t.r[r[0]] = bit(t.r[r[1]]&^inBlock == sharedWindow) }
	}
	return func(t *thread) { t.r[r[0]] = bit(t.r[r[1]]>>regionShift >= firstRegion) }
}
