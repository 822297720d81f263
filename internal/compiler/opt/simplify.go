package opt

import (
	"cmp"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// maxSimplifications bounds the rounds of [Simplify], and so the time taken by code that keeps giving.
const maxSimplifications = 32

// Simplify folds constants, computes equal values once, drops repeated checks and dead code, and tidies the blocks.
//
//	v1 = ult i n              →    v1 = ult i n
//	check v1                       check v1
//	v2 = ult i n                   jump b1
//	check v2
//	branch v2 b1 b2
//
// A value may stand for a later one if it dominates it, and both are pure and have the same operands.
func Simplify(f *ir.Func) {
	for range maxSimplifications {
		valuesChanged := numberValues(f)
		removeDead(f)
		blocksChanged := tidyBlocks(f)
		if !valuesChanged && !blocksChanged {
			return
		}
	}
}

// maxSharedArgs is the most arguments of a value that is looked up.
const maxSharedArgs = 3

// expression identifies what a pure value computes, or a condition whose outcome is known.
type expression struct {
	op   ir.Op
	typ  ir.Type
	args [maxSharedArgs]*ir.Value

	scale, align int64
	mayLeave     bool
	special      ir.Special
	intrinsic    string

	isOutcome bool // it stands for the known outcome of a condition, and not for an instruction that computes it
}

func expressionOf(v *ir.Value) expression {
	e := expression{op: v.Op, typ: v.Type, scale: v.Scale, align: v.Align, mayLeave: v.MayLeave}
	copy(e.args[:], v.Args)
	if v.Op.Commutes() && e.args[0].ID > e.args[1].ID {
		e.args[0], e.args[1] = e.args[1], e.args[0]
	}
	switch v.Op {
	case ir.OpSpecial:
		e.special = v.Special()
	case ir.OpIntrinsic:
		e.intrinsic = v.Intrinsic().Name + v.Intrinsic().PTX
	}
	return e
}

// outcomeOf identifies a condition. A comparison is known by its parts, so that its opposite can be named too.
func outcomeOf(cond *ir.Value) expression {
	if cond.Op.IsIntCompare() {
		return outcomeOfComparison(cond.Op, cond.Args[0], cond.Args[1])
	}
	return expression{isOutcome: true, args: [maxSharedArgs]*ir.Value{cond}}
}

func outcomeOfComparison(op ir.Op, x, y *ir.Value) expression {
	return expression{isOutcome: true, op: op, args: [maxSharedArgs]*ir.Value{x, y}}
}

// numbering knows the values and the outcomes that hold at a point of a walk down the dominator tree.
type numbering struct {
	f         *ir.Func
	available map[expression]*ir.Value
	added     []expression // in order, so that those of a block can be forgotten when the walk leaves it
	changed   bool
}

// numberValues makes one such walk, and reports whether it has replaced any value.
func numberValues(f *ir.Func) bool {
	n := &numbering{f: f, available: map[expression]*ir.Value{}}
	f.Dominators().Walk(f.Blocks[0], func(b *ir.Block) func() {
		mark := len(n.added)
		n.visitBlock(b)
		return func() { n.forget(mark) }
	})
	f.Commit()
	return n.changed
}

func (n *numbering) visitBlock(b *ir.Block) {
	if len(b.Preds) == 1 && b.Preds[0].Exit == ir.Branch {
		branch := b.Preds[0]
		n.assume(branch.Args[0].Current(), branch.Succs[0] == b)
	}
	b.Rewrite(n.visit)
	if b.Exit == ir.Branch {
		b.Args[0] = n.known(b.Args[0].Current())
	}
}

func (n *numbering) add(e expression, v *ir.Value) {
	if n.available[e] == nil {
		n.available[e] = v
		n.added = append(n.added, e)
	}
}

func (n *numbering) forget(mark int) {
	for _, e := range n.added[mark:] {
		delete(n.available, e)
	}
	n.added = n.added[:mark]
}

// assume learns that cond has the given value.
func (n *numbering) assume(cond *ir.Value, holds bool) {
	if cond.IsConst() {
		return
	}
	n.add(outcomeOf(cond), n.f.Bool(holds))
	if cond.Op.IsIntCompare() {
		opposite := outcomeOfComparison(ir.Negate(cond.Op, cond.Args[0], cond.Args[1]))
		n.add(opposite, n.f.Bool(!holds))
	}
}

// known returns the constant that cond must be here, or cond itself.
func (n *numbering) known(cond *ir.Value) *ir.Value {
	return cmp.Or(n.available[outcomeOf(cond)], cond)
}

func (n *numbering) replace(v, with *ir.Value) {
	v.ReplaceWith(with)
	n.changed = true
}

// visit appends v, unless something that is there already does as well.
func (n *numbering) visit(at *ir.Builder, v *ir.Value) {
	switch v.Op {
	case ir.OpPhi:
		if only := onlyArgument(v); only != nil {
			n.replace(v, only)
			return
		}
	case ir.OpMove:
		if isNeedlessCopy(n.f, v) {
			n.replace(v.Args[0], v.Args[1])
			return
		}
	case ir.OpDispatch:
		resolveDispatch(v)
	case ir.OpIntrinsic:
		if answer := knownSpace(n.f, v); answer != nil {
			n.replace(v, answer)
			return
		}
	case ir.OpSelect:
		v.Args[0] = n.known(v.Args[0])
	case ir.OpCheck:
		cond := n.known(v.Args[0])
		if cond.Is(1) || isNilCheckOfOffset(cond) {
			return
		}
		v.Args[0] = cond
		n.assume(cond, true)
	}

	if simpler := at.Fold(v); simpler != nil {
		n.replace(v, simpler)
		return
	}
	if v.IsPure() && len(v.Args) <= maxSharedArgs {
		e := expressionOf(v)
		if earlier := n.available[e]; earlier != nil {
			n.replace(v, earlier)
			return
		}
		n.add(e, v)
	}
	at.Append(v)
}

// onlyArgument returns the one value that a phi takes, apart from itself, or nil if it takes several.
func onlyArgument(phi *ir.Value) *ir.Value {
	var only *ir.Value
	for _, a := range phi.Args {
		if a == phi || a == only {
			continue
		}
		if only != nil {
			return nil
		}
		only = a
	}
	return only
}

// isNeedlessCopy reports whether a move fills a slot that never changes from memory that never changes, as when a
// loop ranges over a constant table. The table is then as good as its copy.
func isNeedlessCopy(f *ir.Func, move *ir.Value) bool {
	dst, src, bytes := move.Args[0], move.Args[1], move.Args[2]
	return dst.Op == ir.OpAlloca && dst.Slot().Frozen && bytes.Is(dst.Slot().Size) && unchanging(f, src)
}

// isNilCheckOfOffset reports whether cond asks if the address of a field or an element is not nil.
// It never is: taking the address has been checked.
func isNilCheckOfOffset(cond *ir.Value) bool {
	if cond.Op != ir.OpNe || !cond.Args[1].Is(0) {
		return false
	}
	address := cond.Args[0]
	return address.Op == ir.OpOffset && !address.PromisesAlignment()
}

// resolveDispatch makes v a plain call if it has only one target, or if its key is known.
func resolveDispatch(v *ir.Value) {
	var target *ir.Func
	key, targets := v.Args[0], v.Callees()
	switch {
	case len(targets) == 1:
		target = targets[0]
	case key.IsConst():
		target = v.Dispatch().Target(key.Bits)
	}
	if target != nil {
		v.Op = ir.OpCall
		v.Aux = target
		v.Args = v.Args[1:]
	}
}
