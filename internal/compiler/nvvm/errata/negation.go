package errata

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// FenceNegations keeps a negation on its own side of a bitcast. In
//
//	int32(math.Float32bits(-x)) < 0
//
// with x in the constant bank, where a kernel's arguments are, the assembler would negate x as an integer.
// It makes the same mistake the other way round. So a copy that it cannot see through goes in between:
//
//	v1 = fneg x            →    v1 = fneg x
//	v2 = bitcast i32 v1         v2 = opaque copy of (bitcast i32 v1)
//
// libNVVM makes negations out of other arithmetic, so every bitcast gets one whose operand may be computed from
// the bank alone. So does every such float that is passed to libdevice or to linked C++, whose bitcasts are out of
// sight here.
func FenceNegations(f *ir.Func) {
	bank := constantBank{f: f, decided: map[*ir.Value]bool{}}
	f.Rewrite(func(at *ir.Builder, v *ir.Value) {
		// What is read straight from the bank has not been negated.
		if v.Op == ir.OpBitcast && !bank.holds(v.Args[0]) && bank.mayDecide(v.Args[0]) {
			v.ReplaceWith(opaqueCopy(at, v.Args[0], v.Type))
			return
		}
		if callsForeignCode(v) {
			for i, a := range v.Args {
				if a.Type.IsFloat() && bank.mayDecide(a) {
					v.Args[i] = opaqueCopy(at, a, a.Type)
				}
			}
		}
		at.Append(v)
	})
}

// opaqueCopy returns the bits of v as a value of type t.
func opaqueCopy(at *ir.Builder, v *ir.Value, t ir.Type) *ir.Value {
	bits := at.Bits(v)
	return at.FromBits(at.Intrinsic(intrinsic.OpaqueCopy.For(bits.Type), bits)[0], t)
}

func callsForeignCode(v *ir.Value) bool {
	return v.Op == ir.OpIntrinsic && (v.Intrinsic().Extern != nil || intrinsic.IsInLibdevice(v.Intrinsic()))
}

// constantBank tells which values of a function come from the GPU's constant bank.
type constantBank struct {
	f       *ir.Func
	decided map[*ir.Value]bool
}

// holds reports whether v may be read straight from the bank. The parameters of any function count,
// as libNVVM may inline it into the kernel.
func (c constantBank) holds(v *ir.Value) bool {
	if v.Op != ir.OpLoad {
		return v.Op == ir.OpParam
	}
	root := v.Args[0].Root()
	if param := c.f.KernelParam(root); param != nil {
		return param.Bytes > 0 // it is the address of a large argument
	}
	return root.ByValue || root.Op == ir.OpGlobal && root.Global().Space == ir.Constant
}

// mayDecide reports whether v may be computed from the bank and from literals alone.
func (c constantBank) mayDecide(v *ir.Value) bool {
	alone, seen := c.decided[v]
	if seen {
		return alone
	}
	c.decided[v] = false // for now, in case a loop leads back to v

	switch {
	case c.holds(v):
		alone = true
	case v.Op == ir.OpPhi || v.Op == ir.OpSelect: // one such choice is enough
		alone = slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return a.Type == v.Type && c.mayDecide(a) })
	case v.IsPure() && len(v.Args) > 0:
		alone = !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !a.IsConst() && !c.mayDecide(a) })
	}
	c.decided[v] = alone
	return alone
}
