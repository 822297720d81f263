package lower

import (
	"go/types"
	"reflect"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// describe enters t and its parts in the table from which the host rebuilds recorded values. It returns the key of t.
func (l *lowerer) describe(t types.Type) int64 {
	key := l.typeKey(t)
	if l.described[key] != nil {
		return key
	}
	if l.described == nil {
		l.described = map[int64]*record.Type{}
	}
	described := &record.Type{Kind: kindOf(t)}
	l.described[key] = described // before its parts, which may lead back to it

	if runtimeErrorName(t) != "" { // the host lacks the type, and gets its text
		described.Kind = reflect.String
		return key
	}

	// By its name the host finds the program's own type, so that fmt can call its methods.
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		described.PkgPath = named.Obj().Pkg().Path()
		described.Name = reflectName(named)
	}

	switch u := t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		described.Elem = l.describe(elemOf(t))
	case *types.Array:
		described.Elem = l.describe(u.Elem())
		described.Len = int(u.Len())
	case *types.Struct:
		for field := range u.Fields() {
			described.Fields = append(described.Fields, l.describeField(field))
		}
	}
	return key
}

// describeField describes a field of a struct. As in package reflect, it has a package only if it is not exported.
func (l *lowerer) describeField(field *types.Var) record.Field {
	described := record.Field{Name: field.Name(), Type: l.describe(field.Type())}
	if !field.Exported() && field.Pkg() != nil {
		described.PkgPath = field.Pkg().Path()
	}
	return described
}

// reflectName writes a declared type as package reflect does: with the name of its own package, but the whole path
// of those in its type arguments, as in "list.List[example.com/geo.Point]".
func reflectName(named *types.Named) string {
	name := named.Obj().Pkg().Name() + "." + named.Obj().Name()
	var args []string
	for arg := range named.TypeArgs().Types() {
		args = append(args, types.TypeString(types.Unalias(arg), nil))
	}
	if len(args) == 0 {
		return name
	}
	return name + "[" + strings.Join(args, ",") + "]"
}

// kindOf returns package reflect's kind for t.
func kindOf(t types.Type) reflect.Kind { return gotypes.TypeOf(t).Kind() }
