package emulate

import (
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// checkTensor refuses what the driver would not make a tensor map of.
func checkTensor(m *abi.Tensor) {
	isValid := m.Address%chunkBytes == 0 && 0 <= m.Swizzle && m.Swizzle <= 3
	isValid = isValid && int(m.Box[0])*m.ElemSize == chunkBytes<<m.Swizzle
	for axis, size := range m.Size {
		isValid = isValid && 1 <= size && size <= 1<<32 && 1 <= m.Box[axis] && m.Box[axis] <= 256
	}
	for _, stride := range m.Stride {
		isValid = isValid && stride%chunkBytes == 0 && stride < 1<<40
	}
	if !isValid {
		failf("no tensor map can describe %+v", *m)
	}
}

func (t *thread) tensor(address uint64) *abi.Tensor {
	m := t.block.launch.tensors[address]
	if m == nil {
		t.failf("there is no tensor map at %#x", address)
	}
	return m
}

// box returns the pieces of a copy by the engine, given the registers of a tensor map and three coordinates.
// How says what is done to global memory.
func (t *thread) box(operands []register, shared uint64, how access) ([]piece, *abi.Tensor) {
	m := t.tensor(t.r[operands[0]])
	coordinate := func(axis int) int64 { return int64(int32(t.r[operands[1+axis]])) }
	left, top, plane := coordinate(0)*int64(m.ElemSize), coordinate(1), coordinate(2)
	switch {
	case shared%128 != 0:
		t.failf("the address %#x in shared memory is not a multiple of 128", shared)
	case left%chunkBytes != 0:
		t.failf("the box starts %d bytes into a row, which is not a multiple of %d", left, chunkBytes)
	case how == writing && min(left, top, plane) < 0:
		t.failf("a store has a negative coordinate")
	}

	width, rowBytes := int64(m.Box[0])*int64(m.ElemSize), int64(m.Size[0])*int64(m.ElemSize)
	pieces := make([]piece, 0, int64(m.Box[1])*width/chunkBytes)
	for row := top; row < top+int64(m.Box[1]); row++ {
		hasRow := uint64(row) < m.Size[1] && uint64(plane) < m.Size[2]
		start := m.Address + uint64(row)*m.Stride[0] + uint64(plane)*m.Stride[1]
		for at := left; at < left+width; at += chunkBytes {
			p := piece{shared: swizzle(shared, m.Swizzle), size: chunkBytes}
			shared += chunkBytes
			if hasRow && 0 <= at && at < rowBytes {
				size := uint64(chunkBytes) // a store does not clip within a chunk
				if how == reading {
					size = min(size, uint64(rowBytes-at))
				}
				p.global = t.bytes(ir.GlobalSpace, start+uint64(at), size, 1, how)
			}
			pieces = append(pieces, p)
		}
	}
	return pieces, m
}
