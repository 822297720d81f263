package discover

import (
	"cmp"
	"go/constant"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/compiler"
)

// checkTileGrid returns why a function of tiles refuses a grid, if that holds for all that the grid may be.
func (f *finder) checkTileGrid(grid value) (refusal error) {
	isZero := func(bytes constant.Value) bool { return constant.Sign(bytes) == 0 }
	for _, origin := range f.origins(grid) {
		name := weftName(origin.Value)
		switch {
		case name == "Over":
			refusal = abi.ErrTilesOverThreads
		case name == "Shared" && slices.ContainsFunc(f.constants(arguments(origin)[1]), isZero):
			return nil // a launch cannot tell that it was called
		case name == "Threads" || name == "Shared" || name == "Cooperative":
			refusal = abi.ErrTilesWithMethods
		default:
			return nil
		}
	}
	return refusal
}

// checkTiles returns what the compiler refuses only once it knows the GPU, such as tiles that are too large for its
// shared memory. No GPU has more of that than the default one. Weft's own kernels are known to fit.
func checkTiles(in *Instance, front *compiler.Front) error {
	if front.Tiles == nil || in.Settings.Name != "" {
		return nil
	}
	_, err := front.Variant(front.Usual(), nil, cmp.Or(in.Settings.Arch, settings.DefaultArch))
	return err
}

// Transposes reports whether the program exchanges the axes of some view. If it does not, its matrices lie by rows.
func (f *Findings) Transposes() bool {
	return slices.ContainsFunc(mentionedBy(f.walked), func(fn *ssa.Function) bool {
		path := packagePath(fn)
		if fn.Object() == nil || path != abi.ModulePath && path != abi.ModulePath+"/gpu" {
			return false
		}
		return fn.Object().Name() == "Transpose" || fn.Object().Name() == "SwapAxes"
	})
}
