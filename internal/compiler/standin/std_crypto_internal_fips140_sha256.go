//go:build ignore

package sha256

import "math/bits"

// The original keeps a block and its schedule in arrays that it indexes at run time, which a GPU must hold in memory.
// Here every index is a constant once the loops are unrolled. The steps are those of FIPS 180-4, section 6.2.

// SumInRegisters returns the hash of a whole message.
func SumInRegisters(data []byte) (sum [32]byte) {
	state := [8]uint32{init0, init1, init2, init3, init4, init5, init6, init7}
	const padding = 1 + 8 // at least: the mark after the message, and its length
	for at := 0; at < len(data)+padding; at += 64 {
		var w [16]uint32
		if at+64 <= len(data) {
			w = wordsOf((*[64]byte)(data[at:]))
		} else {
			//weft:unroll
			for i := range 64 {
				w[i/4] = w[i/4]<<8 | paddedByte(data, at+i)
			}
			if at+64 >= len(data)+padding {
				w[14], w[15] = uint32(len(data)>>29), uint32(len(data)<<3)
			}
		}
		compress(&state, &w)
	}
	//weft:unroll
	for i := range 32 {
		sum[i] = byte(state[i/4] >> (24 - 8*(uint(i)%4)))
	}
	return sum
}

//weft:inline
func paddedByte(data []byte, i int) uint32 {
	switch {
	case uint(i) < uint(len(data)):
		return uint32(data[i])
	case i == len(data):
		return 0x80
	}
	return 0
}

func block(d *Digest, p []byte) {
	for ; len(p) >= 64; p = p[64:] {
		w := wordsOf((*[64]byte)(p))
		compress(&d.h, &w)
	}
}

//weft:inline
func wordsOf(b *[64]byte) (w [16]uint32) {
	//weft:unroll
	for i := range 16 {
		w[i] = uint32(b[4*i])<<24 | uint32(b[4*i+1])<<16 | uint32(b[4*i+2])<<8 | uint32(b[4*i+3])
	}
	return w
}

func right(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }

// compress adds a block to the state. W starts as the block, and holds the last 16 words of the schedule.
//
//weft:inline
func compress(state *[8]uint32, w *[16]uint32) {
	a, b, c, d, e, f, g, h := state[0], state[1], state[2], state[3], state[4], state[5], state[6], state[7]
	//weft:unroll
	for i := range 64 {
		if i >= 16 {
			x, y := w[(i-15)&15], w[(i-2)&15]
			w[i&15] += (right(x, 7) ^ right(x, 18) ^ x>>3) + w[(i-7)&15] + (right(y, 17) ^ right(y, 19) ^ y>>10)
		}
		first := h + (right(e, 6) ^ right(e, 11) ^ right(e, 25)) + (e&f ^ g&^e) + _K[i] + w[i&15]
		second := (right(a, 2) ^ right(a, 13) ^ right(a, 22)) + (a&b ^ a&c ^ b&c)
		a, b, c, d, e, f, g, h = first+second, a, b, c, d+first, e, f, g
	}
	*state = [8]uint32{
		state[0] + a, state[1] + b, state[2] + c, state[3] + d, state[4] + e, state[5] + f, state[6] + g, state[7] + h,
	}
}
