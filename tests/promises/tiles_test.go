package promises_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// format2Tiles has functions of tiles. Its spare kernel reads in place.
var format2Tiles = fixture{name: "format2tiles", command: ".", spare: 1}

// The simulator would only repeat what [TestFormat2TilesAreFound] runs.
func TestFormat2TilesRun(t *testing.T) {
	Slow(t)
	format2Tiles.wantItRuns(t)
}

// Only a later GPU would choose the PTX, so this takes the machine code away.
func TestFormat2TilesRunAsPTX(t *testing.T) {
	GPU(t)
	t.Parallel()
	dir, bundle := format2Tiles.module(t), format2Tiles.bundle(t)
	for _, k := range bundle.Kernels {
		k.Variants = slices.DeleteFunc(k.Variants, func(v shipped.Variant) bool { return !v.IsPTX })
	}
	write(t, filepath.Join(dir, shipped.DataFile), Must(bundle.Encode())(t))
	app := buildWithoutCompiler(t, dir, ".")
	onDevices(t, func(t *testing.T, env []string) {
		stdout, _ := run(t, t.TempDir(), env, app)
		Same(t, stdout, string(read(t, dir, "want.txt")))
	})
}

func TestFormat2TilesAreFound(t *testing.T) {
	t.Parallel()
	format2Tiles.wantLaunches(t, map[string]string{})
}

func TestFormat2TilesAreNotStale(t *testing.T) {
	t.Parallel()
	run(t, format2Tiles.module(t), nil, tool(t), "gen", "-check")
}

func TestFormat2TilesServeEveryLaunch(t *testing.T) { format2Tiles.wantEveryLaunchServed(t) }

func TestFormat2TilesDecodeWhole(t *testing.T) { format2Tiles.wantItDecodesWhole(t) }

// The stored numbers say which matrix is of which kind. If they came to mean something else, the copy engine would get
// a matrix that it cannot read.
func TestFormat2TilesChooseByTheirMatrices(t *testing.T) {
	kernels := format2Tiles.bundle(t).Kernels
	product := kernels[slices.IndexFunc(kernels, func(k *shipped.Kernel) bool { return k.Info.Name == "main.product" })]

	const rows, cols = abi.ByRows | abi.Packed | abi.Whole, abi.ByCols | abi.Packed | abi.Whole
	for _, c := range []struct {
		kinds []abi.MatrixKind // of x, y and c
		inner []int            // the axis of each map
	}{
		{[]abi.MatrixKind{rows, rows, rows}, []int{1, 1, 1}},
		{[]abi.MatrixKind{rows, cols, rows}, []int{1, 0, 1}},
		{[]abi.MatrixKind{cols, cols, rows}, []int{0, 0, 1}},
		{[]abi.MatrixKind{rows, rows &^ abi.Whole, abi.ByRows}, []int{1, 1}},
		{[]abi.MatrixKind{rows, 0, rows}, nil},
	} {
		launch, left := abi.Usual, c.kinds
		launch.Matrices = product.Info.Tiles.Kinds(func(*abi.Matrix) (kind abi.MatrixKind) {
			kind, left = left[0], left[1:]
			return kind
		})
		var inner []int
		for _, m := range product.Choose(launch, nil, "sm_90").Tiles.Maps {
			inner = append(inner, m.Inner)
		}
		Same(t, inner, c.inner)
		Same(t, product.Choose(launch, nil, "sm_90").Tiles.Paired, false)
		Same(t, bytes.Contains(product.Choose(launch, nil, "sm_120").Image, []byte("sm_90a")), false)
	}
}
