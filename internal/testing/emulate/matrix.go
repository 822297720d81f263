package emulate

import (
	"fmt"
	"math"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// For a matrix, the lanes of a warp are eight quads. Quad q has row q of each 8 rows, and its four lanes have
// neighbouring words of that row.
const quadLanes = 4

// moveMatrices is ldmatrix and stmatrix. Lanes 8i to 8i+7 give the addresses of the rows of matrix i.
func (in *instruction) moveMatrices() step {
	in.needAll("sync", "aligned", "m8n8", "b16")
	in.need("shared", "shared::cta")
	count, transposed := int(in.need("x1", "x2", "x4")[1]-'0'), in.has("trans")
	how := access(in.name == "stmatrix")
	if how == writing && len(in.operands) == 2 {
		in.operands[0], in.operands[1] = in.operands[1], in.operands[0]
	}
	in.expect(count, 1)
	words, at := in.operands[0].registers, in.operands[1]

	return wholeWarp(func(t *thread) {
		lanes := t.warp.lanes
		for i, word := range words {
			var rows [8][]byte
			for row := range rows {
				giver := &lanes[8*i+row]
				rows[row] = giver.bytes(ir.SharedSpace, at.address(giver), chunkBytes, chunkBytes, how)
			}
			for lane := range lanes {
				quad, col := lane/quadLanes, lane%quadLanes*2
				low, high := rows[quad][2*col:][:2], rows[quad][2*col+2:][:2]
				if transposed {
					low, high = rows[col][2*quad:][:2], rows[col+1][2*quad:][:2]
				}
				if r := &lanes[lane].r[word]; how == writing {
					put(low, *r)
					put(high, *r>>16)
				} else {
					*r = get(high)<<16 | get(low)
				}
			}
		}
	})
}

// factor is the type of the elements of a product's factor.
type factor struct {
	bits   int
	decode func(bits uint64) float64
	sum    string // the type of the sums
}

func (in *instruction) takeFactor() factor {
	switch name := in.need("f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8", "f64"); name {
	case "tf32":
		return factor{32, func(bits uint64) float64 { return float64(float32Of(bits &^ tf32Lost)) }, "f32"}
	case "s8":
		return factor{8, func(bits uint64) float64 { return float64(int8(bits)) }, "s32"}
	case "u8":
		return factor{8, func(bits uint64) float64 { return float64(uint8(bits)) }, "s32"}
	case "f64":
		return factor{64, math.Float64frombits, "f64"}
	default:
		return factor{int(formats[name].bits), formats[name].decode, "f32"}
	}
}

// takeTypes returns the types of the two factors, which follow that of the sums.
func (in *instruction) takeTypes() (a, b factor) {
	sum := in.need("f32", "s32", "f64")
	a, b = in.takeFactor(), in.takeFactor()
	if a.bits != b.bits || a.sum != sum || b.sum != sum {
		in.refuse("its types do not go together")
	}
	return a, b
}

func (in *instruction) takeShape() (m, n, k int) {
	for _, modifier := range in.modifiers {
		if _, err := fmt.Sscanf(modifier, "m%dn%dk%d", &m, &n, &k); err == nil {
			in.need(modifier)
			return m, n, k
		}
	}
	in.refuse("it lacks a shape")
	return 0, 0, 0
}

// perWord returns how many elements a register holds.
func (f factor) perWord() int { return max(32/f.bits, 1) }

const maxProductDepth = 32

// line is a row of a first factor, or a column of a second one.
type line [maxProductDepth]float64

// product is the factors of one warp's share of a product.
type product struct {
	a [16]line
	b [256]line
}

// gather fills 8 or 16 lines from the registers of a warp. With 16, every second register is of the later eight.
func (f factor) gather(lines []line, w *warp, words []register) {
	halves, perWord := len(lines)/8, f.perWord()
	for i, r := range words {
		eight, depth := lines[i%halves*8:], i/halves*quadLanes*perWord
		for lane := range w.lanes {
			word, to := w.lanes[lane].r[r], eight[lane/quadLanes][depth+lane%quadLanes*perWord:][:perWord]
			for j := range to {
				to[j] = f.decode(word >> (j * f.bits))
			}
		}
	}
}

// accumulate sets the registers to to the product plus the registers from. For each 8 columns, a lane has two
// neighbours in its quad's row, and then the two that are 8 rows down.
func (p *product) accumulate(w *warp, sum string, depth int, to, from []register) {
	for lane := range w.lanes {
		r := w.lanes[lane].r
		for i := 0; i < len(to); i += 2 {
			row, col := lane/quadLanes+i/2%2*8, i/4*8+lane%quadLanes*2
			a, left, right := p.a[row][:depth], p.b[col][:depth], p.b[col+1][:depth]
			var x, y float64
			for k, element := range a {
				x += element * left[k]
				y += element * right[k]
			}
			r[to[i]], r[to[i+1]] = addTo(sum, r[from[i]], x), addTo(sum, r[from[i+1]], y)
		}
	}
}

func addTo(sum string, old uint64, x float64) uint64 {
	switch sum {
	case "f32":
		return bitsOf32(float32(float64(float32Of(old)) + x))
	case "s32":
		return uint64(uint32(old) + uint32(int32(x)))
	}
	return math.Float64bits(math.Float64frombits(old) + x)
}

// warpProduct is mma.sync.
func (in *instruction) warpProduct() step {
	in.needAll("sync", "aligned", "row", "col")
	m, n, k := in.takeShape()
	a, b := in.takeTypes()
	in.need(a.sum)
	words := k / a.perWord() // of each line
	isSmall := m == 8 && k == 4 && a.bits == 64
	if n != 8 || !isSmall && (m != 16 || words != 4 && words != 8) {
		in.refuse("the shape is unknown for this type")
	}
	in.expect(m*n/warpSize, m*words/warpSize, n*words/warpSize, m*n/warpSize)
	operands := in.operands
	return wholeWarp(func(t *thread) {
		p := &t.block.product
		a.gather(p.a[:m], t.warp, operands[1].registers)
		b.gather(p.b[:n], t.warp, operands[2].registers)
		p.accumulate(t.warp, a.sum, k, operands[0].registers, operands[3].registers)
	})
}
