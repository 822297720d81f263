package loops_test

import (
	"errors"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func upload[T any](t *testing.T, dev *weft.Device, data []T) *weft.Buffer[T] {
	b := Must(weft.Upload(dev, data))(t)
	t.Cleanup(func() { _ = b.Free() })
	return b
}

func newStream(t *testing.T, dev *weft.Device) *weft.Stream {
	s := Must(dev.NewStream())(t)
	t.Cleanup(func() { OK(t, s.Close()) })
	return s
}

func TestCapturedBuffers(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		x, y := upload(t, dev, count(4)), upload(t, dev, count(4))
		layers := []struct{ bias *weft.Buffer[float32] }{{x.Slice(1, 3)}, {nil}}
		body := func(i int) {
			y.Elems()[i] += x.Elems()[i] + float32(layers[i%2].bias.Len())
			if i == 0 {
				y.Elems()[0] += layers[i].bias.Elems()[1]
			}
		}
		OK(t, weft.Each(y.Len(), body)) // the buffers choose the device
		Same(t, Must(y.Download())(t), []float32{4, 2, 6, 6})

		OK(t, x.Free())
		if err := dev.Each(y.Len(), body); !errors.Is(err, weft.ErrFreed) {
			t.Errorf("got %v for a freed buffer", err)
		}
	})
}

func TestBufferOfAnotherDevice(t *testing.T) {
	x := upload(t, Host(t), count(4))
	WantError(t, weft.Simulator().Each(1, func(int) { x.Elems()[0]++ }), "x is a buffer of another device")
}

func TestQueuedLoops(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s, y := newStream(t, dev), upload(t, dev, make([]float32, 3))
		release := make(chan bool)
		OK(t, s.Callback(func() { <-release }))

		// Each loop sees the host's data as it was at the call.
		scale, shapes := float32(1), []shape{square{1}, &square{2}, group{square{3}}}
		f := compose(func(x float32) float32 { return x * scale }, scaled(1))
		if !dev.Properties().Simulated {
			close(release) // loading code on a GPU may wait for the stream
		}
		for range 2 {
			OK(t, s.Each(3, func(i int) { y.Elems()[i] += f(shapes[i].area()) }))
			scale *= 100
			shapes[1].(*square).side++
		}
		if dev.Properties().Simulated {
			close(release)
		}
		OK(t, s.Wait(t.Context()))
		Same(t, Must(y.Download())(t), []float32{101, 904, 909})

		host := count(3)
		WantError(t, s.Each(3, func(i int) { host[i]++ }), "host is host memory that the kernel may write")
		WantError(t, s.Each(1, func(int) { scale++ }), "scale is host memory that the kernel may write")

		OK(t, s.Each(4, func(i int) { y.Elems()[i]++ }))
		WantError(t, s.Wait(t.Context()), "panic in iteration 3")
	})
}

func TestLoopsInGraphs(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s, y := newStream(t, dev), upload(t, dev, make([]float32, 2))
		before := Must(dev.Allocated())(t)
		for _, optimize := range []bool{true, false} {
			steps := [2]float32{1, 2}
			graph := Must(dev.Capture(func(s *weft.Stream) error {
				return s.Each(2, func(i int) { y.Elems()[i] += steps[i] }, weft.Optimize(optimize))
			}))(t)
			steps[0] = 1000
			OK(t, s.Replay(graph))
			OK(t, s.Replay(graph))
			OK(t, s.Wait(t.Context()))
			OK(t, graph.Close())
		}
		Same(t, Must(y.Download())(t), []float32{4, 8})
		Same(t, Must(dev.Allocated())(t), before)

		host := count(2)
		_, err := dev.Capture(func(s *weft.Stream) error { return s.Each(2, func(i int) { y.Elems()[i] = host[i] }) })
		WantError(t, err, "host is a slice of the host", "a graph holds only")
	})
}

func TestMappedMemory(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		const n = 1 << 16
		managed, own := Must(weft.AllocManaged[int32](dev, n))(t), make([]int32, n)
		pinned := Must(weft.Pin(dev, own))(t)
		rows := [][]int32{managed.Host(), own}
		body := func(r, c int) { rows[r][c] += int32(c) }

		s := newStream(t, dev)
		OK(t, s.Each2(2, n, body))
		OK(t, dev.Each2(2, n, body)) // which comes after the stream's work on the same memory
		Same(t, []int32{rows[0][n-1], rows[1][n-1]}, []int32{2 * (n - 1), 2 * (n - 1)})
		OK(t, errors.Join(managed.Free(), pinned.Free()))
	})
}

type world struct {
	step   float32
	energy float32
	heat   []float32
	shapes []shape
	nodes  []*node
}

func newWorld() *world {
	return &world{step: 1, heat: make([]float32, 1<<15), shapes: []shape{square{2}, group{square{3}}}, nodes: ring(2)}
}

func TestMirror(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		w := newWorld()
		m := Must(weft.NewMirror(dev, w))(t)
		warm := func(i int) { w.heat[i] += w.step * w.shapes[i].area() }
		OK(t, dev.Each(2, warm))
		OK(t, dev.Each(1, func(int) { w.step *= 10 }))
		OK(t, dev.Each(2, warm))
		found := make([]struct {
			node  *node
			shape shape
		}, 2)
		OK(t, dev.Each(2, func(i int) { found[i].node, found[i].shape = w.nodes[i].next, w.shapes[0] }))
		if found[0].node != w.nodes[1] || found[0].shape != w.shapes[0] {
			t.Error("the links into the mirror have not come back as the host's")
		}

		if !dev.Properties().Simulated {
			Same(t, []float32{w.step, w.heat[1]}, []float32{1, 0})
		}
		w.energy = 5 // which no kernel has changed, and so stays
		OK(t, m.Fetch())
		Same(t, []float32{w.step, w.energy, w.heat[0], w.heat[1]}, []float32{10, 5, 44, 99})

		w.step, w.shapes[0] = 1, point{}
		OK(t, m.Refresh())
		OK(t, dev.Each(2, warm))
		OK(t, m.Fetch())
		Same(t, w.heat[:2], []float32{44, 108})

		WantError(t, dev.Each(1, func(int) { w.nodes[0].next = w.nodes[0] }), "is in a mirror", "only a mirror's numbers")
		WantError(t, dev.Each(1, func(int) { w.step = w.nodes[0].apply(1) }), "node.apply, which a mirror does not hold")
		_, err := weft.NewMirror(dev, w.heat[5:])
		WantError(t, err, "in another mirror already")

		OK(t, m.Free())
		OK(t, dev.Each(2, warm))
		Same(t, w.heat[:2], []float32{44, 117})
		if err := m.Fetch(); !errors.Is(err, weft.ErrFreed) {
			t.Errorf("got %v for a freed mirror", err)
		}
	})
}

func TestMirrorInGraph(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		w, s := newWorld(), newStream(t, dev)
		m := Must(weft.NewMirror(dev, w))(t)
		graph := Must(dev.Capture(func(s *weft.Stream) error {
			return s.Each(len(w.heat), func(i int) { w.heat[i] += w.step })
		}))(t)
		for _, want := range []float32{1, 3, 7} {
			OK(t, s.Replay(graph))
			OK(t, m.Fetch())
			Same(t, w.heat[100], want)
			w.step *= 2
			OK(t, m.Refresh())
		}
		OK(t, errors.Join(graph.Close(), m.Free()))
	})
}

func TestPartlyMirrored(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		x := count(10)
		m := Must(weft.NewMirror(dev, x[:5:5]))(t)
		WantError(t, dev.Each(10, func(i int) { x[i]++ }), "x is only partly in a mirror")
		OK(t, m.Free())
	})
}
