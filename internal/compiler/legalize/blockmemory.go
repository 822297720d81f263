package legalize

import "github.com/weft-gpu/weft/internal/compiler/ir"

// maxStraightWords is the most words that are cleared or copied without a loop.
const maxStraightWords = 64

// ExpandBlockMemory turns each Zero and Move into loads and stores as wide as its alignment allows. LLVM's own memset
// and memmove would do, but libNVVM carries those out a byte at a time.
//
//	move dst src 8 align=4    →    v1 = load i32 src
//	                               v2 = load i32 src+4
//	                               store dst v1
//	                               store dst+4 v2
//
// A size is always a multiple of the alignment, as both come from one Go type.
func ExpandBlockMemory(f *ir.Func) {
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		if v.Op != ir.OpZero && v.Op != ir.OpMove {
			at.Append(v)
			return
		}
		t := newTransfer(at, v)
		if t.words.IsConst() && t.words.Bits <= maxStraightWords {
			t.straight()
		} else {
			t.loop()
		}
	})
}

// transfer builds the code for one Zero or Move.
type transfer struct {
	*ir.Builder
	dst, src *ir.Value // src is nil for a Zero
	wordSize int64
	words    *ir.Value
}

func newTransfer(at *ir.Builder, v *ir.Value) transfer {
	t := transfer{Builder: at, dst: v.Args[0], wordSize: min(v.Align, ir.I64.Size())}
	if v.Op == ir.OpMove {
		t.src = v.Args[1]
	}
	bytes := v.Args[len(v.Args)-1]
	t.words = at.Binary(ir.OpUDiv, bytes, at.Int64(t.wordSize))
	return t
}

// read returns what is to become word number i.
func (t transfer) read(i *ir.Value) *ir.Value {
	word := ir.IntType(t.wordSize)
	if t.src == nil {
		return t.Const(word, 0)
	}
	return t.Load(word, t.Index(t.src, i, t.wordSize))
}

// straight reads all words before it writes any, so an overlap does no harm.
func (t transfer) straight() {
	var words []*ir.Value
	for i := range t.words.Bits {
		words = append(words, t.read(t.Int64(i)))
	}
	for i, word := range words {
		t.Store(t.Offset(t.dst, int64(i)*t.wordSize), word)
	}
}

// loop goes from the last word to the first if it would otherwise overwrite words that it has yet to read.
func (t transfer) loop() {
	backwards := t.Bool(false)
	if t.src != nil && !disjoint(t.dst.Root(), t.src.Root()) {
		backwards = t.Binary(ir.OpULt, t.Bits(t.src), t.Bits(t.dst))
	}
	last := t.Binary(ir.OpSub, t.words, t.Int64(1))
	t.Loop(t.Int64(0), t.words, t.Int64(1), nil, func(trip *ir.Value, _ []*ir.Value) []*ir.Value {
		i := t.Select(backwards, t.Binary(ir.OpSub, last, trip), trip)
		t.Store(t.Index(t.dst, i, t.wordSize), t.read(i))
		return nil
	})
}

// disjoint reports whether two root pointers surely point into different objects.
func disjoint(a, b *ir.Value) bool {
	isObject := func(p *ir.Value) bool { return p.Op == ir.OpAlloca || p.Op == ir.OpGlobal }
	if isObject(a) && isObject(b) {
		return a != b
	}
	// What a parameter points to was there before the function's own variables.
	return a.Op == ir.OpAlloca && b.Op == ir.OpParam || a.Op == ir.OpParam && b.Op == ir.OpAlloca
}
