package opt

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// NarrowTestedConversions converts a float to 32 bits if the int is only compared with small numbers, and used where
// that has shown it to be small. [NarrowConversions] is for one that is clamped.
//
//	bin := int(x)            →    bin := int(x), limited to an int32
//	if bin < 64 {                 if bin < 64 {
//	    check bin >= 0                check bin >= 0, whose message has the whole int(x)
//	    counts[bin]++                 counts[bin]++
//
// A number that is out of range compares as its limit does, and so does NaN. Kernel is as for [Narrow].
func NarrowTestedConversions(f *ir.Func, kernel *ir.Kernel) {
	if !f.Contains(convertsToInt) {
		return
	}
	needsAllBits := map[*ir.Value]bool{}
	ranges := analysis.NewRanges(f, kernel)
	ranges.AtExit = func(b *ir.Block) {
		for _, a := range b.Args {
			needsAllBits[a] = true
		}
	}
	ranges.Walk(func(at *ir.Builder, v *ir.Value) {
		at.Append(v)
		for i, a := range v.Args {
			if convertsToInt(a) && !needsAllBits[a] && !isCheck(v) && !comparesAsLimit(ranges, v, i) {
				needsAllBits[a] = v.Op == ir.OpPhi || !ranges.Lies(a, signed32)
			}
		}
	})

	limited := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		b.Rewrite(func(at *ir.Builder, v *ir.Value) {
			at.Append(v)
			if convertsToInt(v) && !needsAllBits[v] {
				x := v.Args[0]
				limited[v] = at.Resize(at.Intrinsic(intrinsic.FloatToLimitedInt.For(x.Type), x)[0], ir.I64, true)
			}
		})
	}
	for v := range f.Values {
		for i, a := range v.Args {
			if limited[a] != nil && !isCheck(v) {
				v.Args[i] = limited[a]
			}
		}
	}
	Simplify(f)
}

// comparesAsLimit reports whether v is a comparison that gives the same if its operand number i is limited to an int32.
func comparesAsLimit(ranges *analysis.Ranges, v *ir.Value, i int) bool {
	if !v.Op.IsIntCompare() || convertsToInt(v.Args[1-i]) {
		return false
	}
	// The other must not be a limit itself, but for the one that a strict order leaves on the same side.
	allowed := analysis.Between(math.MinInt32+1, math.MaxInt32-1)
	if v.Op.IsUnsignedOrder() {
		allowed.Lo = 0
	}
	if i == 0 && slices.Contains([]ir.Op{ir.OpSLt, ir.OpULt}, v.Op) {
		allowed.Hi++
	}
	return ranges.Lies(v.Args[1-i], allowed)
}
