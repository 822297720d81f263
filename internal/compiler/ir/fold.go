package ir

import (
	"encoding/binary"
	"slices"
)

// Fold returns a simpler value that equals v, or nil if it knows none. It looks only at v and at what computes
// v's arguments. It may append instructions, and may swap the operands of v.
func (b *Builder) Fold(v *Value) *Value {
	if v.Op.has(arithmetic) {
		x, y := v.Args[0], v.Args[len(v.Args)-1] // the same, if there is only one
		if x.IsConst() && y.IsConst() {
			if bits, ok := Eval(v.Op, v.Type, x.Type, x.Bits, y.Bits); ok {
				return b.Const(v.Type, bits)
			}
			return nil
		}
		// A constant goes on the right, so that the rules below and all passes need look only there.
		if v.Op.Commutes() && x.IsConst() {
			v.Args[0], v.Args[1] = y, x
		}
	}
	switch {
	case v.Op.IsIntBinary():
		return b.foldInt(v, v.Args[0], v.Args[1])
	case v.Op.IsIntCompare():
		return b.foldCompare(v.Op, v.Args[0], v.Args[1])
	case v.Op.IsConversion():
		return b.foldConversion(v, v.Args[0])
	case v.Op == OpSelect:
		return b.foldSelect(v.Args[0], v.Args[1], v.Args[2])
	case v.Op == OpOffset:
		return b.foldOffset(v)
	case v.Op == OpLoad:
		return b.foldLoad(v)
	}
	return nil
}

func (b *Builder) foldInt(v, x, y *Value) *Value {
	allOnes := y.Is(v.Type.Wrap(-1))
	switch v.Op {
	case OpAdd:
		if y.IsConst() && x.Op == OpAdd && x.Args[1].IsConst() { // (a + 1) + 2
			sum := x.Args[1].Bits + y.Bits
			neverWraps := v.NoWrap && x.NoWrap && v.Type != I64 && v.Type.Wrap(sum) == sum
			return b.Emit(OpAdd, v.Type, Details{NoWrap: neverWraps}, x.Args[0], b.Const(v.Type, sum))
		}
	case OpSub:
		return b.foldSub(x, y)
	case OpMul, OpSDiv, OpUDiv:
		if y.Is(1) {
			return x
		}
		if y.Is(0) && v.Op == OpMul {
			return y
		}
		return nil
	case OpSRem, OpURem:
		return nil
	case OpAnd:
		if x == y || allOnes {
			return x
		}
		if y.Is(0) {
			return y
		}
	case OpOr:
		if x == y || allOnes {
			return y
		}
	case OpXor:
		if v.Type == Bool && allOnes {
			return b.foldNot(x)
		}
	}
	if y.Is(0) { // which changes nothing in a sum, an or, an xor or a shift
		return x
	}
	return nil
}

func (b *Builder) foldSub(x, y *Value) *Value {
	switch {
	case x == y:
		return b.Const(x.Type, 0)
	case y.IsConst(): // so that only sums need rules for constants
		return b.Binary(OpAdd, x, b.Const(x.Type, -y.Bits))
	case x.Op == OpAdd && x.Args[0] == y: // (i + n) - i, the length of s[i : i+n]
		return x.Args[1]
	case x.Op == OpAdd && x.Args[1] == y:
		return x.Args[0]
	case x.Op == OpMul && y.Op == OpMul:
		return b.foldProducts(x, y)
	}
	if difference, ok := constantDifference(x, y); ok {
		return b.Const(x.Type, difference)
	}
	return nil
}

// foldProducts makes n of (i+1)*n - i*n, which is the length of a row s[i*n : (i+1)*n].
func (b *Builder) foldProducts(x, y *Value) *Value {
	for i, common := range x.Args {
		j := slices.Index(y.Args, common)
		if j < 0 {
			continue
		}
		if difference, ok := constantDifference(x.Args[1-i], y.Args[1-j]); ok {
			return b.Binary(OpMul, common, b.Const(x.Type, difference))
		}
	}
	return nil
}

// constantDifference returns x - y if both are one value plus some constant, as i+4 and i+1 are.
func constantDifference(x, y *Value) (difference int64, ok bool) {
	split := func(v *Value) (*Value, int64) {
		if v.Op == OpAdd && v.Args[1].IsConst() {
			return v.Args[0], v.Args[1].Bits
		}
		return v, 0
	}
	xBase, xOffset := split(x)
	yBase, yOffset := split(y)
	return xOffset - yOffset, xBase == yBase
}

// foldNot has no rule for floats: with a NaN, !(x < y) is not y <= x.
func (b *Builder) foldNot(x *Value) *Value {
	switch {
	case x.Op == OpXor && x.Args[1].Is(1): // !!a
		return x.Args[0]
	case x.Op.IsIntCompare():
		return b.Binary(Negate(x.Op, x.Args[0], x.Args[1]))
	}
	return nil
}

func (b *Builder) foldCompare(op Op, x, y *Value) *Value {
	switch {
	case x == y:
		return b.Bool(op == OpEq || op == OpSLe || op == OpULe)
	case op == OpULe && x.Is(0):
		return b.Bool(true)
	case op == OpULt && y.Is(0):
		return b.Bool(false)
	case op.IsEquality():
		return b.foldEquality(op, x, y)
	}
	return nil
}

func (b *Builder) foldEquality(op Op, x, y *Value) *Value {
	switch {
	case x.Type == Ptr && y.Is(0) && isNeverNil(x):
		return b.Bool(op == OpNe)
	case x.Type == Bool && y.IsConst():
		if y.Is(1) == (op == OpEq) { // a == true, or a != false
			return x
		}
		return b.Not(x)
	case x.Op == OpZExt && x.Args[0].Type == Bool && y.Is(0): // a boolean that has been through memory
		return b.Binary(op, x.Args[0], b.Bool(false))
	case x.Op == OpSRem && y.Is(0) && isPowerOfTwo(x.Args[1]): // whether a number is even does not depend on its sign
		lowBits := b.Binary(OpAnd, x.Args[0], b.Const(x.Type, x.Args[1].Bits-1))
		return b.Binary(op, lowBits, y)
	}
	return nil
}

func isPowerOfTwo(v *Value) bool { return v.IsConst() && v.Bits > 0 && v.Bits&(v.Bits-1) == 0 }

func isNeverNil(p *Value) bool {
	root := p.Root()
	return root.Op == OpAlloca || root.Op == OpGlobal
}

// foldConversion makes one conversion, or none, of v and the conversion x that it is applied to.
func (b *Builder) foldConversion(v, x *Value) *Value {
	if !x.Op.IsConversion() {
		return nil
	}
	source := x.Args[0]
	widened := x.Op == OpZExt || x.Op == OpSExt
	switch {
	case v.Op == OpTrunc && widened:
		return b.Resize(source, v.Type, x.Op == OpSExt)
	case v.Op == OpSExt && widened, // after a ZExt the sign is 0, so both extend with zeros
		v.Op == OpZExt && x.Op == OpZExt,
		v.Op == OpTrunc && x.Op == OpTrunc:
		return b.Unary(x.Op, v.Type, source)
	case v.Op == OpBitcast && x.Op == OpBitcast,
		v.Op == OpIntToPtr && x.Op == OpPtrToInt,
		v.Op == OpPtrToInt && x.Op == OpIntToPtr:
		return source
	}
	return nil
}

func (b *Builder) foldSelect(cond, x, y *Value) *Value {
	switch {
	case cond.Is(1), x == y:
		return x
	case cond.Is(0):
		return y
	case x.Type == Bool && x.Is(1) && y.Is(0):
		return cond
	case cond.Op == OpSLt && cond.Args[0] == y && cond.Args[1] == x && isNegation(x, y): // max(y, -y)
		return b.Select(b.Binary(OpSLt, y, b.Const(y.Type, 0)), x, y) // which libNVVM knows for the absolute value
	}
	return nil
}

func isNegation(v, of *Value) bool { return v.Op == OpSub && v.Args[0].Is(0) && v.Args[1] == of }

// foldOffset gives every constant offset one form: a number of bytes from a pointer that is no constant offset
// itself. Then two ways to reach the same field are the same instruction.
func (b *Builder) foldOffset(v *Value) *Value {
	p, index := v.Args[0], v.Args[1]
	if v.PromisesAlignment() {
		return nil
	}
	if index.Is(0) || v.Scale == 0 {
		return p
	}
	hasThatForm := v.Scale == 1 && !p.isConstantOffset()
	if index.IsConst() && !v.MayLeave && !hasThatForm {
		return b.Offset(v.Base())
	}
	return nil
}

// foldLoad reads memory that never changes: the key of a closure, or a global that is read-only.
func (b *Builder) foldLoad(v *Value) *Value {
	base, offset := v.Args[0].Base()
	switch base.Op {
	case OpAlloca:
		if tag := base.Slot().Tag; tag != 0 && offset == 0 && v.Type == I64 {
			return b.Int64(tag)
		}
	case OpGlobal:
		return b.readGlobal(base.Global(), offset, v.Type)
	}
	return nil
}

// readGlobal returns the t at an offset in g, or nil if that is not known before the kernel runs.
func (b *Builder) readGlobal(g *Global, offset int64, t Type) *Value {
	size := t.Size()
	if !g.Space.IsReadOnly() || offset < 0 || offset+size > g.Size {
		return nil
	}
	wordOffset := offset - offset%Ptr.Size()
	if target, ok := g.Pointers[wordOffset]; ok {
		if t != Ptr { // only the loader knows the bits of an address
			return nil
		}
		return b.Offset(b.Addr(target.Global), target.Offset)
	}
	var word [8]byte
	if g.Data != nil {
		copy(word[:], g.Data[offset:offset+size])
	}
	return b.Const(t, int64(binary.LittleEndian.Uint64(word[:])))
}
