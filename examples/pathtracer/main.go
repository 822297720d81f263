// Command pathtracer draws a field of spheres to a PNG file, with goroutines or with weft.Each2. The two differ by
// the loop alone: the tracer, in trace.go, is ordinary Go and knows nothing of GPUs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/weft-gpu/weft"
)

func drawWithGoroutines(picture *image.RGBA, scene *Scene) {
	var rows sync.WaitGroup
	for y := range picture.Rect.Dy() {
		rows.Go(func() {
			for x := range picture.Rect.Dx() {
				picture.SetRGBA(x, y, scene.Pixel(x, y))
			}
		})
	}
	rows.Wait()
}

func drawWithWeft(dev *weft.Device, picture *image.RGBA, scene *Scene) error {
	return dev.Each2(picture.Rect.Dy(), picture.Rect.Dx(), func(y, x int) {
		picture.SetRGBA(x, y, scene.Pixel(x, y))
	})
}

func main() {
	width := flag.Int("width", 1280, "width in pixels")
	height := flag.Int("height", 720, "height in pixels")
	samples := flag.Int("samples", 32, "rays for each pixel")
	loop := flag.String("loop", "weft", "what draws: weft, goroutines, or both, which compares them")
	out := flag.String("o", "pathtracer.png", "file to write")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*width, *height, *samples, *loop, *out); err != nil {
		log.Fatal(err)
	}
}

func run(width, height, samples int, loop, path string) error {
	if min(width, height, samples) < 1 || max(width, height) > 1<<15 {
		return errors.New("width and height must be from 1 to 32768, and samples at least 1")
	}
	dev, err := weft.Default()
	if err != nil {
		return err
	}

	scene := NewScene(width, height, samples)
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	switch loop {
	case "goroutines":
		drawWithGoroutines(picture, scene)
	case "weft":
		err = drawWithWeft(dev, picture, scene)
	case "both":
		err = compare(dev, picture, scene)
	default:
		err = fmt.Errorf("-loop is %q, and must be weft, goroutines or both", loop)
	}
	if err != nil {
		return err
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := errors.Join(png.Encode(file, picture), file.Close()); err != nil {
		return err
	}
	fmt.Printf("wrote %s: %d×%d pixels of %d samples\n", path, width, height, samples)
	return nil
}

// compare draws both ways, and prints the times. Weft's include copying the scene and the picture.
func compare(dev *weft.Device, picture *image.RGBA, scene *Scene) error {
	plain := image.NewRGBA(picture.Rect)
	began := time.Now()
	drawWithGoroutines(plain, scene)
	base := time.Since(began)
	fmt.Printf("goroutines on %d cores: %v\n", runtime.GOMAXPROCS(0), base.Round(time.Millisecond))

	// The first call starts the device, and compiles the body or finds it in the cache.
	for _, call := range []string{"first", "second"} {
		began := time.Now()
		if err := drawWithWeft(dev, picture, scene); err != nil {
			return err
		}
		elapsed := time.Since(began)
		fmt.Printf("weft on %s, %s call: %v, %.1f times as fast\n",
			dev, call, elapsed.Round(10*time.Microsecond), base.Seconds()/elapsed.Seconds())
	}

	mean, far := difference(picture, plain)
	fmt.Printf("the pictures differ by %.3f of 255 on average, and %.2f%% of their values by more than 1\n",
		mean, 100*far)
	return nil
}

// difference returns the mean distance between the colour values of two pictures, and the share that are more than 1
// apart. A GPU rounds a*b + c once, so now and then a ray that grazes a sphere takes another path there.
func difference(a, b *image.RGBA) (mean, far float64) {
	for i := range a.Pix {
		distance := max(a.Pix[i], b.Pix[i]) - min(a.Pix[i], b.Pix[i])
		mean += float64(distance)
		if distance > 1 {
			far++
		}
	}
	values := float64(len(a.Pix) / 4 * 3) // alpha is always the same
	return mean / values, far / values
}
