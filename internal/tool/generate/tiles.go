package generate

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// tileLaunches returns the kinds of launch that a function of tiles gets fast code for. Code that assumes nothing about
// a matrix loads it element by element, so these cover all orders of the loaded ones that the program may have.
// The last takes results of any shape and alignment.
func tileLaunches(k *kernel, transposes bool) []abi.Launch {
	info := &k.front.Info
	var loaded []*abi.Matrix // in the order of their arguments
	for i := range info.Tiles.Matrices {
		if m := &info.Tiles.Matrices[i]; !info.Writes(m.Data) {
			loaded = append(loaded, m)
		}
	}
	slices.SortStableFunc(loaded, func(a, b *abi.Matrix) int { return cmp.Compare(a.Data, b.Data) })

	// Each order is the list of the matrices that are transposed.
	launches, orders := []abi.Launch{info.Usual()}, [][]*abi.Matrix{nil}
	switch {
	case k.instance.Settings.Name == "algo.matmul" && len(loaded) == 2 && loaded[1].ElemSize == 1:
		launches, orders = nil, [][]*abi.Matrix{loaded[1:]} // it copies factors of bytes that lie otherwise
	case transposes:
		for _, m := range loaded {
			orders = append(orders, []*abi.Matrix{m})
		}
		if len(loaded) == 2 {
			orders = append(orders, loaded)
		}
	}

	for _, transposed := range orders {
		if transposed != nil {
			launches = append(launches, launchWith(info, transposed, true))
		}
	}
	if info.Tiles.Multiplies {
		even := slices.Clone(launches)
		for i := range even {
			even[i].EvenBlocks = [2]bool{true, true}
		}
		launches = append(even, launches...)
	}
	if loaded != nil {
		launches = append(launches, launchWith(info, orders[0], false))
	}
	return launches
}

// launchWith returns the usual launch, but with some of the loaded matrices transposed, and with runs of any length in
// all of those. Unless resultsAreUsual, it assumes nothing about the matrices that are written.
func launchWith(info *abi.Info, transposed []*abi.Matrix, resultsAreUsual bool) abi.Launch {
	launch := abi.Usual
	launch.Contiguous, launch.Aligned = false, false // the kinds say as much, for each matrix
	launch.Matrices = info.Tiles.Kinds(func(m *abi.Matrix) abi.MatrixKind {
		switch {
		case slices.Contains(transposed, m):
			return m.Usual&^abi.Whole ^ (abi.ByRows | abi.ByCols)
		case !info.Writes(m.Data):
			return m.Usual &^ abi.Whole
		case resultsAreUsual:
			return m.Usual
		}
		return 0
	})
	return launch
}

// pairedVariants is [Plan.variants] for a grid of even sizes. It leaves out the code that gains nothing by those.
func (p *Plan) pairedVariants(front *compiler.Front, r request, archs []string) ([]shipped.Variant, error) {
	const firstWithClusters = 90
	var variants []shipped.Variant
	for _, arch := range archs {
		if capability, _ := shipped.Capability(arch); capability < firstWithClusters {
			continue
		}
		unit, err := front.Standalone(r.launch, r.sample, arch)
		if err != nil {
			return nil, err
		}
		if !unit.IsPaired() {
			continue
		}
		variant, err := p.link(unit, r, arch)
		if err != nil {
			return nil, err
		}
		variants = append(variants, variant)
	}
	return variants, nil
}

// forLaterGPUs returns a unit and its variant without what only their own GPU has, such as the wgmma of sm_90.
// Such code has other threads and other shared memory, so the variant cannot just take its PTX.
func (p *Plan) forLaterGPUs(
	front *compiler.Front, r request, own *compiler.Unit, variant shipped.Variant,
) (*compiler.Unit, shipped.Variant, error) {
	unit, err := front.Portable(r.launch, r.sample, variant.Arch)
	if err != nil || unit.LLVM() == own.LLVM() {
		return own, variant, err
	}
	variant, err = p.link(unit, r, variant.Arch)
	return unit, variant, err
}
