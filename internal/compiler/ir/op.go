package ir

// Op says what a value computes. The order of the constants means nothing: ask the methods below.
type Op uint8

// The instructions. Each comment gives the arguments in order, and names the fields of [Details] that are used.
const (
	OpInvalid Op = iota // a value that has been removed

	// These belong to no block, and may be used anywhere in their function.
	OpConst     // the constant Bits
	OpParam     // the function's parameter number Index
	OpGlobal    // the address of [Value.Global]
	OpContext   // the address of the record.Context of the launch's stream
	OpLaunchTag // the tag of the launch, which package record describes

	// OpPhi has one argument for each predecessor of its block, and is that of the one from which control came.
	// Phis stand first in their block, and all take their arguments at the same moment.
	OpPhi
	OpSelect // (cond, x, y): x if cond holds, else y

	// Integer arithmetic takes two operands of the result's type, and wraps. Lowering sees to it that no divisor
	// is 0, that the least integer is not divided by -1, and that a shift count is below the width.
	OpAdd
	OpSub
	OpMul
	OpSDiv
	OpUDiv
	OpSRem
	OpURem
	OpAnd // And, Or and Xor also take Bool
	OpOr
	OpXor
	OpShl
	OpLShr // shifts zeros in
	OpAShr // shifts the sign in

	// Comparisons of integers. There is no "greater": the operands are swapped instead.
	OpEq // Eq and Ne also take Bool and Ptr
	OpNe
	OpSLt
	OpSLe
	OpULt
	OpULe

	// Arithmetic on floats follows IEEE 754.
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFNeg
	// OpRound gives its operand, but no product is fused into a sum through it. That is what a conversion such as
	// float32(x*y) promises in Go.
	OpRound

	// Comparisons of floats. With a NaN, FNe is true and the others are false.
	OpFEq
	OpFNe
	OpFLt
	OpFLe

	// Conversions take one operand, and give the value's type.
	OpTrunc // to a narrower integer
	OpZExt  // to a wider integer, with zeros
	OpSExt  // to a wider integer, with the sign
	OpFConv // to the other float type
	OpSToF  // from a signed integer to a float
	OpUToF  // from an unsigned integer to a float
	OpFToS  // to a signed I32 or I64; it saturates, and NaN gives some valid value
	OpFToU  // the same, unsigned
	OpBitcast
	OpPtrToInt
	OpIntToPtr

	OpAlloca // the address of fresh memory in the thread's frame, which is not cleared: [Value.Slot]
	OpOffset // (ptr, index): ptr + index*Scale, where index is an I64; may have MayLeave or Align
	OpLoad   // (ptr), with Align and Hint
	OpStore  // (ptr, x), with Align and Hint
	OpZero   // (ptr, bytes), with Align
	OpMove   // (dst, src, bytes), with Align and PlainData; the two may overlap
	OpAtomic // (ptr, operands...): does [Value.Atomic], and gives the old value unless its type is Void

	OpCall     // (args...): calls [Value.Callee]; a panic in it carries on in the caller, unless Catches is set
	OpDispatch // (key, args...): calls the case of [Value.Dispatch] that key selects
	OpResult   // (call): result number Index of a call, a dispatch or an intrinsic
	OpFailed   // (call): whether a call that Catches has panicked
	OpCheck    // (cond, up to two I64): panics with [Value.Message] and those numbers, unless cond holds
	OpRecord   // (up to two I64): notes a panic with [Value.Message], but does not leave the function
	OpSite     // the I32 under which the host finds [Value.Message] and this position

	OpSpecial   // the I32 register [Value.Special]
	OpIntrinsic // (args...): applies [Value.Intrinsic]; if it has several results, OpResult reads them
	OpTile      // (args...): does [Value.Tile]

	// These exist only in the front end.
	OpAllocate // (bytes): cleared memory on the heap, or a refusal if there is none: [Value.Allocation]
	OpLocal    // (a constant number of bytes): the address of the thread's devrt.Local

	// These exist only during lowering. A kernel that can still reach one is refused, with [Value.Refusal].
	OpUnsupported // stands for Go that a GPU cannot run
	OpVariable    // the address of [Value.Variable], once the value of that is known

	numOps
)

// trait is a property that several instructions share.
type trait uint16

const (
	intBinary    trait = 1 << iota // two integers give one of their type
	intCompare                     // two integers, booleans or pointers give a Bool
	floatBinary                    // two floats give one of their type
	floatUnary                     // a float gives one of its type
	floatCompare                   // two floats give a Bool
	conversion                     // one operand gives another type
	division                       // undefined for some operands
	shift                          // undefined for large counts
	bitwise                        // works on each bit alone, and so on Bool too
	commutative                    // the operands may be swapped
	pure                           // has no effect, and depends only on its arguments and the thread
	effect                         // must run even if its result is unused
	leaf                           // belongs to no block

	// arithmetic is what [Eval] computes.
	arithmetic = intBinary | intCompare | floatBinary | floatUnary | floatCompare | conversion
)

var opTable = [numOps]struct {
	name   string
	traits trait
}{
	OpInvalid:   {"invalid", 0},
	OpConst:     {"const", leaf},
	OpParam:     {"param", leaf},
	OpGlobal:    {"global", leaf},
	OpContext:   {"context", leaf},
	OpLaunchTag: {"tag", leaf},
	OpPhi:       {"phi", 0},
	OpSelect:    {"select", pure},

	OpAdd:  {"add", pure | intBinary | commutative},
	OpSub:  {"sub", pure | intBinary},
	OpMul:  {"mul", pure | intBinary | commutative},
	OpSDiv: {"sdiv", pure | intBinary | division},
	OpUDiv: {"udiv", pure | intBinary | division},
	OpSRem: {"srem", pure | intBinary | division},
	OpURem: {"urem", pure | intBinary | division},
	OpAnd:  {"and", pure | intBinary | bitwise | commutative},
	OpOr:   {"or", pure | intBinary | bitwise | commutative},
	OpXor:  {"xor", pure | intBinary | bitwise | commutative},
	OpShl:  {"shl", pure | intBinary | shift},
	OpLShr: {"lshr", pure | intBinary | shift},
	OpAShr: {"ashr", pure | intBinary | shift},

	OpEq:  {"eq", pure | intCompare | commutative},
	OpNe:  {"ne", pure | intCompare | commutative},
	OpSLt: {"slt", pure | intCompare},
	OpSLe: {"sle", pure | intCompare},
	OpULt: {"ult", pure | intCompare},
	OpULe: {"ule", pure | intCompare},

	OpFAdd:  {"fadd", pure | floatBinary},
	OpFSub:  {"fsub", pure | floatBinary},
	OpFMul:  {"fmul", pure | floatBinary},
	OpFDiv:  {"fdiv", pure | floatBinary},
	OpFNeg:  {"fneg", pure | floatUnary},
	OpRound: {"round", pure | floatUnary},
	OpFEq:   {"feq", pure | floatCompare},
	OpFNe:   {"fne", pure | floatCompare},
	OpFLt:   {"flt", pure | floatCompare},
	OpFLe:   {"fle", pure | floatCompare},

	OpTrunc:    {"trunc", pure | conversion},
	OpZExt:     {"zext", pure | conversion},
	OpSExt:     {"sext", pure | conversion},
	OpFConv:    {"fconv", pure | conversion},
	OpSToF:     {"stof", pure | conversion},
	OpUToF:     {"utof", pure | conversion},
	OpFToS:     {"ftos", pure | conversion},
	OpFToU:     {"ftou", pure | conversion},
	OpBitcast:  {"bitcast", pure | conversion},
	OpPtrToInt: {"ptrtoint", pure | conversion},
	OpIntToPtr: {"inttoptr", pure | conversion},

	OpAlloca: {"alloca", 0},
	OpOffset: {"offset", pure},
	OpLoad:   {"load", 0},
	OpStore:  {"store", effect},
	OpZero:   {"zero", effect},
	OpMove:   {"move", effect},
	OpAtomic: {"atomic", effect},

	OpCall:     {"call", effect},
	OpDispatch: {"dispatch", effect},
	OpResult:   {"result", 0},
	OpFailed:   {"failed", 0},
	OpCheck:    {"check", effect},
	OpRecord:   {"record", effect},
	OpSite:     {"site", 0},

	OpSpecial:   {"special", pure},
	OpIntrinsic: {"intrinsic", 0}, // each says for itself what it does
	OpTile:      {"tile", 0},      // likewise

	OpUnsupported: {"unsupported", effect},
	OpAllocate:    {"allocate", effect},
	OpLocal:       {"local", pure},
	OpVariable:    {"variable", effect},
}

func (op Op) String() string { return opTable[op].name }

// has reports whether op has any of the traits.
func (op Op) has(traits trait) bool { return opTable[op].traits&traits != 0 }

// IsLeaf reports whether a value with this op belongs to no block.
func (op Op) IsLeaf() bool { return op.has(leaf) }

// IsIntBinary reports whether op is integer arithmetic or logic on two operands of the result's type.
func (op Op) IsIntBinary() bool { return op.has(intBinary) }

// IsIntCompare reports whether op compares integers, booleans or pointers.
func (op Op) IsIntCompare() bool { return op.has(intCompare) }

// IsFloatCompare reports whether op compares floats.
func (op Op) IsFloatCompare() bool { return op.has(floatCompare) }

// IsConversion reports whether op changes the type of its one operand.
func (op Op) IsConversion() bool { return op.has(conversion) }

// IsDivision reports whether op is a quotient or a remainder. It is undefined for some operands, so it must stay
// behind the checks that guard it.
func (op Op) IsDivision() bool { return op.has(division) }

// IsShift reports whether op is Shl, LShr or AShr.
func (op Op) IsShift() bool { return op.has(shift) }

// IsBitwise reports whether op is And, Or or Xor.
func (op Op) IsBitwise() bool { return op.has(bitwise) }

// Commutes reports whether the operands of op may be swapped.
func (op Op) Commutes() bool { return op.has(commutative) }

// CanOverflow reports whether op is Add, Sub or Mul, which are those that [Details.NoWrap] may mark.
func (op Op) CanOverflow() bool { return op == OpAdd || op == OpSub || op == OpMul }

// IsEquality reports whether op is Eq or Ne.
func (op Op) IsEquality() bool { return op == OpEq || op == OpNe }

// IsSignedOrder reports whether op is SLt or SLe.
func (op Op) IsSignedOrder() bool { return op == OpSLt || op == OpSLe }

// IsUnsignedOrder reports whether op is ULt or ULe.
func (op Op) IsUnsignedOrder() bool { return op == OpULt || op == OpULe }

// Unsigned returns the unsigned form of a signed comparison or division, and any other op as it is.
// The two forms agree where no operand is negative.
func (op Op) Unsigned() Op {
	switch op {
	case OpSLt:
		return OpULt
	case OpSLe:
		return OpULe
	case OpSDiv:
		return OpUDiv
	case OpSRem:
		return OpURem
	}
	return op
}

// Signed returns the signed form of an unsigned comparison, and any other op as it is.
func (op Op) Signed() Op {
	switch op {
	case OpULt:
		return OpSLt
	case OpULe:
		return OpSLe
	}
	return op
}

// Negate returns the integer comparison that holds exactly when x op y does not: for x < y, it is y <= x.
func Negate(op Op, x, y *Value) (Op, *Value, *Value) {
	switch op {
	case OpEq:
		return OpNe, x, y
	case OpNe:
		return OpEq, x, y
	case OpSLt:
		return OpSLe, y, x
	case OpSLe:
		return OpSLt, y, x
	case OpULt:
		return OpULe, y, x
	case OpULe:
		return OpULt, y, x
	}
	panic("ir: cannot negate " + op.String())
}
