package host

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// A loop is launched as a kernel, whose entry the compiler makes up around the body. The program holds no Kernel for
// it, so they are kept here, one for each function and choice of options.

// Loop is a call of Each, Each2 or Each3.
type Loop struct {
	Body   any    // a func of one to three indices
	Extent [3]int // the columns, rows and planes; 1 where the body has no index

	// Options resolves the options. HasOptions says whether any are given; otherwise it is called only once.
	Options    func() (*settings.Settings, error)
	HasOptions bool

	Public   PublicTypes
	Compiler Compiler
}

// loopID tells the kernels of loops apart.
type loopID struct {
	code, dict uintptr
	shape      record.Loop
	options    any // a loopOptions, or nil for the defaults
}

type loopOptions struct {
	abi.Options
	check bool
	texts string
}

var loops struct {
	sync.RWMutex
	kernels map[loopID]*Kernel
}

// Each runs a loop on the device of its buffers, or without any, on the default one, and waits for it.
func Each(loop *Loop) error { return loop.run(nil, nil) }

// Each runs a loop on d, and waits for it.
func (d *Device) Each(loop *Loop) error {
	if d == nil {
		return failure(errNoDevice, runningLoop)
	}
	return loop.run(d, nil)
}

// Each queues a loop.
func (s *Stream) Each(loop *Loop) error {
	if !s.valid() {
		return failure(errNoStream, runningLoop)
	}
	return loop.run(s.device, s)
}

const runningLoop = "running a loop"

func (loop *Loop) run(d *Device, s *Stream) error {
	body := reflect.ValueOf(loop.Body)
	if body.IsNil() {
		return failure(errors.New("the body is nil"), runningLoop)
	}
	extent, count := loop.Extent, 1
	if min(extent[0], extent[1], extent[2]) <= 0 { // as in "for i := range n"
		extent = [3]int{}
	}
	for _, n := range extent {
		if n > 0 && count > math.MaxInt/n {
			return failure(errors.New("it has more iterations than an int can count"), runningLoop)
		}
		count *= n
	}
	k, err := loop.kernel(body)
	if err != nil {
		return failure(err, runningLoop)
	}

	var g Grid
	g.setLoop(k.loop, extent)
	return k.launchBound(d, s, &g, func(a *arguments) error {
		a.self, a.areUsual = body, false
		a.frame = append(a.frame[:0], make([]byte, abi.LoopFrameSize)...)
		a.putWord(abi.LoopCols, uint64(extent[0]))
		a.putWord(abi.LoopRows, uint64(extent[1]))
		a.putWord(abi.LoopPlanes, uint64(extent[2]))
		return nil
	})
}

func (a *arguments) loopExtent() [3]int {
	return [3]int{int(a.wordAt(abi.LoopCols)), int(a.wordAt(abi.LoopRows)), int(a.wordAt(abi.LoopPlanes))}
}

// setLoop sets a grid with a thread for each iteration.
func (g *Grid) setLoop(shape record.Loop, extent [3]int) {
	g.sizes = gridSizes{dimensions: shape.Axes(), extent: extent, threads: shape.Block()}
	if layer := record.LayerBlocks * shape.Rows; shape.Axes() == 2 && extent[1] > layer {
		g.sizes.dimensions = 3
		g.sizes.extent = [3]int{extent[0], layer, (extent[1]-1)/layer + 1}
	}
}

// kernel returns the one for a body's function.
func (loop *Loop) kernel(body reflect.Value) (*Kernel, error) {
	closure := closureIn(body)
	id := loopID{code: *(*uintptr)(closure), shape: record.LoopFor(body.Type().NumIn(), loop.Extent[0])}
	if layout, err := executable.ClosureOf(closure); err == nil {
		id.dict = layout.Dict(closure)
	}

	var options *settings.Settings
	var err error
	if loop.HasOptions {
		if options, err = loop.Options(); err != nil {
			return nil, err
		}
		texts := strings.Join(append(options.LinkNames(), options.Arch, options.Name), "\n")
		id.options = loopOptions{Options: options.Options, check: options.CheckLoops, texts: texts}
	}

	loops.RLock()
	k := loops.kernels[id]
	loops.RUnlock()
	if k != nil {
		return k, nil
	}

	if options == nil {
		if options, err = loop.Options(); err != nil {
			return nil, err
		}
	}
	if k, err = loop.newKernel(options, id.shape); err != nil {
		return nil, err
	}
	loops.Lock()
	defer loops.Unlock()
	if loops.kernels == nil {
		loops.kernels = map[loopID]*Kernel{}
	}
	if loops.kernels[id] == nil {
		loops.kernels[id] = k
	}
	return loops.kernels[id], nil
}

func (loop *Loop) newKernel(options *settings.Settings, shape record.Loop) (*Kernel, error) {
	if threads := record.Line.Cols; options.MaxThreads > 0 && options.MaxThreads < threads {
		return nil, fmt.Errorf("MaxThreads(%d): a loop runs in blocks of %d threads", options.MaxThreads, threads)
	}
	options.Loop, options.Examples = shape, nil
	resolved := func() (*settings.Settings, error) { return options, nil }
	k := newFunction(Definition{Func: loop.Body, Options: resolved, Public: loop.Public, Compiler: loop.Compiler})
	k.loop, k.fn = shape, reflect.Value{} // which would keep the first call's data for ever
	if !options.CheckLoops {
		k.unchecked = &instance{kernel: k, options: options, info: new(abi.Info)}
	}
	return k, nil
}

// inspectAsLoop makes a kernel that is only inspected that of a loop, if its function has the type of a body.
func (k *Kernel) inspectAsLoop() {
	indices := abi.LoopIndices(abi.TypeOf(k.fn.Type()))
	options, err := k.options()
	if indices > 0 && err == nil {
		k.loop, k.frameSize = record.LoopFor(indices, math.MaxInt), abi.LoopFrameSize
		options.Loop = k.loop
	}
}
