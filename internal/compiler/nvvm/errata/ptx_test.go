package errata_test

import (
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/compiler/nvvm/errata"
)

func TestWhichLinesChange(t *testing.T) {
	// A line that must change begins with "!".
	for name, listing := range map[string]string{
		"narrow": `!neg.s16 	%rs2, %rs1;
			!abs.s16 %rs3, %rs1;
			neg.s32 %r2, %r1;
			sub.s16 %rs4, %rs1, %rs2;`,
		"from zero": `mov.u16 %rs1, 0;
			mov.u16 %rs2, %rs1;
			!sub.s16 %rs4, %rs2, %rs3;`,
		"negation in a loop": `$L1:
			!max.s32 %r4, %r3, %r9;
			max.s32 %r5, %r4, %r9;
			neg.s32 %r2, %r1;
			mov.u32 %r3, %r2;
			@%p1 bra $L1;`,
		"truncated negation": `neg.s64 %rd2, %rd1;
			cvt.u32.u64 %r1, %rd2;
			!min.u32 %r3, %r2, %r1;
			max.s64 %rd3, %rd2, %rd1;`,
		"inserted complement": `not.b64 %rd2, %rd1;
			!bfi.b64 %rd3, %rd2, %rd4, 48, 16;
			bfi.b64 %rd5, %rd1, %rd2, 48, 16;`,
		"clamp": `mov.f32 %f2, 0f3F800000;
			!setp.geu.ftz.f32 %p1, %f1, %f2;
			selp.f32 %f3, 0f3F800000, %f1, %p1;
			setp.geu.f32 %p2, %f2, %f1;`,
		"only compared": `mov.f32 %f2, 0f3F800000;
			setp.geu.f32 %p1, %f1, %f2;`,
		"not instructions": `// neg.s16 %rs2, %rs1;
			.file 1 "neg.s16 a, b;"
			neg.s16 %rs2, %rs1; neg.s16 %rs3, %rs2;
			neg.s16 %rs2;
			;
			`,
	} {
		listing = strings.ReplaceAll(listing, "\n\t\t\t", "\n")
		before := strings.Split(listing, "\n")
		after := strings.Split(errata.PTX(strings.ReplaceAll(listing, "!", "")), "\n")
		if len(after) != len(before) {
			t.Fatalf("%s: the lines have moved: %q", name, after)
		}
		for i, line := range before {
			if line, changes := strings.CutPrefix(line, "!"); changes == (after[i] == line) {
				t.Errorf("%s: %q has become %q", name, line, after[i])
			}
		}
	}
}
