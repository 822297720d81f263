package host

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// outside implements [pack.Outside] for one launch or mirror. It acquires the memory that it answers for, and adds
// that to the uses of the arguments.
type outside struct {
	args   *arguments
	kernel *Kernel // nil for a mirror
	device *Device // nil if nothing will be run

	isQueued, isRecorded bool
	hasMapped            bool
	mirrors              []*pack.Mirror

	mayMove bool    // the device is only the default one
	better  *Device // that of a buffer, on which the launch is to start again

	used map[*allocation]bool // once they are too many to search
	err  error
}

func (o *outside) begin(args *arguments, k *Kernel, d *Device, s *Stream) {
	*o = outside{args: args, kernel: k, device: d, isQueued: s != nil, isRecorded: s != nil && s.capture != nil}
	if d == nil {
		return
	}
	if mirrors := d.mirrors.Load(); mirrors != nil {
		o.mirrors = *mirrors
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	o.hasMapped = len(d.mapped) > 0
}

// hasResidents reports whether any of the host's memory may stand for memory that streams use.
func (o *outside) hasResidents() bool { return o.hasMapped || len(o.mirrors) > 0 }

// use acquires some memory, unless it has already.
func (o *outside) use(memory *allocation) error {
	const searchable = 16
	uses := o.args.uses
	if o.used[memory] || slices.Contains(uses[:min(len(uses), searchable)], memory) {
		return nil
	}
	if err := memory.acquire(); err != nil {
		return err
	}
	o.args.uses = append(uses, memory)
	if len(uses) >= searchable {
		if o.used == nil {
			o.used = map[*allocation]bool{}
		}
		o.used[memory] = true
	}
	return nil
}

func (o *outside) Buffer(buffer unsafe.Pointer) (pack.Elems, error) {
	b := (*Buffer)(buffer)
	if !b.valid() {
		return pack.Elems{}, fmt.Errorf("cannot be used: %w", errNoBuffer)
	}
	if own := b.memory.device; o.device != nil && own != o.device {
		if o.mayMove {
			o.better = own
		}
		return pack.Elems{}, fmt.Errorf("is a buffer of another device (%s) than the launch's (%s)", own, o.device)
	}
	o.mayMove = false
	if err := o.use(b.memory); err != nil {
		return pack.Elems{}, fmt.Errorf("cannot be used: %w", err)
	}

	elems := pack.Elems{Address: uint64(b.address()), Len: b.length, Size: int64(b.length) * b.elemSize}
	if elems.Size == 0 {
		elems.Address = uint64(uintptr(pack.Nowhere()))
	}
	return elems, nil
}

// addCapturedBuffers uses the buffers that the kernel itself has captured. Without its source, that is all that is known.
func (o *outside) addCapturedBuffers() {
	closure := closureIn(o.args.self)
	layout, err := executable.ClosureOf(closure)
	if err != nil {
		return
	}
	for _, field := range layout.Fields {
		t, value := field.Type, unsafe.Add(closure, field.Offset)
		for ; t.Kind() == reflect.Pointer && value != nil && t.Name() == ""; t = t.Elem() {
			value = *(*unsafe.Pointer)(value)
			if value == nil || !abi.IsBuffer(abi.TypeOf(t)) {
				continue
			}
			if _, err := o.Buffer(value); err != nil {
				o.err = fmt.Errorf("a captured buffer %w", err)
			}
		}
	}
}

// Mapped uses managed memory in place. Pinned memory is quicker to copy, unless the launch is queued and so cannot.
func (o *outside) Mapped(host []byte) (address uint64, ok bool) {
	if !o.hasMapped {
		return 0, false
	}
	b := o.device.findMapped(host)
	if b == nil || o.use(b.memory) != nil { // once it is freed, it is ordinary memory
		return 0, false
	}
	return uint64(b.address()), o.isQueued || !b.memory.pinned
}

func (o *outside) IsMapped(host []byte) bool { return o.hasMapped && o.device.findMapped(host) != nil }

func (o *outside) Mirrors() []*pack.Mirror { return o.mirrors }

func (o *outside) Use(m *pack.Mirror) error {
	for _, memory := range m.Owner.(*mirrored).uses {
		if err := o.use(memory); err != nil {
			return fmt.Errorf("cannot be used: %w", err)
		}
	}
	return nil
}

func (o *outside) NameAt(offset int64) string {
	for _, r := range o.args.regions {
		if r.offset == offset {
			return o.kernel.paramNames()[r.param]
		}
	}
	return "the closure"
}
