package opt

import (
	"github.com/weft-gpu/weft/internal/ir"
	"github.com/weft-gpu/weft/internal/program"
)

// Specialise optimises m for launches like l.
func Specialise(m *ir.Module, facts program.Facts, l program.Launch) {
	if kernel := m.Entry.Kernel; kernel != nil {
		describeLaunch(m.Entry, facts, l)
	}
}

func describeLaunch(entry *ir.Func, facts program.Facts, l program.Launch) {
	kernel := entry.Kernel
	kernel.Block, kernel.SmallGrid = l.Block, l.SmallGrid
	for i := range kernel.Params {
		p := &kernel.Params[i]
		switch t := entry.Params[i].Type; {
		case t == ir.I64:
			p.Small = p.Length && l.Short || !p.Length && l.SmallInts
		case t == ir.Ptr && p.Bytes == 0:
			p.ReadOnly = !facts.Written[p.Offset]
			// With noalias, libNVVM drops a load after a barrier as a repeat, and so misses other threads' writes.
			p.NoAlias = l.Distinct && (p.ReadOnly || !facts.Cooperates)
			if l.Aligned {
				p.Align = widestAccess
			}
		}
	}
}
