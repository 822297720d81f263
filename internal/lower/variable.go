package lower

import (
	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/ir"
)

type variables struct{ initialising bool }

func (f *function) variable(g *ssa.Global) *ir.Value {
	return f.refuse(g.Type(), "pass it as an argument", "package variable %s lives on the host", g)[0]
}

func (l *lowerer) initialiseVariables(*ir.Module) {}
