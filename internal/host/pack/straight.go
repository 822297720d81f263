package pack

import (
	"bytes"
	"cmp"
	"slices"
)

// A span that goes straight comes back in one of three ways:
//
//   - A slice that the kernel has as a parameter, and may write, belongs to the launch. It is overwritten.
//   - Further into the data, only types tell what may be written. For rows[k][i]++ that is every row, though the others
//     may be another goroutine's, or a file that is mapped for reading. So a slice is overwritten only if it has changed.
//   - Past a slice's length lies what may be another goroutine's in any case. Only the bytes that have changed come back.

// doubt is a part of a span that comes back in the second or the third way.
type doubt struct {
	extent
	span  int
	sent  []byte
	owned []extent // the slices in it, up to their lengths
}

// isSure reports whether an object comes back in the first way. A mirror does not know which kernels will come.
func (p *Packer) isSure(o *object) bool { return o.flags&isParam != 0 && p.learn == nil }

func (p *Packer) sendStraight(index int, mover Mover) (err error) {
	s := &p.spans[index]
	upload := func(start int64, host []byte) {
		if err == nil && len(host) > 0 {
			err = mover.Upload(p.base+uint64(s.place+start), host)
		}
	}
	owned := p.writtenRuns(s, func(o *object) extent {
		if p.isSure(o) {
			return extent{}
		}
		return extent{0, o.owned}
	})
	doubtful := p.writtenRuns(s, func(o *object) extent {
		if p.isSure(o) {
			return extent{o.owned, o.size}
		}
		return extent{0, o.size}
	})

	var done int64
	for _, run := range doubtful {
		d := doubt{extent: run, span: index, sent: s.bytes()[run.start:run.end]}
		if p.learn == nil { // a mirror is compared with the host's memory, rather than take twice as much of that
			d.sent = make([]byte, len(d.sent))
			copyUnwatched(d.sent, s.bytes()[run.start:run.end])
		}
		for ; len(owned) > 0 && owned[0].start < run.end; owned = owned[1:] {
			d.owned = append(d.owned, owned[0])
		}
		p.doubts = append(p.doubts, d)

		upload(done, s.bytes()[done:run.start])
		upload(run.start, d.sent)
		done = run.end
	}
	upload(done, s.bytes()[done:])
	return err
}

// writtenRuns returns the offsets in a span that are in some part of an object which may be written, in order.
// Parts that overlap are joined.
func (p *Packer) writtenRuns(s *span, partOf func(o *object) extent) []extent {
	var parts []extent
	for _, each := range p.order[s.first:s.end] {
		o := &p.objects[each.object]
		if part, shift := partOf(o), p.places[each.object]-s.place; o.flags&isWritten != 0 && part.start < part.end {
			parts = append(parts, extent{part.start + shift, part.end + shift})
		}
	}
	slices.SortFunc(parts, func(a, b extent) int { return cmp.Compare(a.start, b.start) })

	runs := parts[:0]
	for _, part := range parts {
		if last := len(runs) - 1; last >= 0 && part.start < runs[last].end {
			runs[last].end = max(runs[last].end, part.end)
		} else {
			runs = append(runs, part)
		}
	}
	return runs
}

func (r *receiver) receiveStraight(mayHaveChanged func(span int) bool) error {
	var window []byte
	for i := range r.doubts {
		if d := &r.doubts[i]; mayHaveChanged(d.span) {
			window = slices.Grow(window[:0], min(len(d.sent), maxWindow))
			if err := r.receiveDoubt(d, window[:cap(window)]); err != nil {
				return err
			}
		}
	}

	surePart := func(o *object) extent {
		if r.isSure(o) {
			return extent{0, o.owned}
		}
		return extent{}
	}
	for i := range r.spans {
		s := &r.spans[i]
		if !s.goesStraight() || !mayHaveChanged(i) {
			continue
		}
		for _, run := range r.writtenRuns(s, surePart) {
			if err := r.mover.Download(s.bytes()[run.start:run.end], r.base+uint64(s.place+run.start)); err != nil {
				return err
			}
		}
	}
	return nil
}

// maxWindow is the most bytes that are fetched at a time to be compared.
const maxWindow = 4 << 20

func (r *receiver) receiveDoubt(d *doubt, window []byte) error {
	s, owned := &r.spans[d.span], d.owned
	for start := d.start; start < d.end; start += int64(len(window)) {
		end := min(start+int64(len(window)), d.end)
		if err := r.mover.Download(window[:end-start], r.base+uint64(s.place+start)); err != nil {
			return err
		}
		for at := start; at < end; {
			if len(owned) > 0 && owned[0].end <= at {
				owned = owned[1:]
			}
			next, isOwned := end, len(owned) > 0 && owned[0].start <= at
			if isOwned {
				next = min(end, owned[0].end)
			} else if len(owned) > 0 {
				next = min(end, owned[0].start)
			}

			host, sent, left := s.bytes()[at:next], d.sent[at-d.start:next-d.start], window[at-start:next-start]
			if !isOwned {
				storeChanged(host, sent, left)
			} else if !bytes.Equal(sent, left) {
				copy(host, left)
			}
			at = next
		}
	}
	return nil
}
