package device_test

import (
	"regexp"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

//weft:pure
//weft:ptx add.s32 $*sum, $*sum, 1; sub.s32 $0, $*sum, $x;
func countAndSubtract(sum *int32, x int32) int32 {
	*sum++
	return *sum - x
}

//weft:ptx not.pred $*flag, $*flag; shr.s32 $*small, $*small, 1;
func flipAndHalve(flag *bool, small *int8) { *flag, *small = !*flag, *small>>1 }

//weft:ptx .reg .b64 both; mov.b64 both, $*pair; add.u64 both, both, 1; mov.b64 $*pair, both;
func countInPair(pair *[2]uint32) {
	both := uint64(pair[1])<<32 + uint64(pair[0]) + 1
	*pair = [2]uint32{uint32(both), uint32(both >> 32)}
}

type updated struct {
	Sum, Difference int32
	Flag            bool
	Small           int8
	Pair            [2]uint32
}

func updateInPlace(_ gpu.Thread, u *updated, isNil bool) {
	u.Difference = countAndSubtract(&u.Sum, u.Sum)
	flipAndHalve(&u.Flag, &u.Small)
	pair := &u.Pair
	if isNil {
		pair = nil
	}
	countInPair(pair)
}

//weft:ptx wgmma.fence.sync.aligned;
//weft:ptx wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 $*sum, $a, $b, 1, 1, 1, 0, 0;
//weft:ptx wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
func groupProduct(sum *[128]float32, a, b uint64) { panic("not run") }

func updateMany(_ gpu.Thread, a []uint64, b uint64, out *[128]float32) {
	var sum [128]float32
	for _, part := range a {
		groupProduct(&sum, part, b)
	}
	*out = sum
}

func TestPTXUpdatesInPlace(t *testing.T) {
	t.Parallel()
	before := &updated{Sum: 5, Small: -8, Pair: [2]uint32{1<<32 - 1, 7}}
	Run(t, Case{
		Name: "scalars and a vector", Kernel: updateInPlace, Cooperates: true,
		Args: []any{before, false},
		Want: []any{&updated{Sum: 6, Difference: 1, Flag: true, Small: -4, Pair: [2]uint32{0, 8}}, false},
	})
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		WantError(t, dev.Launch(weft.JIT(updateInPlace), One, new(updated), true), "nil pointer dereference")
	})

	// The variable and the parameter start with the same value, and must not share a register.
	operands := regexp.MustCompile(`, 1; sub.s32 \S+, (\S+), (\S+);`).FindStringSubmatch(PTX(t, updateInPlace))
	if operands == nil || operands[1] == operands[2] {
		t.Errorf("the subtraction is %q", operands)
	}
	Same(t, Must(Code(t, updateMany, weft.Arch("sm_90a")).Resources())(t).LocalBytes, 0)
}

// want next `cannot update \$\*x, as x is not a pointer`
//
//weft:ptx neg.s32 $*x, $*x;
func updatesValue(x int32) {}

// want next `cannot use both \$\*p, .* and its address \$p`
//
//weft:ptx st.b32 [$p], $*p;
func updatesAndAddresses(p *int32) {}

// want next `cannot hold a \[\]int32 in registers`
//
//weft:ptx mov.b32 $*p, 0;
func updatesSlice(p *[]int32) {}

// want next `cannot hold a \[256\]int32 in registers`
//
//weft:ptx mov.b32 $*p, 0;
func updatesTooMany(p *[256]int32) {}

// want next `unknown operand \[\$\*q\]`
//
//weft:ptx mov.b32 $*q, 0;
func updatesNothing(p *int32) {}

func TestMisusedUpdatesAreRefused(t *testing.T) {
	t.Parallel()
	inspect := func(fn any) error {
		_, err := weft.Inspect(fn)
		return err
	}
	Refused(t, inspect, updatesValue, updatesAndAddresses, updatesSlice, updatesTooMany, updatesNothing)
}
