package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An unsafe.Pointer does not tell what it points to, so a launch cannot copy that. But a package variable that only
// ever has its initial value does:
//
//	var key = unsafe.Pointer(&[192]byte{...})
//
// The launch then takes it for a *[192]byte.

// typeOnHost returns the type by which a launch follows the address of a live variable.
func (l *lowerer) typeOnHost(g *ssa.Global) types.Type {
	if !types.Identical(elemOf(g.Type()).Underlying(), rawPointer) {
		return g.Type()
	}
	initial, found, err := l.writersOf(g)
	if initial == nil || err != nil || found.Later != nil || found.LazyWrite != nil {
		return g.Type()
	}

	if slices.ContainsFunc(found.AtInit, func(fn *ssa.Function) bool { return fn != initial }) {
		return g.Type()
	}

	var stored []ssa.Value
	for instr := range instructionsOf(initial) {
		if store, isStore := instr.(*ssa.Store); isStore && store.Addr == g {
			stored = append(stored, store.Val)
		}
	}
	if len(stored) != 1 {
		return g.Type()
	}
	whole := wholeVariable(stored[0])
	if whole == nil || !isPlain(elemOf(whole.Type())) {
		return g.Type()
	}
	l.rawTargets = append(l.rawTargets, whole.Type())
	return types.NewPointer(whole.Type())
}

// wholeVariable returns the address that has been converted to p, if that is of a whole variable, and else nil.
func wholeVariable(p ssa.Value) ssa.Value {
	switch p := p.(type) {
	case *ssa.Alloc, *ssa.Global:
		return p
	case *ssa.Convert:
		return wholeVariable(p.X)
	case *ssa.ChangeType:
		return wholeVariable(p.X)
	}
	return nil
}
