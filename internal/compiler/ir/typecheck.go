package ir

import "slices"

// maxCheckOperands is how many numbers the message of a check can show.
const maxCheckOperands = 2

// hasRightDetails reports whether v has the type of Aux that its op calls for, and sets no detail that the op
// does not use.
func (v *Value) hasRightDetails() bool {
	var used Details // v's own, as far as the op uses them
	switch v.Op {
	case OpAlloca:
		return hasOnlyAux[*Slot](v.Details)
	case OpAllocate:
		return hasOnlyAux[*Allocation](v.Details)
	case OpAtomic:
		return hasOnlyAux[Atomic](v.Details)
	case OpCheck, OpRecord: // a check that is sure to fail becomes a record
		return hasOnlyAux[*Message](withoutCover(v.Details))
	case OpSite:
		return hasOnlyAux[*Message](v.Details)
	case OpSpecial:
		return hasOnlyAux[Special](v.Details)
	case OpIntrinsic:
		return hasOnlyAux[*Intrinsic](v.Details)
	case OpTile:
		return hasOnlyAux[*TileOp](v.Details)
	case OpCall:
		return hasOnlyAux[*Func](withoutCatches(v.Details))
	case OpDispatch:
		return hasOnlyAux[*Dispatch](withoutCatches(v.Details))
	case OpAdd, OpSub, OpMul:
		used = Details{NoWrap: v.NoWrap}
	case OpOffset:
		used = Details{Scale: v.Scale, Align: v.Align, MayLeave: v.MayLeave}
	case OpLoad:
		used = Details{Align: v.Align, Hint: v.Hint, Unchanging: v.Unchanging}
	case OpStore:
		used = Details{Align: v.Align, Hint: v.Hint}
	case OpZero:
		used = Details{Align: v.Align}
	case OpMove:
		used = Details{Align: v.Align, PlainData: v.PlainData}
	case OpResult:
		used = Details{Index: v.Index}
	}
	return v.Details == used
}

func hasOnlyAux[T Aux](d Details) bool {
	_, ok := d.Aux.(T)
	d.Aux = nil
	return ok && d == Details{}
}

func withoutCatches(d Details) Details {
	d.Catches = false
	return d
}

func withoutCover(d Details) Details {
	d.Cover = NotCovered
	return d
}

// haveTypes reports whether the values have exactly these types.
func haveTypes(values []*Value, types ...Type) bool {
	return slices.EqualFunc(values, types, func(v *Value, t Type) bool { return v.Type == t })
}

// allHaveType reports whether each of the values has type t.
func allHaveType(values []*Value, t Type) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return v.Type != t })
}

// isWellTyped reports whether v's own type and those of its arguments fit its op.
// It is false for the ops that must not outlive lowering.
func (v *Value) isWellTyped() bool {
	args, t := v.Args, v.Type
	switch v.Op {
	case OpPhi:
		return len(args) == len(v.Block.Preds) && allHaveType(args, t)
	case OpSelect:
		return haveTypes(args, Bool, t, t)
	case OpAlloca:
		return t == Ptr && len(args) == 0
	case OpOffset:
		return t == Ptr && haveTypes(args, Ptr, I64)
	case OpLoad:
		return t != Void && haveTypes(args, Ptr)
	case OpStore:
		return len(args) == 2 && args[0].Type == Ptr && args[1].Type != Void
	case OpZero:
		return haveTypes(args, Ptr, I64)
	case OpMove:
		return haveTypes(args, Ptr, Ptr, I64)
	case OpAtomic:
		return len(args) > 0 && args[0].Type == Ptr
	case OpCall:
		return haveTypes(args, TypesOf(v.Callee().Params)...)
	case OpDispatch:
		return v.isWellTypedDispatch()
	case OpResult:
		return len(args) == 1 && hasResult(args[0], int(v.Index), t)
	case OpFailed:
		return t == Bool && len(args) == 1 && args[0].Catches
	case OpCheck:
		return len(args) > 0 && args[0].Type == Bool && areCheckOperands(args[1:])
	case OpRecord:
		return areCheckOperands(args)
	case OpAllocate, OpLocal:
		return t == Ptr && haveTypes(args, I64)
	case OpSite, OpSpecial:
		return t == I32 && len(args) == 0
	case OpIntrinsic:
		return v.Intrinsic().accepts(args)
	case OpTile: // whose arguments package tiles checks
		return true
	}
	return v.isWellTypedArithmetic()
}

func (v *Value) isWellTypedArithmetic() bool {
	op, args, t := v.Op, v.Args, v.Type
	switch {
	case op.has(intBinary):
		return haveTypes(args, t, t) && (t.IsInt() || t == Bool && op.IsBitwise())
	case op.has(intCompare):
		if t != Bool || len(args) != 2 || args[0].Type != args[1].Type {
			return false
		}
		compared := args[0].Type
		return compared.IsInt() || op.IsEquality() && !compared.IsFloat()
	case op.has(floatCompare):
		return t == Bool && (haveTypes(args, F32, F32) || haveTypes(args, F64, F64))
	case op.has(floatBinary):
		return t.IsFloat() && haveTypes(args, t, t)
	case op.has(floatUnary):
		return t.IsFloat() && haveTypes(args, t)
	case op.has(conversion):
		return len(args) == 1 && converts(op, args[0].Type, t)
	}
	return false
}

func (v *Value) isWellTypedDispatch() bool {
	if len(v.Args) == 0 || v.Args[0].Type != I64 {
		return false
	}
	for _, target := range v.Callees() {
		if !haveTypes(v.Args[1:], TypesOf(target.Params)...) || !slices.Equal(target.Results, v.ResultTypes()) {
			return false
		}
	}
	return true
}

func hasResult(call *Value, i int, t Type) bool {
	results := call.ResultTypes()
	return i < len(results) && results[i] == t
}

func areCheckOperands(args []*Value) bool {
	return len(args) <= maxCheckOperands && allHaveType(args, I64)
}

// converts reports whether the conversion op leads from one type to the other.
func converts(op Op, from, to Type) bool {
	switch op {
	case OpTrunc:
		return from.IsInt() && to.IsInt() && to.Bits() < from.Bits()
	case OpZExt, OpSExt:
		return (from.IsInt() || from == Bool) && to.IsInt() && to.Bits() > from.Bits()
	case OpFConv:
		return from.IsFloat() && to.IsFloat() && from != to
	case OpSToF, OpUToF:
		return from.IsInt() && to.IsFloat()
	case OpFToS, OpFToU:
		return from.IsFloat() && (to == I32 || to == I64)
	case OpBitcast:
		changesKind := from.IsInt() && to.IsFloat() || from.IsFloat() && to.IsInt()
		return changesKind && from.Size() == to.Size()
	case OpPtrToInt:
		return from == Ptr && to == I64
	case OpIntToPtr:
		return from == I64 && to == Ptr
	}
	return false
}
