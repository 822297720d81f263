package host

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// unknownData is the table of a kernel that the simulator runs without having its source. It follows nothing.
var unknownData = pack.NewTable(new(reach.Plan), nil)

// runWithData does the rest of [launchState.run] for a kernel that captures, or reaches more than plain data.
// MayMove says that nothing has chosen the device so far, so that a buffer in the data may.
func (l *launchState) runWithData(in *instance, d *Device, s *Stream, g *Grid, mayMove bool) error {
	if l.onlyPrepare {
		return errHasLinks
	}
	l.outside.begin(&l.args, in.kernel, d, s)
	l.outside.mayMove = mayMove
	in, err := l.pack(in, d)
	if err != nil {
		return err
	}
	l.launch.Info = in.info
	l.launch.Frame = l.args.frame

	// An empty grid launches nothing, but its mistakes are reported like those of any other.
	if err := errors.Join(l.check(d, false, nil), l.checkData(d, s)); err != nil || l.isEmpty() {
		return err
	}
	var known abi.Launch
	l.describeData(&known, in, d)
	if err := l.pickCode(in, d, g, &known); err != nil {
		return err
	}
	if err := l.findGraphHeap(d, s); err != nil {
		return err
	}
	if l.log != nil {
		l.log.prepared(in.kernel, d, l.packer.Parts(maxLoggedParts), l.packer.Objects())
	}

	l.packer.MarkMirrors()
	switch {
	case d.properties.Simulated && s != nil:
		err = l.snapshot(in)
	case d.properties.Simulated: // which uses the host's memory itself
	case l.packer.Objects() > 0 && s != nil && s.capture != nil:
		err = l.sendForGraph(d)
	case l.packer.Objects() > 0:
		return d.submit(s, l.args.uses, func(q device.Queue) error { return l.launchPacked(q, d, s != nil) })
	}
	if err != nil {
		return err
	}
	return d.submit(s, l.args.uses, func(q device.Queue) error {
		if err := l.start(q, d); err != nil || s != nil {
			return err
		}
		return l.finish(q)
	})
}

// errHasLinks keeps the autotuner from a kernel whose data it cannot copy.
var errHasLinks = errors.New("the kernel captures variables, or reaches more than plain data")

// maxCheckedObjects is the most objects that the simulator goes on looking at, launch after launch. It needs no copy,
// and a loop must not be slower for being checked.
const maxCheckedObjects = 1 << 12

// pack finds all that the kernel reaches, and returns the instance that has code for it. D is nil if it will not be run.
func (l *launchState) pack(in *instance, d *Device) (_ *instance, err error) {
	p, given := &l.packer, len(l.args.frame)
	isNative := d != nil && d.properties.Simulated
	for {
		in = in.latest(d)
		if in.table == nil {
			l.outside.addCapturedBuffers()
		}
		mayBeSkipped := isNative && !l.outside.isQueued && !l.outside.hasResidents()
		addresses, err := in.variables.addressesFor(d, l.outside.isQueued)
		if err != nil {
			return nil, err
		}
		if err := l.walk(in, given, addresses, false, mayBeSkipped && in.isTooLargeToCheck.Load()); err != nil {
			return nil, err
		}
		if !p.IsComplete() {
			if in, err = in.grow(&l.args, d, p); err != nil {
				return nil, err
			}
			continue
		}

		if err := p.Place(); err != nil {
			return nil, err
		}
		if p.MustReadInPlace && !isNative {
			if in, err = in.readingInPlace(&l.args, d); err != nil {
				return nil, err
			}
			continue
		}
		if mayBeSkipped && p.Links() > maxCheckedObjects && !p.ReachesBuffers() {
			in.isTooLargeToCheck.Store(true)
		}
		return in, nil
	}
}

// walk starts the packer anew, on a frame of which the launch has filled that many bytes.
func (l *launchState) walk(in *instance, given int, addresses []unsafe.Pointer, native, onlySteps bool) error {
	a, p, table := &l.args, &l.packer, unknownData
	if in.table != nil {
		table = in.table
		a.frame = append(a.frame[:given], make([]byte, table.FrameSize-int64(given))...)
		a.putWord(table.Self, uint64(uintptr(closureIn(a.self))))
		for _, b := range a.bindings {
			if b.Func.IsValid() {
				a.putWord(b.Offset, uint64(uintptr(closureIn(b.Func))))
			}
		}
	}

	p.End()
	p.Begin(pack.Job{
		Table: table, Frame: a.frame, Outside: &l.outside, Signature: a.self.Type(),
		Addresses: addresses, Native: native, Recorded: l.outside.isRecorded,
	})
	if err := p.Follow(&in.info.Facts); err != nil || onlySteps {
		return err
	}
	for i := range a.regions {
		if r := &a.regions[i]; r.memory == nil {
			p.AddHost(r.offset, r.host, in.info.Writes(r.offset))
		} else {
			p.AddResident(r.address, r.size, in.info.Writes(r.offset))
		}
	}
	return errors.Join(p.Walk(), l.outside.err)
}

// checkData refuses data that does not suit the launch.
func (l *launchState) checkData(d *Device, s *Stream) error {
	p := &l.packer
	if p.Size() > d.properties.Memory && !d.properties.Simulated {
		return tooLarge(p.Size(), p.Parts(1), device.ErrOutOfMemory)
	}
	if s == nil {
		return nil
	}
	if path := p.FirstWritten(); path != "" {
		return fmt.Errorf("%s is host memory that the kernel may write, and a queued launch cannot copy it back; "+
			"use a buffer, pinned memory or a mirror, or launch and wait", path)
	}
	if s.capture != nil {
		if path := p.FirstSlice(); path != "" {
			return fmt.Errorf("%s is a slice of the host, and %w", path, errNotInGraph)
		}
	}
	return nil
}

// tooLarge names the data for which a device has no room.
func tooLarge(size int64, largest []pack.Part, err error) error {
	if !errors.Is(err, device.ErrOutOfMemory) || len(largest) == 0 {
		return err
	}
	return fmt.Errorf("the data takes %s, of which %s has %s: %w",
		bytesText(size), largest[0].Path, bytesText(largest[0].Bytes), err)
}

// describeData sets known to what holds for the arguments.
func (l *launchState) describeData(known *abi.Launch, in *instance, d *Device) {
	l.args.describeNumbers(known, in.info)
	if d == nil || !d.properties.Simulated {
		l.packer.Point(madeUpBase)
		known.Aligned = l.packer.IsAligned()
		known.Matrices = in.info.Tiles.KindsIn(l.args.frame) // now that it has the device's addresses
	}
	known.Distinct = l.packer.IsDistinct()
}

// describeExample is for a kernel that is compiled with no launch. Unless it is given its arguments, they are usual.
func (l *launchState) describeExample(known *abi.Launch, in *instance, d *Device, isGiven bool) (*instance, error) {
	l.outside.begin(&l.args, in.kernel, d, nil)
	in, err := l.pack(in, d)
	if err == nil && isGiven {
		l.describeData(known, in, d)
	}
	return in, err
}

// launchPacked copies the data in and launches the kernel. Unless the launch is queued, it then waits, and copies the
// results back.
func (l *launchState) launchPacked(q device.Queue, d *Device, queued bool) (err error) {
	if err := l.awaitPinned(q, queued); err != nil {
		return err
	}
	p := &l.packer
	base, err := d.takeFromPool(q, p.Size())
	if err != nil {
		return tooLarge(p.Size(), p.Parts(1), err)
	}
	defer func() { err = errors.Join(err, q.Free(base)) }()

	copier := &mover{queue: q, device: d, log: l.log}
	if err := p.Send(uint64(base), copier); err != nil {
		return err
	}
	if err := l.start(q, d); err != nil || queued {
		return err
	}
	if err := l.finish(q); err != nil {
		return err
	}
	return p.Receive(copier)
}

// sendForGraph gives a graph its own copy of the data, as that is now.
func (l *launchState) sendForGraph(d *Device) error {
	p := &l.packer
	memory, err := d.allocate(nil, p.Size(), func(q device.Queue, a *allocation) error {
		return p.Send(uint64(a.address), &mover{queue: q, device: d, log: l.log})
	})
	if err != nil {
		return tooLarge(p.Size(), p.Parts(1), err)
	}
	memory.ofGraph = true
	return l.outside.use(memory)
}

// snapshot gives a launch that is queued on the simulator a copy of the data. A GPU reads that before the call returns,
// so the program is free to change it afterwards.
func (l *launchState) snapshot(in *instance) error {
	a, p := &l.args, &l.packer
	given := len(a.frame)
	if in.table != nil {
		given = int(in.table.Self)
	}
	if err := l.walk(in, given, nil, true, false); err != nil {
		return err
	}
	if err := p.Place(); err != nil {
		return err
	}

	memory := make([]byte, p.Size()+stagingAlignment)
	skip := -int(hostAddress(memory)) & (stagingAlignment - 1)
	if err := p.Send(uint64(hostAddress(memory[skip:])), hostMover(memory)); err != nil {
		return err
	}
	copiedMaps := p.FillMaps(unsafe.Pointer(&memory[skip]))
	l.launch.Frame = a.frame
	l.launch.Data = []any{memory, copiedMaps, p.Uncopied(), a.self, slices.Clone(a.bindings), slices.Clone(a.linked)}
	if in.table == nil {
		return nil
	}

	copyAt := func(offset int64) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a.frame[offset])) }
	l.launch.Func = funcOf(a.self.Type(), copyAt(in.table.Self))
	for i, b := range a.bindings {
		if b.Func.IsValid() {
			a.bindings[i].Func = funcOf(b.Func.Type(), copyAt(b.Offset))
		}
	}
	return nil
}
