// Command imagefilter blurs a PNG or JPEG, or a built-in picture, and finds its edges.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// pixel has the layout of image.RGBA's, whose colours are multiplied by alpha, as blurring needs.
type pixel = [4]uint8

// blurred returns a pixel averaged with its neighbours in the row.
func blurred(src gpu.View2[pixel], weights []float32, y, x int) (p pixel) {
	_, width := src.Shape()
	var sum [4]float32
	for i, weight := range weights {
		for channel, v := range src.At(y, min(max(x+i-len(weights)/2, 0), width-1)) {
			sum[channel] += weight * float32(v)
		}
	}
	for channel, v := range sum {
		p[channel] = uint8(v + 0.5)
	}
	return p
}

func blurRows(t gpu.Thread, dst, src gpu.View2[pixel], weights []float32) {
	if height, width := dst.Shape(); t.Global().Y < height && t.Global().X < width {
		dst.Set(t.Global().Y, t.Global().X, blurred(src, weights, t.Global().Y, t.Global().X))
	}
}

// sobel draws how steeply the brightness changes.
func sobel(t gpu.Thread, dst, src gpu.View2[pixel]) {
	x, y := t.Global().X, t.Global().Y
	height, width := src.Shape()
	if y >= height || x >= width {
		return
	}
	at := func(dx, dy int) float32 {
		p := src.At(min(max(y+dy, 0), height-1), min(max(x+dx, 0), width-1))
		return 0.299*float32(p[0]) + 0.587*float32(p[1]) + 0.114*float32(p[2])
	}
	across := at(1, -1) + 2*at(1, 0) + at(1, 1) - (at(-1, -1) + 2*at(-1, 0) + at(-1, 1))
	down := at(-1, 1) + 2*at(0, 1) + at(1, 1) - (at(-1, -1) + 2*at(0, -1) + at(1, -1))
	v := uint8(min(gpu.Hypot(across, down), 255))
	dst.Set(y, x, pixel{v, v, v, 255})
}

var blurKernel, sobelKernel = weft.JIT(blurRows), weft.JIT(sobel)

func view(m *image.RGBA) gpu.View2[pixel] {
	return gpu.NewView2(unsafe.Slice((*pixel)(m.Pix), len(m.Pix)/4), m.Rect.Dy(), m.Rect.Dx())
}

func gaussian(sigma float64) []float32 {
	weights, sum := make([]float32, 2*int(3*sigma+1)+1), float32(0)
	for i := range weights {
		weights[i] = float32(math.Exp(-math.Pow(float64(i-len(weights)/2)/sigma, 2) / 2))
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

func filter(src *image.RGBA, sigma float64) (blur, edges *image.RGBA, err error) {
	if !(sigma > 0 && sigma <= 200) || src.Rect.Empty() {
		return nil, nil, errors.New("sigma must be above 0 and at most 200, and the picture not empty")
	}
	half, blur, edges, weights := image.NewRGBA(src.Rect), image.NewRGBA(src.Rect), image.NewRGBA(src.Rect), gaussian(sigma)
	width, height := src.Rect.Dx(), src.Rect.Dy()
	err = cmp.Or(blurKernel.Launch(weft.Over(width, height), view(half), view(src), weights),
		blurKernel.Launch(weft.Over(height, width), view(blur).Transpose(), view(half).Transpose(), weights),
		sobelKernel.Launch(weft.Over(width, height), view(edges), view(blur)))
	for y := 0; y < height && err == nil; y++ { // the same function runs on the host, so it checks a column
		for channel, want := range blurred(view(half).Transpose(), weights, width/2, y) {
			if got := view(blur).At(y, width/2)[channel]; max(got, want)-min(got, want) > 1 {
				err = fmt.Errorf("row %d has %d where the host computes %d", y, got, want)
			}
		}
	}
	return blur, edges, err
}

func builtIn() *image.RGBA {
	m := image.NewRGBA(image.Rect(0, 0, 640, 400))
	for i := range 640 * 400 {
		x, y := i%640, i/640
		p := pixel{uint8(x * 255 / 640), uint8(60 + 90*((x/40+y/40)%2)), uint8(y * 255 / 400), 255}
		if math.Hypot(float64(x-320), float64(y-200)) < 120 {
			p = pixel{250, 220, 90, 255}
		}
		view(m).Set(y, x, p)
	}
	return m
}

func read(path string) (*image.RGBA, error) {
	if path == "" {
		return builtIn(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole PNG or JPEG: %w", path, err)
	}
	m := image.NewRGBA(image.Rectangle{Max: decoded.Bounds().Size()})
	draw.Draw(m, m.Rect, decoded, decoded.Bounds().Min, draw.Src)
	return m, nil
}

func run(in, prefix string, sigma float64) error {
	src, err := read(in)
	if err != nil {
		return err
	}
	log.Printf("filtering %d×%d pixels", src.Rect.Dx(), src.Rect.Dy())
	blur, edges, err := filter(src, sigma)
	if err != nil {
		return err
	}
	for i, m := range []*image.RGBA{blur, edges} {
		var file bytes.Buffer
		path := prefix + []string{"-blur.png", "-edges.png"}[i]
		if err := cmp.Or(png.Encode(&file, m), os.WriteFile(path, file.Bytes(), 0o644)); err != nil {
			return err
		}
		fmt.Println("wrote", path)
	}
	return nil
}

func main() {
	sigma := flag.Float64("sigma", 2, "the blur's standard deviation, in pixels")
	prefix := flag.String("o", "", "start of the names of the files to write (default: the picture's name)")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 1 {
		log.Fatal("usage: imagefilter [flags] [picture]")
	}
	name := filepath.Base(cmp.Or(flag.Arg(0), "picture"))
	if err := run(flag.Arg(0), cmp.Or(*prefix, strings.TrimSuffix(name, filepath.Ext(name))), *sigma); err != nil {
		log.Fatal(err)
	}
}
