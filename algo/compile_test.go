package algo

import (
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestNewValuesCompileNothing(t *testing.T) {
	kerneltest.OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x, got := kerneltest.Must(weft.Upload(dev, []uint16{1, 2}))(t), make([]uint16, 2)
		k := mapping("algo.map1", mapKernel1[uint16, uint16])
		before := len(k.Variants())
		for by := range uint16(4) {
			kerneltest.OK(t, Map(got, func(v uint16) uint16 { return v + by }, x))
			kerneltest.Same(t, got, []uint16{1 + by, 2 + by})
		}
		kerneltest.Same(t, len(k.Variants())-before, 1)
	})
}
