package weft

import (
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/host"
)

// Kernel is a function that can be launched. Its methods are safe for concurrent use.
type Kernel host.Kernel

func (k *Kernel) impl() *host.Kernel { return (*host.Kernel)(k) }

// JIT makes a kernel of fn, which must be a func(gpu.Thread, ...) with no results. It may capture variables.
// It is compiled at first use, and any error comes then.
func JIT(fn any, opts ...Option) *Kernel {
	return (*Kernel)(host.NewKernel(define(fn, opts)))
}

// Launch runs the kernel and waits for it: on the device of its buffers, or without any, on the [Default] one.
// The package's documentation says which arguments a parameter takes.
func (k *Kernel) Launch(g Grid, args ...any) error {
	return publicError(k.impl().Launch(g.impl(), args))
}

// Compile compiles the kernel for a device now, so that launches need not. Example arguments pick the variant,
// and a kernel with a func or interface parameter needs them.
func (k *Kernel) Compile(dev *Device, example ...any) error {
	return publicError(k.impl().Compile(dev.impl(), example))
}

// Occupancy returns how many of a grid's blocks one multiprocessor of a device holds at a time. Only the grid's
// Threads and Shared count. Example arguments pick the variant, as for [Kernel.Compile].
func (k *Kernel) Occupancy(dev *Device, g Grid, example ...any) (blocks int, err error) {
	blocks, err = k.impl().Occupancy(dev.impl(), g.impl(), example)
	return blocks, publicError(err)
}

// Variants returns what has been compiled so far. A kernel has a variant for each function or type that is
// passed to it, and on a GPU, for a few kinds of launch.
func (k *Kernel) Variants() []*Code {
	var variants []*Code
	for _, code := range k.impl().Variants() {
		variants = append(variants, (*Code)(code))
	}
	return variants
}

// SetTracing pauses or resumes the tracing that [Trace] has compiled in, for later launches. It starts on.
func (k *Kernel) SetTracing(on bool) { k.impl().SetTracing(on) }

// define gathers all that package host needs to compile and launch fn.
func define(fn any, opts []Option) host.Definition {
	opts = slices.Clone(opts) // they are applied at first use, and the caller may have changed its slice by then
	if t := reflect.TypeOf(fn); t != nil && t.Kind() == reflect.Func && abi.IsOfTiles(abi.TypeOf(t)) {
		opts = append(opts, settings.OfTiles)
	}
	return host.Definition{
		Func:     fn,
		Options:  func() (*settings.Settings, error) { return settings.Resolve(opts) },
		Public:   &publicTypes{},
		Compiler: jit{},
	}
}

// publicTypes implements host.PublicTypes. Its methods have pointer receivers, as an interface reaches those
// without a wrapper, and a launch calls one for each argument.
type publicTypes struct{}

func (*publicTypes) Buffer(arg any) (*host.Buffer, reflect.Type) {
	if b, ok := arg.(AnyBuffer); ok {
		return b.untyped()
	}
	return nil, nil
}

func (*publicTypes) BufferValue(v reflect.Value) (*host.Buffer, reflect.Type) {
	if b, ok := reflect.TypeAssert[AnyBuffer](v); ok {
		return b.untyped()
	}
	return nil, nil
}

func (*publicTypes) ViewValue(v reflect.Value) (host.ViewParts, bool) {
	if view, ok := reflect.TypeAssert[anyView](v); ok {
		return view.parts(), true
	}
	return host.ViewParts{}, false
}

// Grid says how many threads a launch has, and how they are grouped in blocks. Make one with [Over] or [Blocks].
// A mistake in it is reported by the launch.
type Grid host.Grid

func (g *Grid) impl() *host.Grid { return (*host.Grid)(g) }

// The functions below are kept small enough to be inlined, since each call would otherwise copy the grid.

// Over returns a grid of at least that many threads, in one to three dimensions. It is rounded up to whole
// blocks, so a kernel must check its index. An empty extent launches nothing.
func Over(extent ...int) (g Grid) {
	(*host.Grid)(&g).SetExtent(extent, false)
	return g
}

// Blocks returns a grid of that many blocks, in one to three dimensions.
func Blocks(count ...int) (g Grid) {
	(*host.Grid)(&g).SetExtent(count, true)
	return g
}

// Threads sets the size of a block. The default is 256, 32×8 or 32×4×2 for one, two or three dimensions,
// or less if [MaxThreads] says so.
func (g Grid) Threads(count ...int) Grid {
	(*host.Grid)(&g).SetThreads(count)
	return g
}

// Shared gives each block that many bytes of memory for gpu.DynamicShared.
func (g Grid) Shared(bytes int) Grid {
	(*host.Grid)(&g).SetShared(bytes)
	return g
}

// Cooperative makes all blocks run at the same time, as gpu.Thread.SyncGrid needs.
// The launch fails if the device cannot hold them all.
func (g Grid) Cooperative() Grid {
	(*host.Grid)(&g).SetCooperative()
	return g
}
