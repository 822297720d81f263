package emulate

import (
	"math"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// value makes the steps of one instruction of the IR.
func (tr *translator) value(v *ir.Value) {
	if v.Op == ir.OpPhi || v.Op == ir.OpResult { // an edge or a call fills the register
		return
	}
	args := tr.registersOf(v.Args)
	to := tr.register(v)
	switch v.Op {
	case ir.OpAlloca:
		tr.allocas = append(tr.allocas, alloca{to, v.Slot()})
	case ir.OpSelect:
		tr.emit(choose(to, args[0], args[1], args[2], maskOf(v.Type)))
	case ir.OpOffset:
		p, index, scale := args[0], args[1], uint64(v.Scale)
		tr.emit(func(t *thread) { t.r[to] = t.r[p] + t.r[index]*scale })
	case ir.OpLoad:
		tr.emit(load(v, to, args[0]))
	case ir.OpStore:
		p, x, size, align := args[0], args[1], uint64(v.Args[1].Type.Size()), uint64(max(v.Align, 1))
		tr.emit(func(t *thread) { put(t.bytes(ir.AnySpace, t.r[p], size, align, writing), t.r[x]) })
	case ir.OpCall:
		callee := tr.functions[v.Callee()]
		tr.emit(func(t *thread) { t.call(callee, args, to) })

	case ir.OpIntrinsic:
		tr.intrinsic(v.Intrinsic(), to, args)
	case ir.OpSpecial:
		tr.intrinsic(intrinsic.Special(v.Special()), to, nil)
	case ir.OpFToS, ir.OpFToU:
		tr.intrinsic(intrinsic.FloatToInt(v.Op, v.Args[0].Type, v.Type), to, args)
	case ir.OpAtomic:
		givesOld, t := v.Type != ir.Void, v.Type
		if !givesOld {
			t = v.Args[1].Type
		}
		tr.intrinsic(intrinsic.Atomic(v.Atomic(), t, givesOld), to, args)

	default:
		if !v.IsPure() || v.Op == ir.OpLocal || v.Op == ir.OpTile {
			tr.refuse("a pass should have replaced it")
		}
		tr.emit(arithmetic(v, to, args[0], args[len(args)-1]))
	}
}

func maskOf(t ir.Type) uint64 { return t.Unsigned(-1) }

func choose(to, cond, x, y register, mask uint64) step {
	return func(t *thread) {
		if t.r[cond] != 0 {
			t.r[to] = t.r[x] & mask
		} else {
			t.r[to] = t.r[y] & mask
		}
	}
}

func load(v *ir.Value, to, p register) step {
	size, align := uint64(v.Type.Size()), uint64(max(v.Align, 1))
	if v.Type == ir.Bool {
		return func(t *thread) { t.r[to] = min(get(t.bytes(ir.AnySpace, t.r[p], 1, 1, reading)), 1) }
	}
	return func(t *thread) { t.r[to] = get(t.bytes(ir.AnySpace, t.r[p], size, align, reading)) }
}

func arithmetic(v *ir.Value, to, x, y register) step {
	op, result, from := v.Op, v.Type, v.Args[0].Type
	if quick := quickArithmetic(op, from, maskOf(result), to, x, y); quick != nil {
		return quick
	}
	return func(t *thread) {
		bits, ok := ir.Eval(op, result, from, from.Wrap(int64(t.r[x])), from.Wrap(int64(t.r[y])))
		if !ok {
			t.failf("it divides by zero")
		}
		t.r[to] = result.Unsigned(bits)
	}
}

// quickArithmetic returns a step that is faster than [ir.Eval], or nil. A shift by too much is no error, since its
// result may go unused.
func quickArithmetic(op ir.Op, from ir.Type, mask uint64, to, x, y register) step {
	unused := uint(64-from.Bits()) & 63
	switch op {
	case ir.OpAdd:
		return func(t *thread) { t.r[to] = (t.r[x] + t.r[y]) & mask }
	case ir.OpSub:
		return func(t *thread) { t.r[to] = (t.r[x] - t.r[y]) & mask }
	case ir.OpMul:
		return func(t *thread) { t.r[to] = t.r[x] * t.r[y] & mask }
	case ir.OpAnd:
		return func(t *thread) { t.r[to] = t.r[x] & t.r[y] }
	case ir.OpOr:
		return func(t *thread) { t.r[to] = t.r[x] | t.r[y] }
	case ir.OpXor:
		return func(t *thread) { t.r[to] = t.r[x] ^ t.r[y] }
	case ir.OpShl:
		return func(t *thread) { t.r[to] = t.r[x] << t.r[y] & mask }
	case ir.OpLShr:
		return func(t *thread) { t.r[to] = t.r[x] >> t.r[y] }
	case ir.OpAShr:
		return func(t *thread) { t.r[to] = uint64(int64(t.r[x]<<unused)>>unused>>t.r[y]) & mask }
	case ir.OpEq:
		return func(t *thread) { t.r[to] = bit(t.r[x] == t.r[y]) }
	case ir.OpNe:
		return func(t *thread) { t.r[to] = bit(t.r[x] != t.r[y]) }
	case ir.OpULt:
		return func(t *thread) { t.r[to] = bit(t.r[x] < t.r[y]) }
	case ir.OpSLt:
		return func(t *thread) { t.r[to] = bit(int64(t.r[x]<<unused) < int64(t.r[y]<<unused)) }
	case ir.OpSExt:
		return func(t *thread) { t.r[to] = uint64(int64(t.r[x]<<unused)>>unused) & mask }
	case ir.OpTrunc, ir.OpZExt, ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpRound:
		return func(t *thread) { t.r[to] = t.r[x] & mask }
	}
	if from != ir.F32 {
		return nil
	}
	switch op {
	case ir.OpFAdd:
		return func(t *thread) { t.r[to] = bitsOf32(float32Of(t.r[x]) + float32Of(t.r[y])) }
	case ir.OpFSub:
		return func(t *thread) { t.r[to] = bitsOf32(float32Of(t.r[x]) - float32Of(t.r[y])) }
	case ir.OpFMul:
		return func(t *thread) { t.r[to] = bitsOf32(float32Of(t.r[x]) * float32Of(t.r[y])) }
	}
	return nil
}

func float32Of(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
func bitsOf32(x float32) uint64     { return uint64(math.Float32bits(x)) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
