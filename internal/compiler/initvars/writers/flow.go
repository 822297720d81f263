package writers

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// reference is a value that leads to the variable's memory. For "var s []int":
//
//	&s         neither behind nor held: a write through it changes the variable
//	s, &s[1]   behind: a write through it changes what the variable points to
//	&local     held, after "local := &s": a write through it changes neither, but a load gives a reference
//
// The value may also be a struct, an array or an interface with such a pointer in it.
type reference struct {
	ssa.Value
	behind bool // it leads only to memory that the variable points to
	held   bool // it points to local memory that holds a reference

	root  *ssa.Function // the declaration on whose behalf the code runs
	start token.Pos     // where root has the reference from
	late  bool          // the code may run after root has returned, as a goroutine or a stored closure may
}

// contents returns what kind of reference is in the memory that r points to.
func (r reference) contents() reference {
	if r.held {
		r.held = false
	} else {
		r.behind = true
	}
	return r
}

// follow notes that v is a reference like r, and goes on to all that uses v.
func (a *analysis) follow(r reference, v ssa.Value) {
	r.Value = v
	if a.seen[r] || !hasReferences(v.Type()) {
		return
	}
	a.seen[r] = true

	for _, user := range *v.Referrers() {
		a.use(r, user)
	}
}

// hasReferences reports whether memory could be written by way of a t. Strings never change, and nor do time zones.
func hasReferences(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		if named, ok := pointer.Elem().(*types.Named); ok && named.Obj().Name() == "Location" {
			return named.Obj().Pkg().Path() != "time"
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Array:
		return hasReferences(u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			if hasReferences(field.Type()) {
				return true
			}
		}
		return false
	}
	return true
}

// use works out what an instruction does with r, which is one of its operands.
func (a *analysis) use(r reference, user ssa.Instruction) {
	switch user := user.(type) {
	case *ssa.DebugRef, *ssa.BinOp, *ssa.If:
		// These write nothing, and give no reference.

	case *ssa.Panic:
		// Whatever recovers it gets the reference. An error is taken to be only read there.
		if box, isBox := user.X.(*ssa.MakeInterface); !r.behind || isBox && !isError(box.X.Type()) {
			a.escape(r, user)
		}

	case *ssa.UnOp, *ssa.Range: // *r, <-r, range r
		a.load(r, user.(ssa.Value))

	case *ssa.Lookup:
		if user.X == r.Value { // a key is only compared
			a.load(r, user)
		}

	case *ssa.MapUpdate:
		if user.Map == r.Value {
			a.write(r, user)
		}
		if user.Key == r.Value || user.Value == r.Value {
			a.store(r, user, user.Map)
		}

	case *ssa.Store:
		if user.Addr == r.Value {
			a.write(r, user)
		}
		if user.Val == r.Value {
			a.store(r, user, user.Addr)
		}

	case *ssa.Slice:
		if !hasNoRoom(user) {
			a.follow(r, user)
		}

	case *ssa.Convert:
		// A uintptr is not followed, and can be made a pointer again.
		basic, isBasic := user.Type().Underlying().(*types.Basic)
		if isBasic && basic.Kind() == types.Uintptr {
			a.escape(r, user)
		}
		a.follow(r, user)

	case *ssa.MakeClosure:
		a.capture(r, user)

	case *ssa.Return:
		a.returns(r, user)

	case ssa.CallInstruction:
		a.call(r, user)

	case *ssa.Send, *ssa.Select:
		a.escape(r, user)

	case ssa.Value: // such as the address of a field, a phi, or an interface that holds r
		a.follow(r, user)
	}
}

func isError(t types.Type) bool {
	return types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface))
}

// load notes that v is read through r.
func (a *analysis) load(r reference, v ssa.Value) {
	// Nothing changes the standard library's errors. And they are returned so far that the search would read most of
	// the program, which for strconv.ErrSyntax takes a minute.
	if !r.held && a.prog.IsStandard(a.variable.Pkg.Pkg) && isOfTypeError(a.variable) {
		return
	}
	// Held does not count levels, so what local memory holds may itself point to local memory.
	if r.held {
		a.follow(r, v)
	}
	a.follow(r.contents(), v)
}

func isOfTypeError(g *ssa.Global) bool {
	return types.Identical(g.Type(), types.NewPointer(types.Universe.Lookup("error").Type()))
}

// store notes that user stores r at an address. If that is in memory which the function has made, all of that memory
// counts as holding r. Any other memory may have readers that cannot be found.
func (a *analysis) store(r reference, user ssa.Instruction, address ssa.Value) {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		a.store(r, user, address.X)
	case *ssa.IndexAddr:
		a.store(r, user, address.X)
	case *ssa.Slice:
		a.store(r, user, address.X)
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
		r.held = true
		a.follow(r, address)
	default:
		a.escape(r, user)
	}
}

// capture follows r into a closure.
func (a *analysis) capture(r reference, closure *ssa.MakeClosure) {
	fn := closure.Fn.(*ssa.Function)
	isMethodValue := fn.Parent() == nil
	if isMethodValue || !runsInPlace(fn) {
		r.late = true
	}
	a.follow(r, fn.FreeVars[slices.Index(closure.Bindings, r.Value)])
}

// hasNoRoom reports whether v is a nil slice, or s[:0:0]. Nothing can be written through either, not even by append.
func hasNoRoom(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return true
	case *ssa.Slice:
		capacity, isConstant := v.Max.(*ssa.Const)
		return isConstant && capacity.Int64() == 0
	}
	return false
}
