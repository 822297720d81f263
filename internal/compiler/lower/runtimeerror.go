package lower

import (
	"go/types"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/devrt"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Recover gives a run-time error as a value of one of package devrt's types, which stand for the Go runtime's.

// unprefixed lists how the messages start that Go does not put "runtime error: " before.
var unprefixed = []struct {
	start string
	kind  devrt.PanicKind
}{
	{assertionText, devrt.AssertionPanic},
	{nilPanicText, devrt.NilPanic},
	{"value method ", devrt.PlainPanic},
	{nilMapText, devrt.PlainPanic},
	{"hash of unhashable type: ", devrt.PlainPanic}, // of an empty map; that of any other has no colon
}

// isFatal reports whether a panic with that message cannot be recovered. A message that the host formats has no value
// on the device.
func isFatal(m *ir.Message) bool { return m.Fatal || m.Format != record.NoFormat }

// recoveredAs returns what recover makes of a panic with that message.
func recoveredAs(m ir.Message) (kind devrt.PanicKind, text string) {
	switch {
	case m.IsValue:
		return devrt.StringPanic, m.Text
	case m.Operands:
		return devrt.BoundsPanic, devrt.ErrorPrefix + m.Text
	}
	for _, each := range unprefixed {
		if strings.HasPrefix(m.Text, each.start) {
			return each.kind, m.Text
		}
	}
	return devrt.ErrorPanic, devrt.ErrorPrefix + m.Text
}

// negativeText returns the text of a [devrt.BoundsPanic] whose first operand is below zero.
func negativeText(m ir.Message) string {
	return devrt.ErrorPrefix + strings.ReplaceAll(m.Negative, "%x", "%d")
}

// runtimeErrorName returns the name that Go has for t, or "" if t is not the type of a run-time error.
func runtimeErrorName(t types.Type) string {
	named, ok := t.(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != source.RuntimePath {
		return ""
	}
	switch name := named.Obj().Name(); name {
	case "boundsError", "errorString", "plainError":
		return "runtime." + name
	case "TypeAssertionError", "PanicNilError":
		return "*runtime." + name
	}
	return ""
}

// assertedType returns the type that an interface must hold for an assertion to target to succeed. That is target,
// unless package devrt has a type in its place. Then the assertion gives the address of the box.
func (l *lowerer) assertedType(target types.Type) types.Type {
	pointer, ok := types.Unalias(target).(*types.Pointer)
	if !ok || !l.recovers {
		return target
	}
	switch types.TypeString(types.Unalias(pointer.Elem()), nil) {
	case "runtime.TypeAssertionError", "runtime.PanicNilError":
		return l.runtimeType(baseName(target))
	}
	return target
}

// errorText calls the method Error of x, which is a t.
func (f *function) errorText(t types.Type, x value) value {
	return f.callFunction(f.prog.LookupMethod(t, nil, "Error"), []value{x})
}
