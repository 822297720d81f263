package host

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

// results compares what entrants write with what the default has written.
type results struct {
	copies    *argumentCopies
	want, got [][]byte // for each group; nil for one that is only read
}

// newResults runs the default.
func newResults(copies *argumentCopies, byDefault *entrant) (*results, error) {
	r := &results{copies: copies, want: make([][]byte, len(copies.groups)), got: make([][]byte, len(copies.groups))}
	room := device.HostMemory() / 4 // if make fails, Go ends the process
	for i, g := range copies.groups {
		if !g.written {
			continue
		}
		if room -= 2 * g.size; room < 0 {
			return nil, fmt.Errorf("the host has no room to compare the results: %w", device.ErrOutOfMemory)
		}
		r.want[i] = make([]byte, g.size)
		r.got[i] = make([]byte, g.size)
	}
	return r, copies.run(byDefault, r.want)
}

// difference is the first element that an entrant has got wrong.
type difference struct {
	param   string
	element int64
}

func (d *difference) Error() string {
	return fmt.Sprintf("element %d of %s differs from the default's", d.element, d.param)
}

// check runs an entrant, and returns its panic or a *difference, if any.
func (r *results) check(e *entrant, tolerance float64) error {
	if err := r.copies.run(e, r.got); err != nil {
		return err
	}
	for i, g := range r.copies.groups {
		for _, m := range g.members {
			if !m.written {
				continue
			}
			got, want := r.got[i][m.at:][:m.size], r.want[i][m.at:][:m.size]
			if at := firstDifference(got, want, m.elem.Type, tolerance); at >= 0 {
				return &difference{param: e.Kernel.paramNames()[m.param], element: at / m.elem.Size}
			}
		}
	}
	return nil
}

// firstDifference returns the offset of the first byte that differs, or -1. The bytes are elements of type elem.
// It passes over floats that differ by no more than tolerance times the largest in want.
func firstDifference(got, want []byte, elem abi.Type, tolerance float64) int64 {
	if bytes.Equal(got, want) {
		return -1
	}
	var floats []float
	if tolerance > 0 {
		floats = appendFloats(nil, elem, 0)
	}
	allowed := tolerance * largest(want, elem.Size(), floats)

	for start := int64(0); start < int64(len(want)); start += elem.Size() {
		g, w := got[start:][:elem.Size()], want[start:][:elem.Size()]
		rest := floats
		for at := int64(0); at < elem.Size(); {
			size, same := int64(1), g[at] == w[at]
			if len(rest) > 0 && rest[0].offset == at {
				size, same = rest[0].size, isClose(rest[0].in(g), rest[0].in(w), allowed)
				rest = rest[1:]
			}
			if !same {
				return start + at
			}
			at += size
		}
	}
	return -1
}

func isClose(got, want, allowed float64) bool {
	return got == want || math.Abs(got-want) <= allowed || math.IsNaN(got) && math.IsNaN(want)
}

// largest returns the greatest finite magnitude among the floats of some elements.
func largest(data []byte, elemSize int64, floats []float) float64 {
	var most float64
	for _, f := range floats {
		for start := int64(0); start < int64(len(data)); start += elemSize {
			if x := math.Abs(f.in(data[start:])); x > most && !math.IsInf(x, 0) {
				most = x
			}
		}
	}
	return most
}

// float is the place of a floating-point number in an element.
type float struct {
	offset, size int64
	value        func(bytes []byte) float64
}

// in returns the float's value in an element.
func (f float) in(element []byte) float64 { return f.value(element[f.offset:]) }

// floatValues reads Go's own floats, by their size.
var floatValues = map[int64]func(bytes []byte) float64{
	4: func(b []byte) float64 { return float64(math.Float32frombits(binary.NativeEndian.Uint32(b))) },
	8: func(b []byte) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(b)) },
}

func bfloat16Value(b []byte) float64 {
	return float64(math.Float32frombits(uint32(binary.NativeEndian.Uint16(b)) << 16))
}

func float16Value(b []byte) float64 {
	const digits, infinite, bias = 10, 31, 15
	bits := binary.NativeEndian.Uint16(b)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>digits&infinite), float64(bits&(1<<digits-1))
	switch {
	case exponent == infinite && fraction != 0:
		return math.NaN()
	case exponent == infinite:
		return math.Inf(int(sign))
	case exponent > 0:
		fraction += 1 << digits
	}
	return sign * math.Ldexp(fraction, max(exponent, 1)-bias-digits)
}

// halfValues reads the types of package gpu that are made of 16-bit floats, by their names.
var halfValues = map[string]func(bytes []byte) float64{
	"Float16": float16Value, "Float16x2": float16Value, "BFloat16": bfloat16Value, "BFloat16x2": bfloat16Value,
}

// appendFloats appends, in order, the floats in a value of plain data that lies at an offset.
func appendFloats(floats []float, t abi.Type, offset int64) []float {
	if value := halfValues[t.Name()]; value != nil && t.PkgPath() == abi.ModulePath+"/gpu" {
		for at := int64(0); at < t.Size(); at += 2 {
			floats = append(floats, float{offset + at, 2, value})
		}
		return floats
	}

	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		floats = append(floats, float{offset, t.Size(), floatValues[t.Size()]})
	case reflect.Complex64, reflect.Complex128:
		half := t.Size() / 2
		floats = append(floats, float{offset, half, floatValues[half]}, float{offset + half, half, floatValues[half]})
	case reflect.Array:
		for i := range t.Len() {
			floats = appendFloats(floats, t.Elem(), offset+i*t.Elem().Size())
		}
	case reflect.Struct:
		for i, field := range t.Fields() {
			floats = appendFloats(floats, field.Type, offset+t.Offsets()[i])
		}
	}
	return floats
}
