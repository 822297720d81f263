package main

import (
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestKernelsAgreeWithPlainGo(t *testing.T) {
	test := func(t *testing.T, dev *weft.Device) {
		OK(t, run(dev, sizes{rows: 140, width: 40, heads: 2}))
		WantError(t, run(dev, sizes{rows: 1, width: 136, heads: 1}), "a head is too wide")
	}
	OnDevices(t, test)
	t.Run("emulated", func(t *testing.T) { test(t, Emulated("sm_90")) })
}
