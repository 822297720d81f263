package lower

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// builtin lowers a call of a built-in function, whose arguments have the values args. Besides Go's own, go/ssa has a
// few whose names start with "ssa:". It has instructions for new and make, so those do not come here.
func (f *function) builtin(name string, site *ssa.CallCommon, args []value) value {
	var t types.Type // the type of the first argument
	if len(site.Args) > 0 {
		t = site.Args[0].Type()

		// This covers delete and close, and len, cap and clear of maps and channels.
		switch t.Underlying().(type) {
		case *types.Map:
			return f.mapBuiltin(name, site, args)
		case *types.Chan:
			return f.refuseChannel(site.Signature().Results())
		}
	}

	switch name {
	case "len", "cap":
		return value{f.lenOrCap(name, t, args[0])}
	case "append":
		return f.append(t, args[0], args[1])
	case "copy":
		return f.copySlice(t, args[0], args[1])
	case "clear":
		f.clearSlice(t, args[0])
		return nil

	case "min", "max":
		return f.extremeOfAll(name, t, args)
	case "real":
		return value{args[0].real()}
	case "imag":
		return value{args[0].imag()}
	case "complex":
		return complexValue(args[0].scalar(), args[1].scalar())

	case "print":
		f.builtinPrint(record.BuiltinPrint, site, args)
		return nil
	case "println":
		f.builtinPrint(record.BuiltinPrintln, site, args)
		return nil
	case "panic": // only for "defer panic(x)": go/ssa has an instruction for any other
		f.panicWith(args[0], unknownPanicText)
		f.continueUnreachable()
		return nil
	case "recover":
		return f.recover()

	case "ssa:deferstack":
		// It lets the body of a loop over a function add to the deferred calls of the function around it.
		return value{cmp.Or(f.deferList, f.Const(ir.Ptr, 0))}
	case "ssa:wrapnilchk":
		f.checkWrappedReceiver(site, args[0].scalar())
		return args[0]
	}
	return f.unsafeBuiltin(name, site, args)
}

// lenOrCap lowers the built-in function of that name for an x of type t.
func (f *function) lenOrCap(name string, t types.Type, x value) *ir.Value {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem() // the length is in the type, so a nil pointer must not panic
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return f.Int64(array.Len())
	}
	if name == "cap" {
		return x.capacity()
	}
	return x.length()
}

// checkWrappedReceiver lowers ssa:wrapnilchk(receiver, "type", "method"). It stands in the wrapper through which a
// pointer calls a method that takes a value, for which the runtime has a message of its own.
func (f *function) checkWrappedReceiver(site *ssa.CallCommon, receiver *ir.Value) {
	stringArg := func(i int) string { return constant.StringVal(site.Args[i].(*ssa.Const).Value) }
	pointerType := site.Args[0].Type()
	fullTypeName := stringArg(1)
	method := stringArg(2)

	text := fmt.Sprintf("value method %s.%s called using nil *%s pointer", fullTypeName, method, baseName(pointerType))
	f.checkThat(f.isNotZero(receiver), text)
}
