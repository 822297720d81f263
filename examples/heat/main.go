// Command heat lets heat spread over an insulated plate, and writes an animated GIF of that.
//
// Under torchrun, mpirun or srun, each rank takes a band of rows, and exchanges its edges through NCCL.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"log"
	"math"
	"os"
	"time"
)

func main() {
	size := flag.Int("size", 128, "cells along each side")
	steps := flag.Int("steps", 600, "steps of time")
	frames := flag.Int("frames", 30, "pictures in the animation")
	out := flag.String("o", "heat.gif", "file to write")
	limit := flag.Duration("timeout", time.Hour, "how long to wait for the run, and for other ranks")
	flag.Parse()
	log.SetFlags(0)
	ctx, cancel := context.WithTimeout(context.Background(), *limit)
	defer cancel()
	if err := run(ctx, *size, *steps, *frames, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, size, steps, frames int, path string) error {
	if min(size, steps, frames) < 1 || size > 1<<14 {
		return errors.New("size must be from 1 to 16384, and steps and frames at least 1")
	}
	p, err := newPlate(ctx, size)
	if err != nil {
		return err
	}
	field, err := p.field(ctx)
	start, animation := total(field), new(gif.GIF)
	for frame, done, shown := 1, 0, time.Now(); frame <= frames && err == nil; frame++ {
		for ; done < steps*frame/frames && err == nil; done++ {
			err = p.step(ctx)
		}
		if err == nil {
			field, err = p.field(ctx)
		}
		if p.rank == 0 && err == nil {
			animation.Image, animation.Delay = append(animation.Image, picture(field, size)), append(animation.Delay, 8)
		}
		if time.Since(shown) > time.Second {
			log.Printf("rank %d: step %d of %d", p.rank, done, steps)
			shown = time.Now()
		}
	}
	if err = cmp.Or(err, p.close(ctx)); err != nil || p.rank > 0 {
		return err
	}
	if drift := total(field)/start - 1; !(math.Abs(drift) < 1e-3) {
		return fmt.Errorf("an insulated plate keeps its heat, but this one's has changed by %g", drift)
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, animation); err != nil {
		return err
	}
	hash := sha256.New()
	fmt.Fprint(hash, field)
	fmt.Printf("%s: %d steps on %d × %s; heat %.2f, from %.2f; field %.8x\n", path, steps, p.ranks, p.stream.Device(), total(field), start, hash.Sum(nil))
	return os.WriteFile(path, file.Bytes(), 0o644)
}

func total(field []float32) (sum float64) {
	for _, v := range field {
		sum += float64(v)
	}
	return sum
}

func picture(field []float32, size int) *image.Paletted {
	var glow color.Palette
	for i := range 256 {
		glow = append(glow, color.RGBA{uint8(min(3*i, 255)), uint8(min(max(3*i-255, 0), 255)), uint8(max(3*i-510, 0)), 255})
	}
	frame := image.NewPaletted(image.Rect(0, 0, size, size), glow)
	for i, v := range field {
		frame.Pix[i] = uint8(255 * min(v, 1))
	}
	return frame
}
