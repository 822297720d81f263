package shipped

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
)

// Capability returns the number in a name such as sm_90a, and whether code for it suits only that very GPU.
// The last digit of the number is the minor version, and the others are the major one.
func Capability(arch string) (number int, specific bool) {
	digits := strings.TrimRight(strings.TrimPrefix(arch, "sm_"), "af")
	number, _ = strconv.Atoi(digits)
	return number, strings.HasSuffix(arch, "a")
}

// Choose returns the best variant for a launch on a GPU, or nil if none will do. K may be nil.
// If sizes is nil, the variant must serve all.
func (k *Kernel) Choose(launch abi.Launch, sizes *guard.Sizes, arch string) *Variant {
	if k == nil {
		return nil
	}

	gpu, _ := Capability(arch)
	var best *Variant
	for i := range k.Variants {
		v := &k.Variants[i]
		if !v.Assumes.Allows(launch) || !v.runsOn(gpu) || !v.serves(sizes) {
			continue
		}
		// Of variants that are equally good the first stays, since the most specialised come first.
		if best == nil || v.isBetterThan(best) {
			best = v
		}
	}
	return best
}

// serves reports whether the variant's guard lets a launch pass.
func (v *Variant) serves(sizes *guard.Sizes) bool {
	if sizes == nil || v.Terms.Guard.IsEmpty() {
		return v.Terms.Guard.IsEmpty()
	}
	_, passes := v.Terms.Guard.Test(sizes)
	return passes
}

// tegra lists the GPUs of NVIDIA's Tegra chips, such as Jetson Orin and Thor. CUDA's programming guide exempts them
// from binary compatibility: they run no other GPU's machine code, and no other GPU runs theirs.
var tegra = []int{87, 88, 101, 110}

// runsOn reports whether a GPU of that capability can load the variant.
func (v *Variant) runsOn(gpu int) bool {
	builtFor, specific := Capability(v.Arch)
	isForFamily := strings.HasSuffix(v.Arch, "f")
	switch {
	case v.IsPTX && !specific && !isForFamily:
		return builtFor <= gpu
	case specific || slices.Contains(tegra, gpu) || slices.Contains(tegra, builtFor):
		return builtFor == gpu
	default:
		// Machine code stays within its major version: that for sm_80 runs on sm_86, but not on sm_90.
		// So does the PTX for a family, such as sm_100f.
		return builtFor <= gpu && builtFor/10 == gpu/10
	}
}

// isBetterThan prefers machine code to PTX, which the driver must first compile, and then the newer architecture.
func (v *Variant) isBetterThan(other *Variant) bool {
	if v.IsPTX != other.IsPTX {
		return other.IsPTX
	}
	own, _ := Capability(v.Arch)
	others, _ := Capability(other.Arch)
	return own > others
}
