package shipped

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
)

func TestWhichCodeAGPURuns(t *testing.T) {
	const usual = "sm_75 sm_80 sm_90 sm_100 sm_120 ptx:sm_75"
	for _, c := range []struct{ stored, gpu, want string }{
		{usual, "sm_86", "sm_80"},
		{usual, "sm_89", "sm_80"},
		{usual, "sm_103", "sm_100"},
		{usual, "sm_121", "sm_120"},
		{usual, "sm_87", "ptx:sm_75"},
		{usual, "sm_101", "ptx:sm_75"},
		{usual, "sm_110", "ptx:sm_75"},
		{"sm_80 sm_87", "sm_87", "sm_87"},
		{"sm_80 sm_87", "sm_89", "sm_80"},
		{"sm_87 ptx:sm_87", "sm_89", "ptx:sm_87"},
		{"sm_100f ptx:sm_100f", "sm_103", "sm_100f"},
		{"sm_100f ptx:sm_100f", "sm_120", ""},
		{"sm_90a ptx:sm_90a", "sm_100", ""},
	} {
		k := new(Kernel)
		for _, name := range strings.Fields(c.stored) {
			arch, isPTX := strings.CutPrefix(name, "ptx:")
			k.Variants = append(k.Variants, Variant{Arch: arch, IsPTX: isPTX, Binary: abi.Binary{Entry: name}})
		}

		var got string
		if chosen := k.Choose(abi.Usual, nil, c.gpu); chosen != nil {
			got = chosen.Entry
		}
		if got != c.want {
			t.Errorf("of %s, %s gets %q, want %q", c.stored, c.gpu, got, c.want)
		}
	}
}
