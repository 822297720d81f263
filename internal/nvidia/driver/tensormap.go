package driver

import (
	"math/bits"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
)

var cuTensorMapEncodeTiled = bind("cuTensorMapEncodeTiled")

// EncodeTensor writes the map of a tensor to the start of room, which must lie on the heap and be aligned as
// [abi.TensorMapAlign] says.
func (c *Context) EncodeTensor(room []byte, t *abi.Tensor) error {
	const (
		tf32         = 11 // CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
		noInterleave = 0
		promoteTo256 = 3 // a miss fetches that many bytes into the second-level cache
		fillZeros    = 0
	)
	// A copy only moves bytes, so the unsigned type of each size serves.
	dataType := [...]uintptr{0, 1, 2, 4}[bits.TrailingZeros(uint(t.ElemSize))]
	if t.TF32 {
		dataType = tf32
	}
	steps := [...]uint32{1, 1, 1}
	return c.call(cuTensorMapEncodeTiled, uintptr(unsafe.Pointer(&room[0])), dataType, uintptr(len(t.Size)),
		uintptr(t.Address), uintptr(unsafe.Pointer(&t.Size)), uintptr(unsafe.Pointer(&t.Stride)),
		uintptr(unsafe.Pointer(&t.Box)), uintptr(unsafe.Pointer(&steps)),
		noInterleave, uintptr(t.Swizzle), promoteTo256, fillZeros)
}
