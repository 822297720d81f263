package weft

import (
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/host"
)

// Each calls body for every i from 0 up to n, on a GPU if there is one, and waits for that.
//
// The iterations run at once and in no order, as goroutines would. The body may capture anything: what it reaches is
// copied to the device, and what it changes there is copied back. It is compiled at its first call, and again only if
// the data holds funcs or dynamic types that are new to it. A panic is a [*PanicError] with the iteration's index.
//
// The device is that of the buffers which the body uses, or without any, the [Default] one. If that is the simulator,
// the loop runs as ordinary Go on all cores.
func Each(n int, body func(i int), opts ...Option) error {
	return publicError(host.Each(loopOf([3]int{n, 1, 1}, body, opts)))
}

// Each2 is [Each] for every row r and column c. Neighbouring columns run side by side, so they should be neighbours
// in memory.
func Each2(rows, cols int, body func(r, c int), opts ...Option) error {
	return publicError(host.Each(loopOf([3]int{cols, rows, 1}, body, opts)))
}

// Each3 is [Each2] for every plane p too. It takes up to 131,070 planes of 262,140 rows.
func Each3(planes, rows, cols int, body func(p, r, c int), opts ...Option) error {
	return publicError(host.Each(loopOf([3]int{cols, rows, planes}, body, opts)))
}

// Each is the function [Each] on d.
func (d *Device) Each(n int, body func(i int), opts ...Option) error {
	return publicError(d.impl().Each(loopOf([3]int{n, 1, 1}, body, opts)))
}

// Each2 is the function [Each2] on d.
func (d *Device) Each2(rows, cols int, body func(r, c int), opts ...Option) error {
	return publicError(d.impl().Each(loopOf([3]int{cols, rows, 1}, body, opts)))
}

// Each3 is the function [Each3] on d.
func (d *Device) Each3(planes, rows, cols int, body func(p, r, c int), opts ...Option) error {
	return publicError(d.impl().Each(loopOf([3]int{cols, rows, planes}, body, opts)))
}

// Each queues a loop. The host's memory that the body reads, such as its captured variables, is copied before the call
// returns. It may write only buffers, pinned or managed memory, and mirrors.
func (s *Stream) Each(n int, body func(i int), opts ...Option) error {
	return publicError(s.impl().Each(loopOf([3]int{n, 1, 1}, body, opts)))
}

// Each2 is [Stream.Each] for rows and columns.
func (s *Stream) Each2(rows, cols int, body func(r, c int), opts ...Option) error {
	return publicError(s.impl().Each(loopOf([3]int{cols, rows, 1}, body, opts)))
}

// Each3 is [Stream.Each] for planes, rows and columns.
func (s *Stream) Each3(planes, rows, cols int, body func(p, r, c int), opts ...Option) error {
	return publicError(s.impl().Each(loopOf([3]int{cols, rows, planes}, body, opts)))
}

func loopOf(extent [3]int, body any, opts []Option) *host.Loop {
	return &host.Loop{
		Body: body, Extent: extent,
		Options:    func() (*settings.Settings, error) { return settings.Resolve(opts) },
		HasOptions: len(opts) > 0,
		Public:     &publicTypes{},
		Compiler:   jit{},
	}
}
