package compiler

import (
	"encoding/binary"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The numbers of a made-up sample. Products of several integers and a view's length stay below a slice's length, and
// that leaves room in 32 bits.
const (
	madeUpInteger = 4
	madeUpView    = 1 << 10
	madeUpLength  = 1 << 28
	madeUpBlocks  = 2
)

// MadeUpSample returns a sample for code that is compiled with no launch at hand. Its slices have room to spare, so
// that most checks which could follow from sizes do. A guard is a formula, and so is the same as for a real launch.
//
// Some guesses are wrong, as that a table has room for every byte. Real launches then fail the guard, and get
// other code.
func (f *Front) MadeUpSample(launch abi.Launch) *guard.Sizes {
	sample := &guard.Sizes{Grid: [3]int{1, 1, 1}, Shared: madeUpLength >> 8, MadeUp: true}
	for axis := range launch.GridAxes {
		sample.Grid[axis] = madeUpBlocks
	}

	entry := f.module.Entry
	sample.Frame = make([]byte, entry.Kernel.FrameEnd())
	for i, param := range entry.Kernel.Params {
		if t := entry.Params[i].Type; param.Bytes == 0 && (t.IsInt() || t == ir.Ptr) {
			word := binary.LittleEndian.AppendUint64(nil, madeUpNumber(param))
			copy(sample.Frame[param.Offset:], word[:t.Size()])
		}
	}
	return sample
}

func madeUpNumber(param abi.Param) uint64 {
	switch {
	case param.Length:
		return madeUpLength
	case param.LastStride:
		return 1
	case strings.Contains(param.Name, ".layout."):
		return madeUpView
	}
	return madeUpInteger
}
