package opt

import (
	"maps"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/interval"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// RelyOnEvenSizes lets the guard ask that an argument be a multiple of 2, 4, 8 or 16, if the sample's is, and if
// neighbouring accesses then become a wide one. Rows mostly have such a length. F is a kernel's entry, and has premises.
//
//	x[row*n], x[row*n+1], x[row*n+2], x[row*n+3]    →    n % 4 == 0, so [RaiseAlignment] finds 16 bytes
func RelyOnEvenSizes(f *ir.Func) {
	for _, b := range f.Blocks {
		if b.Cold {
			continue
		}
		for _, run := range neighbouringAccesses(b) {
			alignByArguments(f, run.first, run.bytes)
		}
	}
}

// neighbours is a run of accesses to consecutive elements, whose size is a power of two.
type neighbours struct {
	first *ir.Value // address
	bytes int64
}

// neighbouringAccesses returns the longest such run that starts at each load or store of an argument's memory.
func neighbouringAccesses(b *ir.Block) (runs []neighbours) {
	type place struct {
		op           ir.Op
		base         *ir.Value
		offset, size int64
	}
	placeOf := func(v *ir.Value) place {
		base, offset := v.Args[0].Base()
		if v.Op == ir.OpStore {
			return place{v.Op, base, offset, v.Args[1].Type.Size()}
		}
		return place{v.Op, base, offset, v.Type.Size()}
	}
	accesses := slices.DeleteFunc(slices.Clone(b.Values), func(v *ir.Value) bool {
		return v.Op != ir.OpLoad && v.Op != ir.OpStore || v.Args[0].Root().Op == ir.OpAlloca
	})
	isAccessed := map[place]bool{}
	for _, v := range accesses {
		isAccessed[placeOf(v)] = true
	}
	for _, v := range accesses {
		next := placeOf(v)
		var bytes int64
		for ; isAccessed[next] && bytes < widestAccess; next.offset += next.size {
			bytes += next.size
		}
		if bytes > next.size && bytes == alignmentOf(bytes) {
			runs = append(runs, neighbours{v.Args[0], bytes})
		}
	}
	return runs
}

// alignByArguments makes an address a multiple of bytes, if claims about the arguments that it follows from can.
func alignByArguments(f *ir.Func, address *ir.Value, bytes int64) {
	isAlignedWith := func(given map[*ir.Value]int64) bool {
		return multiples{f: f, known: maps.Clone(given)}.of(address) >= bytes
	}
	asItIs := multiples{f: f, known: map[*ir.Value]int64{}}
	if asItIs.of(address) >= bytes {
		return
	}

	// Start from all that the sample allows, and ask as little of each argument as still does.
	premises := f.Kernel.Premises
	wanted := map[*ir.Value]int64{}
	var arguments []*ir.Value
	for i, v := range f.Params {
		if param := f.Kernel.Params[i]; asItIs.known[v] > 0 && v.Type.IsInt() && !param.IsExtra {
			arguments = append(arguments, v)
			wanted[v] = alignmentOf(premises.Sample(premises.Argument(param.Offset, v.Type.Bits())).Lo)
		}
	}
	if !isAlignedWith(wanted) {
		return
	}
	var claims []guard.Claim
	for _, v := range arguments {
		for most := wanted[v]; most > 1; most = wanted[v] {
			wanted[v] = most / 2
			if !isAlignedWith(wanted) {
				wanted[v] = most
				claims = append(claims, isMultiple(premises, f.KernelParam(v).Offset, v.Type, most)...)
				break
			}
		}
	}
	if premises.Claim(claims...) {
		for _, v := range arguments {
			param := f.KernelParam(v)
			param.Align = max(param.Align, wanted[v])
		}
	}
}

// isMultiple returns the claims that the argument at an offset is not negative, and loses nothing by rounding down.
func isMultiple(premises *guard.Builder, offset int64, t ir.Type, of int64) []guard.Claim {
	argument, factor := premises.Argument(offset, t.Bits()), premises.Number(of)
	rounded := premises.Apply(interval.Mul, 64, premises.Apply(interval.SDiv, 64, argument, factor), factor)
	return []guard.Claim{{Low: premises.Number(0), High: argument}, {Low: argument, High: rounded}}
}
