package discover

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// origins returns the values that v may be a copy of. Where a trail ends, that is an origin: a constant, a function
// or a call of package weft, but just as well a parameter whose argument is not known, or v itself. The trail of a
// struct or an array ends where it is read from a [place].
func (fl *flow) origins(v value) []value { return fl.originSet(v).all() }

// originSet is [flow.origins] for the walk, which has not seen the whole program yet.
func (fl *flow) originSet(v value) *growing[value] {
	v = v.passed()
	return setFor(&fl.agenda, fl.originSets, v, func(origins *growing[value]) {
		if !fl.trace(v, origins) {
			origins.add(v)
		}
	})
}

// trace takes one step back along the trail: it adds the origins of the values that v may directly be a copy of.
// It returns false if v is no copy.
func (fl *flow) trace(v value, origins *growing[value]) bool {
	made, index := v.Value, 0
	if extract, ok := made.(*ssa.Extract); ok {
		made, index = extract.Tuple, extract.Index
	}

	switch x := made.(type) {
	case *ssa.Parameter, *ssa.FreeVar:
		if v.in.merged == nil {
			return false
		}
		fl.mergedInto(v.in, x).each(func(passed value) { fl.originSet(passed).each(origins.add) })
	case *ssa.Phi:
		for _, edge := range x.Edges {
			fl.originSet(v.with(edge)).each(origins.add)
		}
	case *ssa.ChangeType:
		fl.originSet(v.with(x.X)).each(origins.add)
	case *ssa.ChangeInterface:
		fl.originSet(v.with(x.X)).each(origins.add)
	case *ssa.TypeAssert:
		if index > 0 {
			return false
		}
		fl.traceAssertion(v, x, origins)
	case *ssa.Call:
		fl.traceResult(v, x, index, origins)
	default:
		return !isAggregate(v.Type()) && fl.traceRead(v, origins)
	}
	return true
}

// traceAssertion adds what passes a type assertion.
func (fl *flow) traceAssertion(v value, assertion *ssa.TypeAssert, origins *growing[value]) {
	fl.originSet(v.with(assertion.X)).each(func(origin value) {
		box, isBox := origin.Value.(*ssa.MakeInterface)
		switch asserted := assertion.AssertedType; {
		case isNil(origin):
		case !isBox:
			origins.add(v)
		case types.IsInterface(asserted) && types.AssignableTo(box.X.Type(), asserted):
			origins.add(origin)
		case types.Identical(box.X.Type(), asserted):
			fl.originSet(origin.with(box.X)).each(origins.add)
		}
	})
}

// traceResult adds what a call may return as its result of that index.
func (fl *flow) traceResult(v value, call *ssa.Call, index int, origins *growing[value]) {
	if isOnce(call) { // what it returns gives the results of what it is passed
		fl.originSet(v.with(call.Call.Args[0])).each(origins.add)
		return
	}
	if weftName(call) != "" {
		origins.add(v)
		return
	}

	fl.callees(site{CallInstruction: call, in: v.in}).each(func(callee *frame) {
		if callee == nil {
			origins.add(v)
			return
		}
		for _, block := range callee.fn.Blocks {
			// The block Recover runs only after a panic, and returns what the results then hold.
			exit, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return)
			if ok && block != callee.fn.Recover {
				fl.originSet(value{Value: exit.Results[index], in: callee}).each(origins.add)
			}
		}
	})
}

// isOnce reports whether a call is one of sync.OnceValue or sync.OnceValues.
func isOnce(call *ssa.Call) bool {
	callee := call.Call.StaticCallee()
	if callee == nil || callee.Object() == nil || packagePath(callee) != "sync" {
		return false
	}
	name := callee.Object().Name()
	return name == "OnceValue" || name == "OnceValues"
}

// traceRead adds what is stored in the places that v is read from. It returns false if v is not read from any.
func (fl *flow) traceRead(v value, origins *growing[value]) bool {
	return fl.eachRead(v, func(p *place) {
		p.contents().each(func(origin value) {
			if origin.Value == nil {
				origin = v
			}
			origins.add(origin)
		})
	})
}

// eachRead calls found for each place that v may be read from. It returns false if v is no read that is followed.
func (fl *flow) eachRead(v value, found func(*place)) bool {
	made, index := v.Value, 0
	if extract, ok := made.(*ssa.Extract); ok {
		made, index = extract.Tuple, extract.Index
	}
	partOf := func(aggregate ssa.Value, which part) {
		fl.eachHolder(v.with(aggregate), func(p *place) { found(p.at(which)) })
	}

	switch x := made.(type) {
	case *ssa.Field:
		partOf(x.X, fieldOf(x.X.Type(), x.Field))
		return true
	case *ssa.Index:
		if isAggregate(x.X.Type()) { // and not a string
			partOf(x.X, elementAt(x.Index))
			return true
		}
	case *ssa.Lookup:
		if index == 0 && !isCache(x) {
			fl.eachPart(v.with(x.X), elementAt(x.Index), found)
			return true
		}
	case *ssa.Next:
		const elementIndex = 2 // after ok and the key
		if index == elementIndex && !x.IsString {
			fl.eachPart(v.with(x.Iter.(*ssa.Range).X), everyElement, found)
			return true
		}
	case *ssa.UnOp:
		if x.Op == token.MUL { // *p
			fl.places(v.with(x.X)).each(found)
			return true
		}
		if x.Op == token.ARROW && index == 0 {
			fl.eachPart(v.with(x.X), everyElement, found)
			return true
		}
	}
	return false
}

// isCache reports whether a function looks up a key, and also stores under that same key. What it finds is then what
// it would have made. To follow the look-up would pair each kernel of such a cache with the launches of all others.
func isCache(lookup *ssa.Lookup) bool {
	for _, block := range lookup.Parent().Blocks {
		for _, instr := range block.Instrs {
			update, ok := instr.(*ssa.MapUpdate)
			if ok && types.Identical(update.Map.Type(), lookup.X.Type()) && isSameKey(update.Key, lookup.Index) {
				return true
			}
		}
	}
	return false
}

// isSameKey reports whether two keys are one value, or are read from one variable.
func isSameKey(a, b ssa.Value) bool {
	first, firstIsRead := a.(*ssa.UnOp)
	second, secondIsRead := b.(*ssa.UnOp)
	return a == b || firstIsRead && secondIsRead && first.X == second.X
}

// unboxed returns what an interface may hold. It stops at the value that was put in, and does not go on to the origins
// of that, since they may have another type: the one from before a conversion. An origin that is not the making of an
// interface is returned as it is.
func (fl *flow) unboxed(v value) []value {
	var held []value
	for _, origin := range fl.origins(v) {
		if box, ok := origin.Value.(*ssa.MakeInterface); ok {
			origin = origin.with(box.X)
		}
		held = append(held, origin)
	}
	return held
}

// funcsAmong returns the functions among some origins.
func funcsAmong(origins []value) []Func {
	var funcs []Func
	for _, origin := range origins {
		switch origin.Value.(type) {
		case *ssa.Function:
			funcs = append(funcs, funcMadeBy(origin.in.fn, origin.Value))
		case *ssa.MakeClosure:
			fn := funcMadeBy(origin.in.fn, origin.Value)
			fn.closure = origin
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// funcMadeBy describes a function or a closure that outer has as a value.
func funcMadeBy(outer *ssa.Function, v ssa.Value) Func {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		return Func{Function: closure.Fn.(*ssa.Function), Uses: methodValueUses(outer, closure)}
	}
	return Func{Function: v.(*ssa.Function), Uses: genericUses(outer, v.(*ssa.Function))}
}

// methodValueUses is [genericUses] for a closure. It leaves out an x.M that spans lines, of which the Go compiler may
// give any to the wrapper, and a method with type arguments of its own, which a launch could not tell apart.
func methodValueUses(outer *ssa.Function, closure *ssa.MakeClosure) []token.Pos {
	fn := Func{Function: closure.Fn.(*ssa.Function)}
	if !fn.IsMethodValue() || len(outer.TypeArgs()) == 0 || len(fn.TypeArgs()) > 0 {
		return nil
	}
	line := func(pos token.Pos) int { return outer.Prog.Fset.Position(pos).Line }
	for _, instr := range *closure.Referrers() {
		ref, ok := instr.(*ssa.DebugRef)
		if !ok {
			continue
		}
		if x, ok := ref.Expr.(*ast.SelectorExpr); ok && x.Sel.Pos() == closure.Pos() && line(x.Pos()) == line(x.End()) {
			return []token.Pos{x.Pos()}
		}
	}
	return nil
}

// genericUses returns where outer mentions fn, if Go may make a wrapper there. See [Func.Uses].
func genericUses(outer, fn *ssa.Function) []token.Pos {
	isMethodExpression := fn.Syntax() == nil
	inGenericCode, isGeneric := len(outer.TypeArgs()) > 0, len(fn.TypeArgs()) > 0
	mayBeWrapped := inGenericCode && isGeneric || isMethodExpression && (inGenericCode || isGeneric)
	isLiteral := fn.Parent() != nil // which is known by its own line
	if !mayBeWrapped || isLiteral {
		return nil
	}

	var uses []token.Pos
	for _, block := range outer.Blocks {
		for _, instr := range block.Instrs {
			if ref, ok := instr.(*ssa.DebugRef); ok && ref.X == fn && !isVariable(ref.Object()) {
				uses = append(uses, ref.Pos())
			}
		}
	}
	return uses
}

// isVariable reports whether an object, which may be nil, is a variable. To name one makes no new func value.
func isVariable(object types.Object) bool {
	_, ok := object.(*types.Var)
	return ok
}

// constants returns the constants that v may be, or nil if it may be something else.
func (fl *flow) constants(v value) []constant.Value { return constantsAmong(fl.origins(v)) }

// constantsAmong is [flow.constants] for the origins of a value.
func constantsAmong(origins []value) []constant.Value {
	var constants []constant.Value
	for _, origin := range origins {
		x := origin.Value
		if conversion, ok := x.(*ssa.Convert); ok { // as in []byte("text"), which go/ssa has no constant for
			x = conversion.X
		}
		c, ok := x.(*ssa.Const)
		if !ok || c.Value == nil { // the value is nil for the zero of a type that has no constants
			return nil
		}
		constants = append(constants, c.Value)
	}
	return constants
}
