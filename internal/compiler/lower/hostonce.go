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
	message := ir.NewMessage(notRunText)
	message.Fatal = true // the host would not have panicked
	f.check(f.isNotZero(f.Load(ir.I32, once)), *message)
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

func holdsOnce(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return types.Unalias(t).String() == "sync.Once" || slices.ContainsFunc(partTypes(t), holdsOnce)
	}
	return false
}
