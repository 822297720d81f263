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

// float is the place of a float32 or a float64 in an element.
type float struct{ offset, size int64 }

// in returns the float's value in an element.
func (f float) in(element []byte) float64 {
	if f.size == 4 {
		return float64(math.Float32frombits(binary.NativeEndian.Uint32(element[f.offset:])))
	}
	return math.Float64frombits(binary.NativeEndian.Uint64(element[f.offset:]))
}

// appendFloats appends, in order, the floats in a value of plain data that lies at an offset.
func appendFloats(floats []float, t abi.Type, offset int64) []float {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		floats = append(floats, float{offset, t.Size()})
	case reflect.Complex64, reflect.Complex128:
		half := t.Size() / 2
		floats = append(floats, float{offset, half}, float{offset + half, half})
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
