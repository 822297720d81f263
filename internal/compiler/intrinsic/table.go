package intrinsic

import (
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// gpu starts the name of a function of package gpu.
const gpu = "github.com/weft-gpu/weft/gpu."

// shownAs starts the name of a row for an unexported function of package gpu. The rest is what a user has called.
const shownAs = "gpu."

// table holds the rows of every subject.
var table = slices.Concat(mathRows, halfRows, float8Rows, bitRows, carryRows, threadRows, memoryRows, Mention,
	opaqueRows, matrixRows, asyncRows, clusterRows)

// All returns every row. That includes the forms for FastMath and for older GPUs, and the hundreds of hinted and
// atomic accesses, which are made on demand so that no program pays for them when it starts.
func All() []*ir.Intrinsic {
	all := slices.Concat(table, hintedRows(), atomicRows())
	for _, row := range table {
		if row.FastMath != nil {
			all = append(all, row.FastMath)
		}
		for older := row.Older; older != nil; older = older.Older {
			all = append(all, older)
		}
	}
	return all
}

// Implementing returns the rows that a call of a Go function can become, or nil. The name is as in [ir.Intrinsic.Go].
func Implementing(goName string) Family { return byGoName()[goName] }

var byGoName = sync.OnceValue(func() map[string]Family {
	index := map[string]Family{}
	for _, row := range table {
		for _, name := range row.Go {
			index[name] = append(index[name], row)
		}
	}
	return index
})

// Family is one operation, with a row for each type that it works on.
type Family []*ir.Intrinsic

// For returns the row whose first operand has type t. There must be one.
func (f Family) For(t ir.Type) *ir.Intrinsic {
	for _, row := range f {
		if row.Operands[0].Type == t {
			return row
		}
	}
	panic("intrinsic: " + f[0].Name + " has no form for " + t.String())
}

// The sets of types that families range over.
var (
	floats   = []ir.Type{ir.F32, ir.F64}
	integers = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}
	words    = []ir.Type{ir.I32, ir.I64}
)

// family makes a row for each of the types.
func family(types []ir.Type, row func(t ir.Type) *ir.Intrinsic) Family {
	rows := make(Family, len(types))
	for i, t := range types {
		rows[i] = row(t)
	}
	return rows
}

// since returns a row that does what the older one does, with PTX that needs that architecture.
func since(arch, ptx string, older *ir.Intrinsic) *ir.Intrinsic {
	row := *older
	row.Arch = arch
	row.PTX = ptx
	row.Older = older
	older.Go = nil // a call becomes the newest row
	return &row
}
