package lower

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// unsafeBuiltin lowers a call of a function of package unsafe, whose arguments have the values args.
//
// Sizeof, Alignof and Offsetof are usually constants, and never get here. But where they depend on a type parameter,
// go/ssa keeps the call even in an instance of the generic function.
func (f *function) unsafeBuiltin(name string, site *ssa.CallCommon, args []value) value {
	switch name {
	case "Sizeof":
		return value{f.Int64(f.layout(site.Args[0].Type()).size)}
	case "Alignof":
		return value{f.Int64(f.layout(site.Args[0].Type()).align)}
	case "Offsetof":
		if offset, ok := f.offsetOf(site.Args[0]); ok {
			return value{f.Int64(offset)}
		}
	case "Add":
		bytes := f.widen(site.Args[1].Type(), args[1].scalar())
		return value{f.Index(args[0].scalar(), bytes.Value, 1)}
	case "SliceData", "StringData":
		return value{args[0].start()}
	case "Slice":
		start, length := f.unsafeExtent(name, site, args)
		return sliceValue(start, length, length)
	case "String":
		return stringValue(f.unsafeExtent(name, site, args))
	}
	return f.refuse(site.Signature().Results(), "compute it outside generic code",
		"this use of %s is not supported on a GPU", name)
}

// unsafeExtent returns the arguments of unsafe.Slice or unsafe.String, after the checks that Go makes of them.
func (f *function) unsafeExtent(name string, site *ssa.CallCommon, args []value) (start, length *ir.Value) {
	start = args[0].scalar()
	length = f.widen(site.Args[1].Type(), args[1].scalar()).Value
	f.checkThat(f.isNotNegative(length), "unsafe."+name+": len out of range")

	hasStart := f.isNotZero(start)
	isEmpty := f.isZero(length)
	f.checkThat(f.Binary(ir.OpOr, hasStart, isEmpty), "unsafe."+name+": ptr is nil and len is not zero")

	// Only a program that recovers can make use of this check, and it keeps the memory out of registers.
	if size := f.elemSize(site.Args[0].Type()); f.recovers && size > 0 {
		room := f.Binary(ir.OpUDiv, f.Binary(ir.OpSub, f.Int64(0), f.Bits(start)), f.Int64(size))
		f.checkThat(f.Binary(ir.OpULe, length, room), "unsafe."+name+": len out of range")
	}
	return start, length
}

// offsetOf returns the offset of the field that selected reads, and reports whether that is known.
//
// The offset of x.f counts from the start of x, and that of x.Embedded.f from the start of Embedded. Go/ssa gives the
// same instructions for both, so the source must say how many of them belong to the last selector.
func (f *function) offsetOf(selected ssa.Value) (offset int64, known bool) {
	if load, ok := selected.(*ssa.UnOp); ok {
		selected = load.X
	}
	steps := 0
	ast.Inspect(f.fn.Syntax(), func(n ast.Node) bool {
		if x, ok := n.(*ast.SelectorExpr); ok && x.Sel.Pos() == selected.Pos() && f.prog.Info.Selections[x] != nil {
			steps = len(f.prog.Info.Selections[x].Index())
		}
		return steps == 0
	})
	for range steps {
		step, ok := selectionOf(selected)
		if !ok {
			return 0, false
		}
		offset += f.layout(step.structType).offsets[step.field]
		selected = step.from
	}
	return offset, steps > 0
}

// selection is one step of a selector such as x.a.b.
type selection struct {
	from       ssa.Value // the struct, or a pointer to it
	structType *types.Struct
	field      int // the number of the field
}

// selectionOf reports whether v is a field or the address of one, and of what.
func selectionOf(v ssa.Value) (selection, bool) {
	switch v := v.(type) {
	case *ssa.Field:
		structType := v.X.Type().Underlying().(*types.Struct)
		return selection{from: v.X, structType: structType, field: v.Field}, true
	case *ssa.FieldAddr:
		structType := elemOf(v.X.Type()).Underlying().(*types.Struct)
		return selection{from: v.X, structType: structType, field: v.Field}, true
	}
	return selection{}, false
}
