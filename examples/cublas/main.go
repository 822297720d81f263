//go:build unix

// Command cublas multiplies matrices with cuBLAS, on buffers and a stream that Weft's kernels use too.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ebitengine/purego"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

// fill makes element (row, col) of a square matrix.
func fill(t gpu.Thread, shift int, m gpu.View2[float32]) {
	if n, _ := m.Shape(); t.Global().Y < n && t.Global().X < n {
		m.Set(t.Global().Y, t.Global().X, element(shift, t.Global().Y, t.Global().X))
	}
}

func element(shift, row, col int) float32 { return float32((3*row+col+shift)%7 - 3) }

var fillKernel = weft.JIT(fill)

type cublas struct {
	create    func(handle *uintptr) int32
	destroy   func(handle uintptr) int32
	setStream func(handle, stream uintptr) int32
	sgemm     func(handle uintptr, transposeA, transposeB, m, n, k int32, alpha *float32, a uintptr, lda int32, b uintptr, ldb int32, beta *float32, c uintptr, ldc int32) int32
}

func load() (c cublas, err error) {
	for _, name := range []string{"libcublas.so.13", "libcublas.so.12", filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda"), "lib64/libcublas.so")} {
		var lib uintptr
		if lib, err = purego.Dlopen(name, purego.RTLD_LAZY); err == nil {
			for name, fn := range map[string]any{"Create": &c.create, "Destroy": &c.destroy, "SetStream": &c.setStream, "Sgemm": &c.sgemm} {
				purego.RegisterLibFunc(fn, lib, "cublas"+name+"_v2")
			}
			return c, nil
		}
	}
	return c, fmt.Errorf("cuBLAS is not installed, or not on the loader's path: %w", err)
}

func status(codes ...int32) error {
	if code := cmp.Or(codes...); code != 0 {
		return fmt.Errorf("cuBLAS has failed with status %d", code)
	}
	return nil
}

func run(dev *weft.Device, n int) error {
	blas, err := load()
	if err != nil {
		return err
	}
	stream, streamErr := dev.NewStream()
	all, err := weft.Alloc[float32](dev, 3*n*n)
	if err = cmp.Or(streamErr, err); err != nil {
		return err
	}
	a, b, c := all.Slice(0, n*n), all.Slice(n*n, 2*n*n), all.Slice(2*n*n, 3*n*n)
	var handle uintptr
	multiply := func(stream uintptr, p []uintptr) error {
		if err := status(blas.create(&handle)); err != nil {
			return err
		}
		one, zero, size := float32(1), float32(0), int32(n) // cuBLAS goes by columns, so the factors are swapped
		return status(blas.setStream(handle, stream), blas.sgemm(handle, 0, 0, size, size, size, &one, p[1], size, p[0], size, &zero, p[2], size))
	}
	if err := cmp.Or(stream.Launch(fillKernel, weft.Over(n, n), 0, weft.View2(a, n, n)), stream.Launch(fillKernel, weft.Over(n, n), 1, weft.View2(b, n, n)),
		stream.Native(multiply, a, b, c), stream.Wait(context.Background())); err != nil {
		return err
	}
	product, err := c.Download()
	for i := 0; i < len(product) && err == nil; i += n + 2 {
		var want float32
		for k := range n {
			want += element(0, i/n, k) * element(1, k, i%n)
		}
		if product[i] != want {
			err = fmt.Errorf("element %d is %v, and the host computes %v", i, product[i], want)
		}
	}
	return errors.Join(err, stream.Native(func(uintptr, []uintptr) error { return status(blas.destroy(handle)) }), all.Free(), stream.Close())
}

func main() {
	n := flag.Int("n", 1024, "rows and columns")
	flag.Parse()
	log.SetFlags(0)
	dev, err := weft.Default()
	if dev == weft.Simulator() || *n < 1 || *n > 1<<15 {
		log.Fatal("cuBLAS needs a GPU, and n must be from 1 to 32768")
	}
	if err == nil {
		err = run(dev, *n)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("cuBLAS has multiplied two %d×%[1]d matrices that a Go kernel made, and the host agrees\n", *n)
}
