package main

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestBothLoopsDrawTheSame(t *testing.T) {
	bounds := image.Rect(0, 0, 64, 36)
	scene, want := NewScene(bounds.Dx(), bounds.Dy(), 2), image.NewRGBA(bounds)
	drawWithGoroutines(want, scene)

	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		got := image.NewRGBA(bounds)
		OK(t, drawWithWeft(dev, got, scene))
		if mean, far := difference(got, want); mean > 0.5 || far > 0.02 {
			t.Errorf("the pictures differ by %.2f on average, and %.1f%% of their values by more than 1", mean, 100*far)
		}
	})
}

func TestPixelsDoNotAllocate(t *testing.T) {
	scene := NewScene(16, 9, 8)
	Same(t, testing.AllocsPerRun(1, func() { scene.Pixel(8, 6) }), 0.0)
}

func TestPicture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.png")
	WantText(t, Output(t, func() { OK(t, run(32, 18, 4, "both", path)) }), "goroutines", "second call", "differ by")
	file := Must(os.Open(path))(t)
	defer file.Close()
	picture := Must(png.Decode(file))(t)

	skyRed, _, skyBlue, _ := picture.At(0, 0).RGBA()
	_, _, floorBlue, _ := picture.At(0, 17).RGBA()
	if skyRed >= skyBlue || floorBlue >= skyBlue {
		t.Error("the sky must be blue, and brighter than the floor")
	}
	WantError(t, run(0, 1, 1, "weft", path), "width and height")
	WantError(t, run(1, 1, 1, "threads", path), "-loop")
}
