package host

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

// Most arguments are buffers and numbers. Going through reflect and the rule for each would take longer than all
// the rest of a queued launch, so this file has a shortcut for them. It decides nothing: it is open only where the
// rule has said that the argument's type fits, and it leaves each mistake for [arguments.put] to report.

// parameter is a parameter of the plan, and which arguments may take the shortcut to it.
type parameter struct {
	abi.Member

	bufferOf reflect.Type // T, if a *weft.Buffer[T] of any length fits

	// kind is that of the parameter's type. The other fields say whether a number of each type fits.
	kind                                 reflect.Kind
	takesInt, takesFloat32, takesFloat64 bool
}

// parametersOf asks the rule, once for a kernel, about the usual arguments.
func parametersOf(plan *abi.Plan) []parameter {
	params := make([]parameter, len(plan.Params))
	for i, member := range plan.Params {
		params[i] = parameter{
			Member:       member,
			kind:         member.Type.Kind(),
			takesInt:     fits[int](member.Form),
			takesFloat32: fits[float32](member.Form),
			takesFloat64: fits[float64](member.Form),
		}
		if member.TakesBuffer && member.HasLength() {
			params[i].bufferOf = abi.Reflect(member.Elem.Type)
		}
	}
	return params
}

// fits reports whether the rule lets a T be given for a form.
func fits[T any](form *abi.Form) bool {
	_, err := form.Fit(&abi.Argument{Type: abi.TypeOf(reflect.TypeFor[T]())})
	return err == nil
}

// putQuickly does what [arguments.put] would, if arg is one of the usual arguments. Otherwise it changes nothing,
// and returns false.
func (a *arguments) putQuickly(p *parameter, arg any) bool {
	if p.bufferOf != nil {
		b, elem := a.public.Buffer(arg)
		// For a form with a length, putBuffer fails only before it has changed anything.
		return elem == p.bufferOf && a.putBuffer(p.Form, p.Offset, b) == nil
	}
	return p.putNumber(a.frame, arg)
}

// putNumber is [arguments.putQuickly] for a parameter that takes no buffer.
func (p *parameter) putNumber(frame []byte, arg any) bool {
	// Each case is one in which the value cannot be out of the parameter's range.
	switch x := arg.(type) {
	case int:
		switch {
		case p.takesInt && p.kind == reflect.Int:
			return writeNumber(frame, p, x)
		case p.takesInt && p.kind == reflect.Float32:
			return writeNumber(frame, p, float32(x))
		case p.takesInt && p.kind == reflect.Float64:
			return writeNumber(frame, p, float64(x))
		}
	case float32:
		if p.takesFloat32 && p.kind == reflect.Float32 {
			return writeNumber(frame, p, x)
		}
	case float64:
		switch {
		case p.takesFloat64 && p.kind == reflect.Float64:
			return writeNumber(frame, p, x)
		case p.takesFloat64 && p.kind == reflect.Float32 && math.Abs(x) <= math.MaxFloat32:
			return writeNumber(frame, p, float32(x))
		}
	}
	return false
}

// writeNumber stores a number of the parameter's kind, and returns true.
func writeNumber[T int | float32 | float64](frame []byte, p *parameter, x T) bool {
	*(*T)(unsafe.Pointer(&frame[p.Offset])) = x
	return true
}
