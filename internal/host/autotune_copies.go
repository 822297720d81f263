package host

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weft-gpu/weft/internal/device"
)

// argumentCopies is the memory that the entrants of a contest run on.
//
// They read the launch's own buffers, but whatever one of them may write is a copy, which is set afresh before each
// run. So the program's memory is never written, and there is nothing to undo after a panic or an error.
type argumentCopies struct {
	queue  device.Queue
	device *Device
	groups []*group
	taken  []device.Ptr // from the pool
}

// group is regions that overlap. It is copied as a whole, so that they overlap in the copy too.
type group struct {
	members []member
	size    int64
	isHost  bool
	written bool

	// start is where the frame has it: for a buffer an address, and for host memory a place in the staging.
	start uint64

	original device.Ptr // the buffer, or where host memory is uploaded
	working  device.Ptr // what entrants get: a copy of the original if it is written, or else that itself
}

// member is a region, and where it lies in its group.
type member struct {
	region
	at      int64
	written bool
}

// newArgumentCopies plans the copies for some entrants, of which the first is the default. They have the same
// parameters, and so the same regions.
func newArgumentCopies(q device.Queue, d *Device, entrants []*entrant) *argumentCopies {
	args := &entrants[0].prepared.args
	startOf := func(r region) uint64 { return binary.NativeEndian.Uint64(args.frame[r.offset:]) }
	regions := slices.Clone(args.regions)
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(startOf(a), startOf(b)) })

	c := &argumentCopies{queue: q, device: d}
	latest := map[bool]*group{} // by isHost
	for _, r := range regions {
		isHost := r.memory == nil
		g := latest[isHost]
		if g == nil || startOf(r) >= g.start+uint64(g.size) {
			g = &group{isHost: isHost, start: startOf(r)}
			latest[isHost] = g
			c.groups = append(c.groups, g)
		}

		writes := func(e *entrant) bool { return e.rejected == nil && e.prepared.launch.Info.Writes(r.offset) }
		m := member{region: r, at: int64(startOf(r) - g.start), written: slices.ContainsFunc(entrants, writes)}
		g.members = append(g.members, m)
		g.size = max(g.size, m.at+m.size)
		g.written = g.written || m.written
	}
	return c
}

// allocate takes the memory, and uploads what is on the host. The caller must call free, whatever the result.
func (c *argumentCopies) allocate() (err error) {
	for _, g := range c.groups {
		g.original = device.Ptr(g.start)
		if g.isHost {
			if err := c.upload(g); err != nil {
				return err
			}
		}
		g.working = g.original
		if g.written {
			if g.working, err = c.take(g); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *argumentCopies) upload(g *group) (err error) {
	if g.original, err = c.take(g); err != nil {
		return err
	}
	for _, m := range g.members {
		if err := c.queue.Upload(g.original+device.Ptr(m.at), m.host); err != nil {
			return err
		}
	}
	return nil
}

// take returns room for a group. It is aligned as the group is, since the variants are compiled for that.
func (c *argumentCopies) take(g *group) (device.Ptr, error) {
	shift := int64(g.start % stagingAlignment)
	base, err := c.device.takeFromPool(c.queue, shift+g.size)
	if err != nil {
		return 0, err
	}
	c.taken = append(c.taken, base)
	return base + device.Ptr(shift), nil
}

// free gives the memory back. It also drops the panic of an entrant, which must not reach the queue's next user.
func (c *argumentCopies) free() error {
	errs := []error{device.Drain(c.queue)}
	_ = c.queue.Collect() // there is one only after another error, which is reported
	for _, base := range c.taken {
		errs = append(errs, c.queue.Free(base))
	}
	return errors.Join(errs...)
}

// redirect points an entrant's frame at the copies.
func (c *argumentCopies) redirect(e *entrant) error {
	for _, g := range c.groups {
		for _, m := range g.members {
			if !m.written && e.prepared.launch.Info.Writes(m.offset) {
				return errors.New("it may write an argument that the other candidates only read")
			}
			e.prepared.args.putWord(m.offset, uint64(g.working)+uint64(m.at))
		}
	}
	return nil
}

// reset queues the copying of the originals over what the last run has written.
func (c *argumentCopies) reset() error {
	for _, g := range c.groups {
		if g.written {
			if err := c.queue.Copy(g.working, g.original, g.size, c.device.backend); err != nil {
				return err
			}
		}
	}
	return nil
}

// run runs an entrant once, and downloads each written group to its place in results.
func (c *argumentCopies) run(e *entrant, results [][]byte) error {
	if err := c.redirect(e); err != nil {
		return err
	}
	if err := c.reset(); err != nil {
		return err
	}
	if err := c.queue.Launch(&e.prepared.launch); err != nil {
		return err
	}
	if err := cmp.Or(device.Drain(c.queue), c.queue.Collect()); err != nil {
		return err
	}

	for i, g := range c.groups {
		if g.written {
			if err := c.queue.Download(results[i], g.working); err != nil {
				return err
			}
		}
	}
	return nil
}
