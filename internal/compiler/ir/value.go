package ir

// Value is an instruction, and also stands for its result.
type Value struct {
	ID   int // unique in its function, and below [Func.NumValues]
	Op   Op
	Type Type
	Args []*Value
	Details
	Block *Block // nil if its op is a leaf
	Loc   *Loc

	replacement *Value // see [Value.ReplaceWith]
}

// Details is what an instruction says besides its op and its arguments. Each field has one meaning, and is zero
// for the ops that do not use it. The verifier checks that.
type Details struct {
	// Aux is what the instruction is about, such as the function that it calls. Each op has one type for it, and a
	// method of [Value] that returns that type.
	Aux Aux

	Bits  int64 // the constant, in the form that [Type.Wrap] gives
	Scale int64 // the bytes that each step of an offset's index is worth
	Align int64 // a power of two that the addresses which the instruction uses or gives are a multiple of
	Index int32 // the number of a parameter, or of a result

	Hint       CacheHint // how a load or a store is to use the caches
	Catches    bool      // if the call panics, the caller goes on, and can ask with [OpFailed]
	NoWrap     bool      // the arithmetic is proven not to overflow as signed numbers
	MayLeave   bool      // the offset may lie outside the memory that its pointer points into
	PlainData  bool      // the memory that is moved holds no pointers
	ByValue    bool      // the parameter is the address of a large value, which nothing changes during the call
	Unchanging bool      // nothing writes the memory that is loaded while the kernel runs
	Cover      Cover     // what the fast copy of a check's loop does in its place
}

// Aux is the type of [Details.Aux]. Only the types below have it.
type Aux interface{ isAux() }

func (*Global) isAux()     {}
func (*Slot) isAux()       {}
func (Atomic) isAux()      {}
func (*Func) isAux()       {}
func (*Dispatch) isAux()   {}
func (*Message) isAux()    {}
func (Special) isAux()     {}
func (*Intrinsic) isAux()  {}
func (*TileOp) isAux()     {}
func (*Refusal) isAux()    {}
func (*Allocation) isAux() {}
func (*Variable) isAux()   {}

// Global returns what an [OpGlobal] is the address of.
func (v *Value) Global() *Global { return v.Aux.(*Global) }

// Slot describes the memory of an [OpAlloca].
func (v *Value) Slot() *Slot { return v.Aux.(*Slot) }

// Atomic returns what an [OpAtomic] does.
func (v *Value) Atomic() Atomic { return v.Aux.(Atomic) }

// Callee returns the function that an [OpCall] calls.
func (v *Value) Callee() *Func { return v.Aux.(*Func) }

// Dispatch returns the targets of an [OpDispatch].
func (v *Value) Dispatch() *Dispatch { return v.Aux.(*Dispatch) }

// Message returns what an [OpCheck], an [OpRecord] or an [OpSite] says.
func (v *Value) Message() *Message { return v.Aux.(*Message) }

// Special returns the register that an [OpSpecial] reads.
func (v *Value) Special() Special { return v.Aux.(Special) }

// Intrinsic returns what an [OpIntrinsic] applies.
func (v *Value) Intrinsic() *Intrinsic { return v.Aux.(*Intrinsic) }

// Allocation describes an [OpAllocate].
func (v *Value) Allocation() *Allocation { return v.Aux.(*Allocation) }

// Variable returns what an [OpVariable] is the address of.
func (v *Value) Variable() *Variable { return v.Aux.(*Variable) }

// Refusal returns why a kernel cannot run v, or nil if it can.
func (v *Value) Refusal() *Refusal {
	switch v.Op {
	case OpUnsupported:
		return v.Aux.(*Refusal)
	case OpAllocate:
		return v.Allocation().Refusal
	case OpVariable:
		return v.Variable().Refusal
	}
	return nil
}

// IsConst reports whether v is a constant.
func (v *Value) IsConst() bool { return v.Op == OpConst }

// Is reports whether v is the constant with those bits. True is 1, and nil is 0.
func (v *Value) Is(bits int64) bool { return v.Op == OpConst && v.Bits == bits }

// IsPure reports whether v has no effect, and depends on nothing but its arguments and the thread.
// Two such instructions with the same arguments give the same result.
func (v *Value) IsPure() bool {
	if v.Op == OpIntrinsic {
		return v.Intrinsic().Effect == Pure
	}
	return v.Op.has(pure)
}

// HasEffect reports whether v must run even if nothing uses its result.
func (v *Value) HasEffect() bool {
	if v.Op == OpIntrinsic {
		return v.Intrinsic().Effect.MayWrite()
	}
	if v.Op == OpTile {
		return v.Tile().Kind.hasEffect()
	}
	return v.Op.has(effect) || v.fetchesAnew()
}

// fetchesAnew reports whether v is a load that must be made each time. A loop may use one to wait for the host or
// for another thread, so it counts as an effect, and as a way to see their writes.
func (v *Value) fetchesAnew() bool { return v.Op == OpLoad && v.Hint == Uncached }

// Cooperates reports whether v is a way for threads to meet, or to see each other's writes.
func (v *Value) Cooperates() bool {
	if v.Op == OpIntrinsic {
		return v.Intrinsic().Effect == Cooperate
	}
	return v.Op == OpAtomic || v.Op == OpTile || v.fetchesAnew()
}

// Fences reports whether v lets the thread see what the host or another kernel writes meanwhile.
func (v *Value) Fences() bool {
	switch v.Op {
	case OpAtomic:
		return v.Atomic().Ordered
	case OpIntrinsic:
		return v.Intrinsic().Fences
	}
	return v.fetchesAnew()
}

// IsCall reports whether v runs another function of the module.
func (v *Value) IsCall() bool { return v.Op == OpCall || v.Op == OpDispatch }

// Callees returns the functions that v may call.
func (v *Value) Callees() []*Func {
	switch v.Op {
	case OpCall:
		return []*Func{v.Callee()}
	case OpDispatch:
		return v.Dispatch().Targets()
	}
	return nil
}

// ResultTypes returns what [OpResult] can read from v.
func (v *Value) ResultTypes() []Type {
	switch v.Op {
	case OpCall:
		return v.Callee().Results
	case OpDispatch:
		return v.Dispatch().Results
	case OpIntrinsic:
		return v.Intrinsic().Results
	}
	return nil
}

// PromisesAlignment reports whether v is an offset that only serves to say how its pointer is aligned.
// Folding it away would lose that.
func (v *Value) PromisesAlignment() bool { return v.Op == OpOffset && v.Align != 0 }

// isConstantOffset reports whether v is its pointer plus a known number of bytes, and says no more than that.
func (v *Value) isConstantOffset() bool {
	return v.Op == OpOffset && v.Args[1].IsConst() && !v.PromisesAlignment()
}

// Base splits a pointer into another and a constant number of bytes. For &a[i].y, the base is &a[i].
func (v *Value) Base() (base *Value, offset int64) {
	for v.isConstantOffset() {
		offset += v.Args[1].Bits * v.Scale
		v = v.Args[0]
	}
	return v, offset
}

// Root returns the pointer that v is some offset from. For &a[i].y, it is the address of a.
func (v *Value) Root() *Value {
	for v.Op == OpOffset {
		v = v.Args[0]
	}
	return v
}
