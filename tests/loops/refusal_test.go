package loops_test

import (
	"errors"
	"os"
	"reflect"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type light struct {
	done  chan bool
	names map[int]string
	raw   unsafe.Pointer
	shade func(float32) float32
}

type scene struct {
	Lights []light
	Shapes []shape
}

type file struct{}

func (file) area() float32 { return float32(os.Getpid()) }

func TestRefusedData(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		scene, out := &scene{Lights: make([]light, 1), Shapes: []shape{square{1}}}, make([]float32, 1)
		refused := func(body func(int), parts ...string) {
			t.Helper()
			err := dev.Each(1, body)
			if _, ok := errors.AsType[*weft.CompileError](err); !ok {
				t.Errorf("got %v, which is no CompileError", err)
			}
			WantError(t, err, parts...)
			Same(t, out[0], float32(0))
		}
		refused(func(i int) { out[i] = float32(len(scene.Lights[i].done)) }, "scene.Lights[].done is a channel")
		refused(func(i int) { scene.Lights[i].names[0] = "" }, "scene.Lights[].names, which is a map of the host")
		refused(func(i int) { out[i] = *(*float32)(scene.Lights[i].raw) }, "scene.Lights[].raw is an unsafe.Pointer")

		matrix := &struct{ first *float32 }{&make([]float32, 4)[0]}
		first, past := matrix.first, "may go past that"
		refused(func(i int) { out[i] = unsafe.Slice(matrix.first, 4)[3] }, "matrix.first points to one float32", past)
		refused(func(i int) { out[i] = (*[4]float32)(unsafe.Pointer(first))[3] }, "first points to one", past)
		refused(func(i int) { out[i] = *(*float32)(unsafe.Add(unsafe.Pointer(first), 4)) }, past)
		refused(func(i int) { out[i] = *(*float32)(unsafe.Pointer(uintptr(unsafe.Pointer(first)) + 4)) }, past)
		wide := func(p unsafe.Pointer) float32 { return (*[2]float32)(p)[1] }
		refused(func(i int) { out[i] = wide(unsafe.Pointer(first)) }, past)
		var latest atomic.Pointer[float32]
		refused(func(i int) { out[i] = unsafe.Slice(latest.Load(), 2)[1] }, "latest points to one", past)

		var thread gpu.Thread
		refused(func(int) { thread.Sync() }, "a loop has only iterations")

		shade := func(i int) { out[i] = scene.Lights[i].shade(1) }
		scene.Lights[0].shade = func(float32) float32 { return float32(os.Getpid()) }
		refused(shade, "scene.Lights[].shade is", "cannot run on a GPU", "os.Getpid")
		made := reflect.MakeFunc(reflect.TypeOf(scaled(1)), func(in []reflect.Value) []reflect.Value { return in })
		scene.Lights[0].shade = made.Interface().(func(float32) float32)
		refused(shade, "scene.Lights[].shade cannot run", "package reflect")

		area := func(i int) { out[i] = scene.Shapes[i].area() }
		scene.Shapes[0] = file{}
		refused(area, "scene.Shapes[].(loops_test.file).area cannot run", "os.Getpid")

		nodes := ring(1)
		refused(func(i int) { nodes[i].next = &node{} }, "is stored in the host's data")
		refused(func(i int) { scene.Shapes[i] = square{out[i]} }, "is stored in the host's data")
		refused(func(i int) { nodes[i].apply = func(x float32) float32 { return x } }, "exists only on the device")

		// What has been refused does not stand in the way of other data.
		scene.Lights[0].shade, scene.Shapes[0] = scaled(2), square{3}
		OK(t, dev.Each(1, shade))
		Same(t, out[0], float32(2))
		OK(t, dev.Each(1, area))
		Same(t, out[0], float32(9))
	})
}

func TestMemoryOfTwoTypes(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		pointers := []*int{new(1), new(2)}
		numbers, out := unsafe.Slice((*uint64)(unsafe.Pointer(&pointers[0])), 2), make([]uint64, 2)
		err := dev.Each(2, func(i int) { out[i] = numbers[i] + uint64(*pointers[i]) })
		WantError(t, err, "numbers", "pointers", "must keep one type")
		Same(t, out, []uint64{0, 0})
	})
}

func TestLinkThatCannotComeBack(t *testing.T) {
	t.Parallel()
	dev := Host(t)
	b, rows, out := upload(t, dev, count(2)), make([][]float32, 1), make([]int, 1)
	err := dev.Each(1, func(i int) { out[i], rows[i] = 1, b.Elems() })
	WantError(t, err, "rows[] was set by the kernel to point to memory that the host does not have")
	Same(t, []any{out[0], rows[0] == nil}, []any{0, true})
}

func TestUncheckedLoop(t *testing.T) {
	names, lengths := make(chan string, 4), make([]int, 1)
	body := func(i int) { lengths[i] = cap(names) }
	WantError(t, weft.Simulator().Each(1, body), "names is a channel")
	OK(t, weft.Simulator().Each(1, body, weft.CheckLoops(false)))
	Same(t, lengths[0], 4)
}

// All of a slice or an array is copied, so package unsafe may move within that.
func TestUnsafeWithinWhatIsCopied(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		slice, array, scale, out := []float32{1, 2}, &[2]float32{10, 20}, new(float32(3)), make([]float32, 1)
		OK(t, dev.Each(1, func(i int) {
			second := *(*float32)(unsafe.Add(unsafe.Pointer(array), 4))
			out[i] = (unsafe.Slice(&slice[0], len(slice))[1] + second) * *(*float32)(unsafe.Pointer(scale))
		}))
		Same(t, out[0], float32(66))

		pair, short := &struct{ a, b float32 }{4, 5}, []float32{1, 2, 30}[:1]
		OK(t, dev.Each(1, func(i int) {
			b := *(*float32)(unsafe.Add(unsafe.Pointer(pair), unsafe.Offsetof(pair.b)))
			out[i] = b*unsafe.Slice((*float32)(unsafe.Pointer(pair)), 2)[0] + unsafe.Slice(&short[0], 3)[2]
		}))
		Same(t, out[0], float32(50))
	})
}
