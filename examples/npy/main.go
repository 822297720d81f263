// Command npy standardises the columns of a matrix in a NumPy file, to mean 0 and deviation 1.
// The kernel works on a gonum matrix in place, through a view. Without a file it makes a matrix up.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

func add(a, b float64) float64 { return a + b }

// standardise gives a block to each column. One whose values are all equal becomes 0.
func standardise(t gpu.Thread, m gpu.View2[float64]) {
	column := m.Col(t.BlockIdx().X)
	own := column.Slice(min(t.ThreadIdx().X, column.Len()), column.Len()).Step(t.BlockDim().X)
	mean := func(f func(x float64) float64) (sum float64) {
		for i := range own.Len() {
			sum += f(own.At(i))
		}
		return gpu.BlockReduce(t, sum, add) / float64(column.Len())
	}
	first := column.At(0) // measuring from it keeps digits when the values are far from 0
	middle := mean(func(x float64) float64 { return x - first })
	deviation := math.Sqrt(mean(func(x float64) float64 { return (x - first - middle) * (x - first - middle) }))
	for i := range own.Len() {
		own.Set(i, (own.At(i)-first-middle)/cmp.Or(deviation, 1))
	}
}

var kernel = weft.JIT(standardise)

// view shares the memory of a matrix, also of one that is a slice of another.
func view(m *mat.Dense) gpu.View2[float64] {
	raw := m.RawMatrix()
	return gpu.NewStridedView2(raw.Data, raw.Rows, raw.Cols, raw.Stride, 1)
}

func readAs[T float32 | float64 | int32 | int64 | uint8](r *npyio.Reader) ([]float64, error) {
	var raw []T
	err := r.Read(&raw)
	data := make([]float64, len(raw))
	for i, v := range raw {
		data[i] = float64(v)
	}
	return data, err
}

func read(path string) (*mat.Dense, error) {
	if path == "" {
		m := mat.NewDense(1000, 4, nil)
		m.Apply(func(i, j int, _ float64) float64 { return float64(10*j) + math.Sin(float64(i*(j+1))) }, m)
		return m, nil
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := npyio.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s is not a NumPy file: %w", path, err)
	}
	about := r.Header.Descr
	about.Type = strings.Trim(about.Type, "'")
	decode := map[string]func(*npyio.Reader) ([]float64, error){
		"f4": readAs[float32], "f8": readAs[float64], "i4": readAs[int32], "i8": readAs[int64], "u1": readAs[uint8],
	}[about.Type[min(1, len(about.Type)):]]
	if decode == nil || len(about.Shape) != 2 || min(about.Shape[0], about.Shape[1]) < 1 {
		return nil, fmt.Errorf("%s holds %s of shape %v; want a matrix of float32, float64, int32, int64 or uint8", path, about.Type, about.Shape)
	}
	if rows, cols := about.Shape[0], about.Shape[1]; rows > len(file)/cols || rows*cols*int(about.Type[2]-'0') > len(file)-bytes.IndexByte(file[10:], '\n')-11 {
		return nil, fmt.Errorf("%s is cut short", path)
	}
	data, err := decode(r)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if about.Fortran {
		return mat.DenseCopyOf(mat.NewDense(about.Shape[1], about.Shape[0], data).T()), nil
	}
	return mat.NewDense(about.Shape[0], about.Shape[1], data), nil
}

func run(in, out string) error {
	m, err := read(in)
	if err != nil {
		return err
	}
	rows, cols := m.Dims()
	if err := kernel.Launch(weft.Blocks(cols).Threads(128), view(m)); err != nil {
		return err
	}
	for j := range cols {
		if mean, deviation := stat.PopMeanStdDev(mat.Col(nil, j, m), nil); !(math.Abs(mean)+deviation*math.Abs(deviation-1) < 1e-6) {
			return fmt.Errorf("column %d ends with mean %g and deviation %g; does it hold a NaN or an infinity?", j, mean, deviation)
		}
	}
	var file bytes.Buffer
	if err := npyio.Write(&file, m); err != nil {
		return err
	}
	fmt.Printf("%s: %d×%d, and gonum agrees that each column is standard\n", out, rows, cols)
	return os.WriteFile(out, file.Bytes(), 0o644)
}

func main() {
	out := flag.String("o", "standard.npy", "file to write")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 1 {
		log.Fatal("usage: npy [-o out.npy] [in.npy]")
	}
	if err := run(flag.Arg(0), *out); err != nil {
		log.Fatal(err)
	}
}
