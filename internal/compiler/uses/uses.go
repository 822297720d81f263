// Package uses finds out what code does with the links in Go's data: which it touches, through which it may write,
// and which slices it may extend past their length. A launch copies no more than that.
//
// It does not tell values apart, only the places that hold links, which it calls cells. Each field of each struct type
// is a cell. All other links of one type share one: elements, captured variables, and what interfaces hold. For
//
//	for k, w := range layer.weights { layer.out[i] += w * layer.in[k] }
//
// all three fields are touched. The store is to an element of a slice that is loaded from the field out, so only that
// cell is written through.
//
// Since all values of a type are treated alike, an object has the same form on the device by whichever way it is reached.
//
//	uses.go     cells, and the answers
//	flow.go     from each write back to the cells that its address may come from
//	overlap.go  fields that the host's data may point to
//	unsafe.go   pointers from which package unsafe goes on to other memory
//
// Of Weft, the package may import only abi and the packages below it.
package uses

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// Touched is a set of fields. The zero value is empty.
type Touched struct {
	structs typeutil.Map // of []bool, by struct type
}

// Add notes that code selects a field of a struct type.
func (t *Touched) Add(structType types.Type, field int) { t.fieldsOf(structType)[field] = true }

// Has reports whether code selects that field.
func (t *Touched) Has(structType types.Type, field int) bool { return t.fieldsOf(structType)[field] }

func (t *Touched) fieldsOf(structType types.Type) []bool {
	key := structType.Underlying().(*types.Struct)
	fields, _ := t.structs.At(key).([]bool)
	if fields == nil {
		fields = make([]bool, key.NumFields())
		t.structs.Set(key, fields)
	}
	return fields
}

// mark is a set of things that may be done through a link.
type mark uint8

const (
	written mark = 1 << iota
	resliced
	left     // package unsafe goes from a pointer to what lies beside its target
	anything = written | resliced
)

// cell is a place that holds links.
type cell struct {
	marks   mark
	touched bool // for a reason that lowering does not see
}

// Uses has the answers for one kernel.
type Uses struct {
	OverrunsSlices bool // package unsafe may go past a slice's length, without asking for its capacity

	touched *Touched
	fields  typeutil.Map // of []cell, by struct type
	pools   typeutil.Map // of *pool, by the type of the links

	// Where the worst is assumed of a struct, its maps are still left alone by code that has no such operation at all.
	readsMaps, changesMaps bool
}

// Of returns what is done with a link of type t.
func (u *Uses) Of(t abi.Type, in abi.Holder) abi.Use {
	c, touched := &u.poolOf(gotypes.Source(t)).loose, true
	if in.Struct != nil {
		structType := gotypes.Source(in.Struct)
		c = u.field(structType, in.Field)
		mayBeFollowed := t.Kind() != reflect.Chan && (t.Kind() != reflect.Map || u.readsMaps)
		touched = c.touched && mayBeFollowed || u.touched.fieldsOf(structType)[in.Field]
	}
	isWritten := c.marks&written != 0 && (t.Kind() != reflect.Map || u.changesMaps)
	return abi.Use{Touched: touched, Written: isWritten, Resliced: c.marks&resliced != 0}
}

// IsLeft reports whether code may get from a pointer of type t to memory beside what that points to.
func (u *Uses) IsLeft(t types.Type, in abi.Holder) bool {
	if in.Struct != nil {
		return u.field(gotypes.Source(in.Struct), in.Field).marks&left != 0
	}
	return u.poolOf(t).loose.marks&left != 0
}

func (u *Uses) field(structType types.Type, i int) *cell {
	key := structType.Underlying().(*types.Struct)
	cells, _ := u.fields.At(key).([]cell)
	if cells == nil {
		cells = make([]cell, key.NumFields())
		u.fields.Set(key, cells)
	}
	return &cells[i]
}

func (u *Uses) poolOf(t types.Type) *pool {
	p, _ := u.pools.At(t.Underlying()).(*pool)
	if p == nil {
		p = new(pool)
		u.pools.Set(t.Underlying(), p)
	}
	return p
}
