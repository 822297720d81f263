package gotypes

import (
	"go/types"

	"github.com/weft-gpu/weft/internal/abi"
)

// ArgumentOf describes an argument of which only the static type is known. It returns nil if that says too little:
// an interface may hold anything, and a struct that embeds weft.AnyBuffer may be a buffer of anything.
func ArgumentOf(t types.Type) *abi.Argument {
	t = types.Default(t)
	if types.IsInterface(t) {
		return nil
	}

	search := embeddingSearch{
		arg:  &abi.Argument{Type: TypeOf(t)},
		seen: map[*types.Named]bool{},
	}
	search.visit(t, false)
	if search.unknown {
		return nil
	}
	return search.arg
}

// embeddingSearch looks for a buffer or a view in a type, and in all that it embeds. A launch knows those by their
// methods, which a struct gets from the fields that it embeds.
type embeddingSearch struct {
	arg     *abi.Argument         // gets what is found
	unknown bool                  // a weft.AnyBuffer is embedded
	seen    map[*types.Named]bool // a struct may embed a pointer to itself
}

// visit looks at one type. It is addressable if the way to it has led through a pointer.
func (s *embeddingSearch) visit(t types.Type, addressable bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
		addressable = true
	}

	if named, ok := types.Unalias(t).(*types.Named); ok {
		if s.seen[named.Origin()] {
			return
		}
		s.seen[named.Origin()] = true
		s.note(named, addressable)
	}

	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if field.Embedded() {
				s.visit(field.Type(), addressable)
			}
		}
	}
}

func (s *embeddingSearch) note(named *types.Named, addressable bool) {
	if TypeOf(named).PkgPath() != abi.ModulePath {
		return
	}
	switch named.Obj().Name() {
	case "Buffer":
		if addressable { // its methods take a pointer
			s.arg.BufferOf = TypeOf(named.TypeArgs().At(0))
		}
	case "View":
		s.arg.ViewOf = TypeOf(named.TypeArgs().At(0))
	case "AnyBuffer":
		s.unknown = true
	}
}
