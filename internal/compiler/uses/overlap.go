package uses

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// overlaps finds the fields that code may read without ever selecting them.
//
// The host's data may have a pointer to a field, or a slice of a field that is an array. What the field has at the
// start is then copied for the sake of that link. But an assignment of the whole struct puts there what the same field
// of any other has. So where code does both, the field counts as touched and as exposed.
type overlaps struct {
	assigned  typeutil.Map // the struct types that are stored as a whole
	pointedTo typeutil.Map // the types that are loaded through a pointer which may be the host's
	indexed   typeutil.Map // the types that are loaded as elements
}

func (o *overlaps) gather(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		if !isAllocated(instr.Addr) {
			o.assign(instr.Val.Type())
		}
	case *ssa.UnOp:
		if instr.Op == token.MUL && !isAllocated(instr.X) {
			o.load(instr.X, instr.Type())
		}
	case ssa.CallInstruction:
		site := instr.Common()
		if builtin, ok := site.Value.(*ssa.Builtin); ok && (builtin.Name() == "copy" || builtin.Name() == "append") {
			o.moveElements(site.Args[0].Type())
		}
	}
}

func (o *overlaps) load(address ssa.Value, t types.Type) {
	switch address.(type) {
	case *ssa.FieldAddr, *ssa.FreeVar, *ssa.Global: // it is known what holds these
	case *ssa.IndexAddr:
		o.indexed.Set(innermost(t), true)
	default:
		if _, isArray := t.Underlying().(*types.Array); isArray {
			o.indexed.Set(innermost(t), true)
		} else {
			o.pointedTo.Set(t.Underlying(), true)
		}
	}
}

// moveElements notes that the elements of a slice are loaded and stored.
func (o *overlaps) moveElements(t types.Type) {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		o.assign(slice.Elem())
		o.indexed.Set(innermost(slice.Elem()), true)
	}
}

func (o *overlaps) assign(t types.Type) {
	if s, ok := innermost(t).(*types.Struct); ok && o.assigned.Set(s, true) == nil {
		for field := range s.Fields() {
			o.assign(field.Type())
		}
	}
}

// expose must come after all instructions are gathered, and before any pool is marked.
func (o *overlaps) expose(u *Uses) {
	for _, t := range o.assigned.Keys() {
		s := t.(*types.Struct)
		for i := range s.NumFields() {
			field := s.Field(i).Type()
			link := innermost(field)
			_, isArray := field.Underlying().(*types.Array)
			if o.pointedTo.At(link) != nil || isArray && o.indexed.At(link) != nil {
				c, p := u.field(s, i), u.poolOf(link)
				c.touched = true
				p.exposed = append(p.exposed, c)
			}
		}
	}
}

// innermost returns the underlying type of t, or if that is an array of any rank, of its elements.
func innermost(t types.Type) types.Type {
	if array, ok := t.Underlying().(*types.Array); ok {
		return innermost(array.Elem())
	}
	return t.Underlying()
}

// isAllocated reports whether an address is plainly in a variable that the code itself has made.
func isAllocated(address ssa.Value) bool {
	switch v := address.(type) {
	case *ssa.Alloc:
		return true
	case *ssa.FieldAddr:
		return isAllocated(v.X)
	case *ssa.IndexAddr:
		return isAllocated(v.X)
	}
	return false
}
