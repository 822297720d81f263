package host

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// staging is the copy on a device of the host memory that a launch's arguments point to. All of it lies in one
// piece from the pool, which lasts for the launch. The zero value is for a launch without host memory.
type staging struct {
	regions []region   // in the order of their host addresses
	places  []int64    // where each region's copy starts in the piece
	size    int64      // of the piece
	base    device.Ptr // of the piece; 0 until it is allocated
}

const (
	// stagingAlignment is that of a buffer, so that host slices get the same variants as buffers do.
	stagingAlignment = 256

	// madeUpBase stands for the address of a piece that is not yet allocated.
	madeUpBase = stagingAlignment

	// widestAlignment is the most that any Go type needs.
	widestAlignment = 8
)

// hasHostMemory reports whether any argument points to memory that is not a buffer's.
func (a *arguments) hasHostMemory() bool {
	for i := range a.regions {
		if a.regions[i].memory == nil {
			return true
		}
	}
	return false
}

// findMapped looks for host slices that are parts of pinned or managed buffers, and counts those buffers among
// what the launch uses. If inPlace, the kernel gets the buffer's own memory, and the slice needs no staging.
func (a *arguments) findMapped(d *Device, inPlace bool) error {
	for i := range a.regions {
		r := &a.regions[i]
		if r.memory != nil {
			continue
		}
		b := d.findMapped(r.host)
		if b == nil {
			continue
		}

		if err := b.acquire(); err != nil {
			return err
		}
		a.uses = append(a.uses, b.memory)
		if inPlace {
			r.memory = b.memory
			r.address = uint64(b.address())
			a.putWord(r.offset, r.address)
		}
	}
	return nil
}

// planStaging decides where the copy of each host region goes.
//
// Regions that overlap form a group, which moves as a whole, so that they overlap in the kernel too. With x of 1000
// bytes, x[:600] and x[400:] get the places 0 and 400, and an unrelated slice after them starts a group at 1024.
//
// The frame gets the addresses that the copies would have in a piece at madeUpBase. That is enough to tell their
// alignment and that they are not nil, and so to pick a variant.
func (a *arguments) planStaging() staging {
	var s staging
	for _, r := range a.regions {
		if r.memory == nil {
			s.regions = append(s.regions, r)
		}
	}
	slices.SortFunc(s.regions, func(x, y region) int { return cmp.Compare(x.address, y.address) })

	var groupEnd uint64 // the host address at which the current group ends
	var shift int64     // from a host address in that group to its place
	for i, r := range s.regions {
		if i == 0 || r.address >= groupEnd {
			shift = s.placeGroup(i) - int64(r.address)
		}
		groupEnd = max(groupEnd, r.end())
		s.size = int64(groupEnd) + shift

		place := int64(r.address) + shift
		s.places = append(s.places, place)
		a.putWord(r.offset, madeUpBase+uint64(place))
	}
	return s
}

// placeGroup returns the place, after all earlier groups, for the one that starts with the region of that index.
func (s *staging) placeGroup(first int) int64 {
	place := (s.size + stagingAlignment - 1) &^ (stagingAlignment - 1)

	// A slice of a wider type may lie inside, such as a []float64 in a []byte that starts at an odd address.
	// It stays aligned only if the group starts as far from a multiple of 8 as it does on the host.
	r := &s.regions[first]
	hasOthers := first+1 < len(s.regions) && s.regions[first+1].address < r.end()
	if hasOthers {
		place += int64(r.address % widestAlignment)
	}
	return place
}

// upload allocates the piece, copies the host regions in, and points the frame at the copies.
func (s *staging) upload(m *mover, a *arguments) (err error) {
	if len(s.regions) == 0 {
		return nil
	}
	s.base, err = m.device.takeFromPool(m.queue, s.size)
	if err != nil {
		return err
	}

	for i, r := range s.regions {
		a.putWord(r.offset, uint64(s.base)+uint64(s.places[i]))
	}
	all := func(region) bool { return true }
	return s.eachRun(all, func(host []byte, staged device.Ptr) error { return m.Upload(uint64(staged), host) })
}

// download copies back what the kernel may have written.
func (s *staging) download(m *mover, info *abi.Info) error {
	written := func(r region) bool { return info.Writes(r.offset) }
	return s.eachRun(written, func(host []byte, staged device.Ptr) error { return m.Download(host, uint64(staged)) })
}

// eachRun calls visit with the bytes of each chosen region, and the address of their copy. It leaves out the bytes
// that an earlier region has covered, so that none is copied twice.
func (s *staging) eachRun(chosen func(region) bool, visit func(host []byte, staged device.Ptr) error) error {
	var visitedEnd uint64
	for i, r := range s.regions {
		covered := int64(max(visitedEnd, r.address) - r.address)
		if covered >= r.size || !chosen(r) {
			continue
		}
		if err := visit(r.host[covered:], s.base+device.Ptr(s.places[i]+covered)); err != nil {
			return err
		}
		visitedEnd = r.end()
	}
	return nil
}

// free queues the return of the piece to the pool, if it has been allocated.
func (s *staging) free(q device.Queue) error {
	if s.base == 0 {
		return nil
	}
	return q.Free(s.base)
}

// checkReadOnly refuses host memory that a queued kernel may write: nothing could copy it back.
func (s *staging) checkReadOnly(info *abi.Info) error {
	for _, r := range s.regions {
		if info.Writes(r.offset) {
			return &argumentError{param: r.param, error: errCannotCopyBack}
		}
	}
	return nil
}

var errCannotCopyBack = errors.New("is host memory that the kernel may write, and a queued launch cannot copy it back; " +
	"pass a buffer or pinned memory, or launch and wait")

// parts names what is copied, for the log.
func (s *staging) parts(k *Kernel) (parts []pack.Part) {
	for _, r := range s.regions {
		parts = append(parts, pack.Part{Path: k.paramNames()[r.param], Bytes: r.size})
	}
	return parts
}
