package lower

import (
	"errors"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Many objects fill in their tables at the first use, under a sync.Once of their own, as a strings.Replacer does. A GPU
// cannot do that for an object of the host: it cannot take the lock, and what it allocates would end with its thread.
// But it can use one that is ready:
//
//	r.once.Do(r.build)    →    check r.once.done "a sync.Once of the host has not run..."
//
// A call does not show whose Once it has. So this is done only if the code meets one of the host's, and makes none.

// errHostOnce ends an attempt that has found that to hold.
var errHostOnce = errors.New("each sync.Once is the host's")

const notRunText = "a sync.Once of the host has not run, and a GPU cannot run it; use its object once before the launch"

// requireDone takes the place of a call of Do. A Once starts with the word that tells.
func (f *function) requireDone(c *call) value {
	once := c.args[0].scalar()
	f.checkNotNil(once)
	f.checkFatally(f.isNotZero(f.Load(ir.I32, once)), notRunText)
	return nil
}

// makesOnce reports whether the lowered code has memory of its own for a sync.Once.
func (l *lowerer) makesOnce() bool {
	makes := func(instr ssa.Instruction) bool {
		switch instr.(type) {
		case *ssa.Alloc, *ssa.MakeSlice:
			return holdsOnce(elemOf(instr.(ssa.Value).Type()))
		}
		return false
	}
	return slices.ContainsFunc(l.bodies, func(fn *ssa.Function) bool {
		return slices.ContainsFunc(slices.Collect(instructionsOf(fn)), makes)
	})
}

// holdsOnce goes by the field, since a type may be declared as a sync.Once under another name.
func holdsOnce(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return holdsOnce(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool {
			return field.Id() == "sync.done" || holdsOnce(field.Type())
		})
	}
	return false
}
