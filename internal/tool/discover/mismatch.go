package discover

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// Mismatch returns the first reason for which a launch would refuse its grid or its arguments.
// It is "" if source shows none.
func (launch Launch) Mismatch() string {
	kernel := launch.Kernel
	if !gotypes.IsKernel(kernel.Signature) {
		return "" // reported where it is given to JIT
	}

	if launch.gridError != nil {
		return launch.gridError.Error()
	}

	plan, first := gotypes.PlanOf(kernel.Signature), "thread"
	if gotypes.IsOfTiles(kernel.Signature) {
		first = "block"
	}
	if len(plan.Params) != len(launch.Args) {
		return fmt.Sprintf("%s takes %d arguments after the %s, and %d are given",
			kernel.Name(), len(plan.Params), first, len(launch.Args))
	}

	for i, param := range plan.Params {
		if problem := checkArgument(param.Form, launch.Args[i]); problem != "" {
			name := kernel.Signature.Params().At(1 + i).Name()
			return fmt.Sprintf("parameter %s of %s has type %v, %s", name, kernel.Name(), param.Type, problem)
		}
	}
	return ""
}

// checkArgument returns the end of a message about an argument that does not fit its parameter, or "".
func checkArgument(form *abi.Form, given ssa.Value) string {
	arg := ArgumentOf(given)
	if !mayFit(form, arg) {
		if arg.Type == nil {
			return "and the argument is nil"
		}
		return fmt.Sprintf("and the argument has type %v", arg.Type)
	}

	if c, ok := given.(*ssa.Const); ok && c.Value != nil {
		way, err := form.Fit(arg)
		if err == nil && way == abi.ByConversion && !abi.CanConvert(form.Type.Kind(), valueOf(c)) {
			return fmt.Sprintf("which cannot hold %v", c.Value)
		}
	}
	return ""
}

// mayFit reports whether a launch could take an argument, with all its fields and elements.
// One that source does not show, which is nil, gets the benefit of the doubt.
func mayFit(form *abi.Form, arg *abi.Argument) bool {
	if arg == nil {
		return true
	}

	way, err := form.Fit(arg)
	if err != nil {
		return false
	}
	switch way {
	case abi.ByCopy, abi.ByConversion, abi.NilMemory, abi.HostMemory, abi.BufferMemory, abi.HostView, abi.BufferView,
		abi.ByLink:
		return true
	case abi.BindNil, abi.BindFunc, abi.BindType:
		return true // the kernel is checked for each thing that it is bound to
	case abi.ByField:
		return fieldsMayFit(form, arg.Type)
	case abi.ByElement:
		return form.Len == 0 || mayFit(form.Elem, describeArgument(arg.Type.Elem()))
	default:
		panic(abi.Unknown(way))
	}
}

func fieldsMayFit(form *abi.Form, given abi.Type) bool {
	fields := given.Fields()
	for i, field := range form.Fields {
		index, err := form.FieldFor(i, given)
		if err != nil || !mayFit(field.Form, describeArgument(fields[index].Type)) {
			return false
		}
	}
	return true
}

func describeArgument(t abi.Type) *abi.Argument {
	return gotypes.ArgumentOf(gotypes.Source(t))
}

// valueOf returns what a launch gets for a constant that fits [abi.ByConversion].
func valueOf(c *ssa.Const) reflect.Value {
	switch types.Default(c.Type()).Underlying().(*types.Basic).Kind() {
	case types.Int:
		return reflect.ValueOf(int(c.Int64()))
	case types.Float64:
		return reflect.ValueOf(c.Float64())
	case types.Complex128:
		return reflect.ValueOf(c.Complex128())
	}
	return reflect.ValueOf(constant.BoolVal(c.Value))
}
