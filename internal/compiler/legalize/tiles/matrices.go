package tiles

import (
	"reflect"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// FindMatrices lists the views that the host can work out from a launch's frame, and notes on each access which one it
// uses. A variant can then assume their order and alignment, and the copy engine can be given maps of them.
//
//	v1 = add x.offset (mul i x.stride0)
//	v2 = tile load x v1 x.rows x.cols x.stride1 x.stride2 ...    →    matrix 1, of which it takes plane i
func FindMatrices(entry *ir.Func) {
	known, all := findForms(entry), entry.Kernel.Tiles
	for v := range entry.Values {
		all.Multiplies = all.Multiplies || v.IsTile(ir.TileMulAdd)
		if v.Op != ir.OpTile || !v.Tile().Kind.IsAccess() {
			continue
		}
		m, ok := matrixOf(v, known[accessed(v)].elem)
		if !ok {
			continue
		}
		i := slices.IndexFunc(all.Matrices, func(other abi.Matrix) bool { return reflect.DeepEqual(other, m) })
		if i < 0 && len(all.Matrices) < abi.MaxMatrices {
			i = len(all.Matrices)
			all.Matrices = append(all.Matrices, m)
		}
		op := *v.Tile()
		op.Matrix = i + 1
		v.Aux = &op
		if _, plane := splitStart(v.Args[ir.TileViewStart]); i >= 0 && plane.stride != nil {
			v.Args[ir.TileViewPlane], v.Args[ir.TileViewPlaneStride] = plane.index, plane.stride
		}
	}
}

// accessed returns the tile that an access loads or stores.
func accessed(v *ir.Value) *ir.Value {
	if v.IsTile(ir.TileLoad) {
		return v
	}
	return v.Args[len(v.Args)-1]
}

func matrixOf(v *ir.Value, elem ir.Type) (m abi.Matrix, ok bool) {
	f := v.Block.Func
	data := f.KernelParam(v.Args[ir.TileViewData])
	if data == nil {
		return m, false
	}
	m = abi.Matrix{Data: data.Offset, ElemSize: elem.Size(), Usual: abi.ByRows | abi.Packed | abi.Whole}
	isNumber := func(to *abi.Number, x *ir.Value) (is bool) {
		*to, is = numberOf(f, x)
		return is
	}
	for axis := range m.Shape {
		if !isNumber(&m.Shape[axis], v.Args[ir.TileViewShape+axis]) ||
			!isNumber(&m.Stride[axis], v.Args[ir.TileViewStride+axis]) {
			return m, false
		}
	}
	stride := v.Args[ir.TileViewStride]
	if stride.Is(1) || f.KernelParam(stride) != nil && f.KernelParam(stride).LastStride {
		m.Usual ^= abi.ByRows | abi.ByCols
	}

	fixed, plane := splitStart(v.Args[ir.TileViewStart])
	m.Start = make([]abi.Number, len(fixed))
	for i, term := range fixed {
		if !isNumber(&m.Start[i], term) {
			return m, false
		}
	}
	return m, plane.stride == nil || isNumber(&m.PlaneStride, plane.stride)
}

// planeChoice is the term of a view's start that the kernel decides. It is zero if there is none.
type planeChoice struct{ index, stride *ir.Value }

// splitStart takes a sum apart. One term may be a plane's index times its stride.
func splitStart(start *ir.Value) (fixed []*ir.Value, plane planeChoice) {
	for terms := []*ir.Value{start}; len(terms) > 0; terms = terms[1:] {
		term := terms[0]
		switch {
		case term.Op == ir.OpAdd:
			terms = append(terms, term.Args...)
		case plane.stride == nil && choosesPlane(term):
			plane = planeChoice{index: term.Args[0], stride: term.Args[1]}
		default:
			fixed = append(fixed, term)
		}
	}
	return fixed, plane
}

// choosesPlane reports whether a term is a stride times an index that is not negative, as the copy engine needs it.
// Views check theirs. A program that computes a start itself may make up for a negative one with another term.
func choosesPlane(term *ir.Value) bool {
	if term.Op != ir.OpMul || isOfFrame(term.Args[0]) || !isStride(term.Args[1]) {
		return false
	}
	isOfView := strings.HasPrefix(term.Loc.Origin.Name, abi.ModulePath+"/internal/abi/strided.")
	return isOfView || term.Args[0].IsTile(ir.TileBlock)
}

// isStride reports whether v could only have come from the frame. A constant may be what is left of folding several
// indices together, of which one may be negative.
func isStride(v *ir.Value) bool { return isOfFrame(v) && !v.IsConst() }

// isOfFrame reports whether v is a product of constants and parameters.
func isOfFrame(v *ir.Value) bool {
	if v.Op == ir.OpMul {
		return isOfFrame(v.Args[0]) && isOfFrame(v.Args[1])
	}
	return v.IsConst() || v.Op == ir.OpParam
}

// numberOf returns how the host can compute an I64.
func numberOf(f *ir.Func, v *ir.Value) (abi.Number, bool) {
	switch {
	case !isOfFrame(v):
		return abi.Number{}, false
	case v.IsConst():
		return abi.Number{Times: v.Bits}, true
	case v.Op == ir.OpParam:
		return abi.Number{Times: 1, Words: []int64{f.KernelParam(v).Offset}}, true
	}
	x, _ := numberOf(f, v.Args[0])
	y, _ := numberOf(f, v.Args[1])
	return abi.Number{Times: x.Times * y.Times, Words: slices.Concat(x.Words, y.Words)}, true
}
