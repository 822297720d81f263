package host

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// launchState is the memory that a launch works in.
//
// A queued launch should cost little more than the driver's call, and allocate nothing. So these are reused, with
// the capacity of their slices, and large values are passed by pointer and filled in place.
type launchState struct {
	args   arguments
	launch device.Launch // what the device is handed
	sizes  guard.Sizes   // what guards are asked about
	shaped shapeKey      // what the sizes in launch were worked out from

	packer    pack.Packer // for a kernel that reaches more than plain arguments
	outside   outside
	graphHeap heapPlan   // zero unless the launch is being captured, and allocates
	log       *launchLog // nil unless WEFT_LOG is set

	onlyPrepare bool // run stops before it copies or launches anything, and leaves launch ready for the device
}

// shapeKey is all that a launch's sizes depend on.
type shapeKey struct {
	grid       gridSizes
	limits     *device.Properties
	maxThreads int
}

var launchStates = sync.Pool{New: func() any { return new(launchState) }}

// Launch runs a kernel on the device of its buffers, or without any, on the default one, and waits for it.
func (k *Kernel) Launch(g *Grid, args []any) error { return k.launch(nil, nil, g, args) }

// Launch runs a kernel on d, and waits for it.
func (d *Device) Launch(k *Kernel, g *Grid, args []any) error {
	if d == nil {
		return failure(errNoDevice, "launching")
	}
	return k.launch(d, nil, g, args)
}

// Launch queues a kernel.
func (s *Stream) Launch(k *Kernel, g *Grid, args []any) error {
	if !s.valid() {
		return failure(errNoStream, "launching")
	}
	return k.launch(s.device, s, g, args)
}

// launch queues the kernel on s, or if s is nil, runs it and waits. If d is nil, the arguments choose the device.
func (k *Kernel) launch(d *Device, s *Stream, g *Grid, args []any) error {
	if !k.valid() {
		return failure(errNoKernel, "launching")
	}
	if k.autotuner != nil {
		return k.autotuner.launch(d, s, g, args)
	}

	if s != nil && !logsLaunches {
		isRepeat, err := s.launchAgain(k, g, args)
		if err != nil {
			return k.failure(err, "launching")
		}
		if isRepeat {
			return nil
		}
	}

	return k.launchBound(d, s, g, func(a *arguments) error { return k.bind(a, args) })
}

// launchBound is launch, given what lays out the arguments.
func (k *Kernel) launchBound(d *Device, s *Stream, g *Grid, bind func(a *arguments) error) error {
	l := launchStates.Get().(*launchState)
	if logsLaunches {
		l.log = newLaunchLog(k)
	}
	var err error
	for again := true; again; {
		if _, err = k.options(); err == nil {
			err = bind(&l.args)
		}
		if err == nil {
			err = l.run(k, d, s, g)
		}
		d, again = l.startsAgain(err, d)
		l.release()
	}
	l.log.print(err)
	l.log = nil
	launchStates.Put(l)

	if err != nil {
		return k.failure(err, "launching")
	}
	return nil
}

// startsAgain reports whether a launch on the device d must start again after an error, and on which.
func (l *launchState) startsAgain(err error, d *Device) (*Device, bool) {
	if err != nil && l.outside.better != nil {
		return l.outside.better, true
	}
	return d, err != nil && errors.Is(err, errGaveWay)
}

// release lets go of the buffers, the kernel and the program's data, which what waits in the pool must not keep alive.
func (l *launchState) release() {
	l.args.release()
	l.launch.Kernel = nil
	l.launch.Info = nil
	l.launch.Func = reflect.Value{}
	l.launch.Options = nil
	l.graphHeap.Base = 0
	if l.outside.args != nil {
		l.packer.End()
		l.outside = outside{}
		l.launch.Data = nil
	}
}

// run takes a launch through its steps, once its arguments are laid out.
func (l *launchState) run(k *Kernel, d *Device, s *Stream, g *Grid) error {
	options, _ := k.options()

	// The arguments may choose the device, whose limits shape the grid.
	mayMove := d == nil && len(l.args.uses) == 0
	d, err := l.args.device(d)
	if err != nil {
		return err
	}
	if k.ofTiles {
		l.shaped = shapeKey{}
		err = g.shapeTiles(&l.launch)
	} else {
		err = l.shape(g, d.properties, options.MaxThreads)
	}
	if err != nil {
		return err
	}

	// Find out what the kernel does with these functions and types. The first time, that reads its source.
	in, err := k.instance(&l.args, d)
	if err != nil {
		return err
	}
	l.launch.Func = l.args.self
	l.launch.Bindings = l.args.bindings
	l.launch.Options = &options.Options
	l.launch.IsAwaited = s == nil
	l.launch.Tracing = !k.tracingPaused.Load()
	if in.table != nil || in.info.Written == nil && l.args.mayHaveLinks() {
		return l.runWithData(in, d, s, g, mayMove)
	}
	l.launch.Info = in.info
	l.launch.Frame = l.args.frame

	// Plan the copies of host memory.
	queued := s != nil
	var staged staging
	if l.args.hasHostMemory() {
		if err := l.args.findMapped(d, queued); err != nil {
			return err
		}
		staged = l.args.planStaging()
	}

	// An empty grid launches nothing, but its mistakes are reported like those of any other.
	if err := l.check(d, queued, &staged); err != nil {
		return err
	}
	if l.isEmpty() {
		return nil
	}

	var known abi.Launch
	l.args.describe(&known, in.info)
	if err := l.pickCode(in, d, g, &known); err != nil || l.onlyPrepare {
		return err
	}
	if err := l.findGraphHeap(d, s); err != nil {
		return err
	}
	if l.log != nil {
		l.log.prepared(k, d, staged.parts(k), len(staged.regions))
	}

	if queued && len(staged.regions) == 0 {
		return s.add(l.args.uses, func(q device.Queue) error {
			err := l.start(q, d)
			if err == nil && l.args.areUsual && s.capture == nil && !l.needsHeap(d) {
				s.backlog.repeats.keep(k, g, &l.launch)
			}
			return err
		})
	}
	return d.submit(s, l.args.uses, func(q device.Queue) error {
		err := l.launchWithCopies(q, d, queued, &staged)
		return errors.Join(err, staged.free(q))
	})
}

func (l *launchState) isEmpty() bool {
	blocks := &l.launch.Grid
	return blocks[0] == 0 || blocks[1] == 0 || blocks[2] == 0
}

// pickCode finds the variant for the launch, and meets its terms. The first time, that compiles it.
// Known is what holds for the arguments.
func (l *launchState) pickCode(in *instance, d *Device, g *Grid, known *abi.Launch) error {
	if shape := in.info.Loop; shape.IsSet() && shape.Block() != l.launch.Block {
		g.setLoop(shape, l.args.loopExtent())
		if err := l.shape(g, d.properties, in.options.MaxThreads); err != nil {
			return err
		}
	}
	if in.kernel.ofTiles {
		l.describeTileGrid(known, d)
	} else {
		l.describeGrid(known, g)
	}

	// A cooperative launch must get the code that Occupancy has answered for. Weft's own library launches many sizes
	// of each kernel, and has few checks to gain by.
	var sizes *guard.Sizes
	if !l.launch.Cooperative && in.options.Tuning == (abi.Tuning{}) && !in.kernel.ofTiles {
		l.sizes = guard.Sizes{Frame: l.launch.Frame, Grid: l.launch.Grid, Shared: l.launch.Shared}
		sizes = &l.sizes
		known.Crowded = in.info.Independent && known.SmallGrid && d.isCrowded(&l.launch, known.GridAxes)
	}

	v, answer, err := in.variantFor(d, known, sizes)
	if err != nil {
		return err
	}
	l.launch.Kernel = v.loaded
	l.launch.Extras = answer.extras
	if v.bundle.Threads > 0 {
		v.reshape(&l.launch)
		l.shaped = shapeKey{}
	}
	return nil
}

// shape sets the sizes of the launch. A loop tends to launch one grid many times, and then they are still right.
func (l *launchState) shape(g *Grid, limits *device.Properties, maxThreads int) error {
	last := &l.shaped
	unchanged := last.limits == limits && last.maxThreads == maxThreads && last.grid == g.sizes
	if unchanged && g.err == nil {
		return nil
	}

	l.shaped = shapeKey{} // a failure may leave the sizes half written
	if err := g.shape(&l.launch, limits, maxThreads); err != nil {
		return err
	}
	l.shaped = shapeKey{grid: g.sizes, limits: limits, maxThreads: maxThreads}
	return nil
}

// check refuses a launch that does not suit what the kernel does.
func (l *launchState) check(d *Device, queued bool, staged *staging) error {
	if l.launch.Info.SyncsGrid && !l.launch.Cooperative {
		return errors.New("the kernel calls SyncGrid, so its grid must be Cooperative")
	}
	if err := checkClusters(&l.launch); err != nil {
		return err
	}
	if queued {
		if err := staged.checkReadOnly(l.launch.Info); err != nil {
			return err
		}
	}
	return checkShared(&l.launch, d.properties)
}

// launchWithCopies copies the host memory in and launches the kernel. Unless the launch is queued, it then waits,
// and copies the results back.
func (l *launchState) launchWithCopies(q device.Queue, d *Device, queued bool, staged *staging) error {
	if err := l.awaitPinned(q, queued); err != nil {
		return err
	}
	copier := mover{queue: q, device: d, log: l.log}
	if err := staged.upload(&copier, &l.args); err != nil {
		return err
	}
	if err := l.start(q, d); err != nil {
		return err
	}
	if queued {
		return nil
	}

	if err := l.finish(q); err != nil {
		return err
	}
	return staged.download(&copier, l.launch.Info)
}

// awaitPinned lets the streams' work on pinned or managed memory end before a launch that waits reads that to copy it.
// So far only the queue has been told to wait.
func (l *launchState) awaitPinned(q device.Queue, queued bool) error {
	if queued || !slices.ContainsFunc(l.args.uses, func(a *allocation) bool { return a.host != nil }) {
		return nil
	}
	return device.Drain(q)
}

// finish waits for the kernel, and returns its panic. After one, nothing is to be copied back.
func (l *launchState) finish(q device.Queue) error {
	defer l.log.ran(l.log.now())
	if err := device.Drain(q); err != nil {
		return err
	}
	return q.Collect()
}

// describeGrid adds to known all that a variant could assume about the grid.
func (l *launchState) describeGrid(known *abi.Launch, g *Grid) {
	known.Block = l.launch.Block
	known.GridAxes = g.sizes.dimensions
	for axis := range l.launch.Block {
		if l.launch.Block[axis]*l.launch.Grid[axis] > abi.SmallGridThreads {
			known.SmallGrid = false
		}
	}
}

// describeTileGrid is describeGrid for a function of tiles. Its blocks gain by sharing loads only if those strain the
// cache, which takes many blocks and runs that straddle its lines. Otherwise keeping in step costs them up to a fifth.
func (l *launchState) describeTileGrid(known *abi.Launch, d *Device) {
	info, grid := l.launch.Info, &l.launch.Grid
	if info.Tiles == nil || !info.Tiles.Multiplies || 2*l.launch.Blocks() < int64(d.properties.Multiprocessors) {
		return
	}
	for i := range info.Tiles.Matrices {
		if m := &info.Tiles.Matrices[i]; !info.Writes(m.Data) && m.In(l.args.frame).StraddlesLines(m.ElemSize) {
			known.EvenBlocks = [2]bool{grid[0]%2 == 0, grid[1]%2 == 0}
		}
	}
}

// vectorAlignment is what [abi.Launch.Aligned] promises of every pointer, in bytes.
const vectorAlignment = 16

// describe sets known to what holds for the arguments, once their staging is planned.
// It starts from the usual launch, and takes back each assumption that some argument breaks.
func (a *arguments) describe(known *abi.Launch, info *abi.Info) {
	a.describeNumbers(known, info)
	for i := range a.regions {
		r := &a.regions[i]
		if a.wordAt(r.offset)%vectorAlignment != 0 {
			known.Aligned = false
		}
		for k := range i {
			other := &a.regions[k]
			if known.Distinct && regionsOverlap(r, other) && (info.Writes(r.offset) || info.Writes(other.offset)) {
				known.Distinct = false
			}
		}
	}
}

// describeNumbers is [arguments.describe] for all but the pointers.
func (a *arguments) describeNumbers(known *abi.Launch, info *abi.Info) {
	*known = abi.Usual
	known.Matrices = info.Tiles.KindsIn(a.frame)
	for i := range info.Params {
		p := &info.Params[i]
		if p.LastStride && a.wordAt(p.Offset) != 1 {
			known.Contiguous = false
		}
		if p.Wide && a.wordAt(p.Offset) > math.MaxInt32 { // read without a sign, so a negative number is large too
			if p.Length {
				known.Short = false
			} else {
				known.SmallInts = false
			}
		}
	}
}

func (a *arguments) wordAt(offset int64) uint64 { return binary.NativeEndian.Uint64(a.frame[offset:]) }

// regionsOverlap reports whether a kernel reaches some byte through both regions.
// A host region and a buffer never do, whatever their addresses, since the kernel gets a copy of the first.
func regionsOverlap(a, b *region) bool {
	sameSide := (a.memory == nil) == (b.memory == nil)
	return sameSide && a.address < b.end() && b.address < a.end()
}
