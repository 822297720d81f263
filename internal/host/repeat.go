package host

import (
	"encoding/binary"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
)

// A loop tends to queue the same few launches again and again. The driver's call pushes Weft's code out of the
// processor's caches, so every step of a launch costs about twice what it would by itself. So a stream keeps its last
// launches, and queues one again as it is, if all that has decided it is the same.
//
// That is the kernel, the grid, and the frame but for its floats. This decides nothing: any doubt or mistake is left
// to the steps of launch.go.

const (
	maxRepeats       = 8  // the launches that a stream keeps
	maxRepeatBuffers = 16 // of one of them, before it allocates
)

// repeats holds a stream's last launches. Its mutex guards them. They refer to no buffer, so that none is kept alive.
type repeats struct {
	kept []repeat
	next int // the one that the next to be kept replaces
}

type repeat struct {
	kernel *Kernel
	grid   gridSizes
	launch device.Launch // with a frame of its own
}

// keep notes a launch that has been queued, all of whose arguments have taken the shortcut of arguments_quick.go.
func (r *repeats) keep(k *Kernel, g *Grid, l *device.Launch) {
	if len(r.kept) < maxRepeats {
		r.kept = append(r.kept, repeat{})
	}
	kept := &r.kept[r.next]
	r.next = (r.next + 1) % maxRepeats

	frame := append(kept.launch.Frame[:0], l.Frame...)
	kept.kernel, kept.grid, kept.launch = k, g.sizes, *l
	kept.launch.Frame, kept.launch.Bindings = frame, nil
}

// launchAgain queues a launch if it repeats one that the stream has kept, and reports whether it does.
func (s *Stream) launchAgain(k *Kernel, g *Grid, args []any) (isRepeat bool, err error) {
	if len(args) != len(k.params) || g.err != nil {
		return false, nil
	}
	var room [maxRepeatBuffers]*allocation
	uses, isRepeat, err := s.queueAgain(k, g, args, room[:0])
	for _, memory := range uses { // only now, as giving memory back may need the stream
		memory.release()
	}
	return isRepeat, err
}

// queueAgain does the work of launchAgain. It appends to acquired what the caller must release.
func (s *Stream) queueAgain(k *Kernel, g *Grid, args []any, acquired []*allocation) ([]*allocation, bool, error) {
	b := s.backlog
	b.mutex.Lock()
	defer b.unlock()
	if b.closed.Load() {
		return acquired, false, nil
	}

	for i := range b.repeats.kept {
		r := &b.repeats.kept[i]
		if r.kernel != k || r.grid != g.sizes {
			continue
		}
		uses, fits := r.take(args, s.device, acquired)
		if !fits {
			continue
		}
		for n, memory := range uses {
			if memory.acquire() != nil {
				return uses[:n], false, nil
			}
		}

		use := b.next()
		for _, memory := range uses {
			memory.queuedOn(use)
		}
		r.launch.Tracing = !k.tracingPaused.Load()
		return uses, true, b.queue.Launch(&r.launch)
	}
	return acquired, false, nil
}

// take reports whether the arguments give the same frame but for its floats, which it writes. It appends the memory of
// the buffers to uses.
func (r *repeat) take(args []any, d *Device, uses []*allocation) (_ []*allocation, fits bool) {
	frame := r.launch.Frame
	wordAt := func(offset int64) uint64 { return binary.NativeEndian.Uint64(frame[offset:]) }
	for i, arg := range args {
		p := &r.kernel.params[i]
		switch {
		case p.bufferOf != nil:
			b, elem := r.kernel.public.Buffer(arg)
			fits = elem == p.bufferOf && b.valid() && b.memory.device == d &&
				wordAt(p.Offset) == uint64(b.address()) && wordAt(p.Offset+abi.WordSize) == uint64(b.length)
			if fits {
				uses = append(uses, b.memory)
			}
		case p.kind == reflect.Int: // which may decide the variant
			n, isInt := arg.(int)
			fits = isInt && wordAt(p.Offset) == uint64(n)
		default:
			fits = p.putNumber(frame, arg)
		}
		if !fits {
			return nil, false
		}
	}
	return uses, true
}
