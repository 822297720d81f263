package generate

import (
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// Compile makes machine code for each architecture, and PTX for the oldest, which serves all newer GPUs.
// A kernel with the option weft.Arch is compiled for that architecture alone.
func (p *Plan) Compile(archs []string) error {
	if err := p.addReadingInPlace(); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, k := range p.kernels {
		group.Go(func() error { return p.compileKernel(k, archs) })
	}
	return group.Wait()
}

// addReadingInPlace adds a twin for each kernel in whose stead the host loads something. A launch needs that if the
// kernel may write those bytes. [Plan.Check] does not see the twins, since which kernels have one is up to the passes.
func (p *Plan) addReadingInPlace() error {
	isAssumed := func(step reach.Step) bool { return step.Assumed }
	for _, k := range p.kernels {
		if plan := k.front.Reach; plan == nil || !slices.ContainsFunc(plan.Steps, isAssumed) {
			continue
		}
		twin, err := p.analyse(k.instance.With(func(s *settings.Settings) { s.ReadsInPlace = true }))
		if err != nil {
			return cannotCompile(k.instance, err)
		}
		p.kernels = append(p.kernels, twin)
	}
	return nil
}

// compileKernel gives a kernel its variants.
func (p *Plan) compileKernel(k *kernel, archs []string) error {
	if own := k.instance.Settings.Arch; own != "" {
		archs = []string{own}
	}
	requests, err := p.guardedRequests(k, archs[0])
	if err != nil {
		return cannotCompile(k.instance, err)
	}
	for _, launch := range p.launches(k) {
		requests = append(requests, request{launch: launch})
	}
	for _, r := range requests {
		variants, err := p.variants(k.front, r, archs)
		if err != nil {
			return cannotCompile(k.instance, err)
		}
		k.stored.Variants = append(k.stored.Variants, variants...)
	}
	return nil
}

// request is what one variant is compiled for, on each architecture.
type request struct {
	launch abi.Launch
	sample *guard.Sizes // nil for code that serves all sizes
}

// guardedRequests returns those for code that relies on a launch's sizes, where a trial on one architecture shows that
// it gains by that. The crowded launch of each shape comes before the other.
func (p *Plan) guardedRequests(k *kernel, arch string) ([]request, error) {
	if k.instance.Settings.Tuning != (abi.Tuning{}) { // the host tests no sizes for Weft's own library
		return nil, nil
	}
	var requests []request
	for _, launch := range p.launches(k) {
		for _, launch.Crowded = range []bool{true, false} {
			if launch.Block == [3]int{} || launch.Crowded && !k.front.Independent {
				continue
			}
			r := request{launch: launch, sample: k.front.MadeUpSample(launch)}
			unit, err := k.front.Standalone(launch, r.sample, arch)
			if err != nil {
				return nil, err
			}
			terms := unit.Terms()
			if terms.Bundle.Threads > 1 || !launch.Crowded && !terms.Guard.IsEmpty() {
				requests = append(requests, r)
			}
		}
	}
	return requests, nil
}

// launches returns the kinds of launch to compile a kernel for: the usual launch with each shape that the source
// shows, the usual launch with any shape, and last one that assumes nothing, so that every launch finds code.
// The most specialised come first, as [shipped.Kernel.Choose] expects.
func (p *Plan) launches(k *kernel) []abi.Launch {
	in := k.instance
	var general abi.Launch
	switch {
	case !in.Settings.Optimize: // only the optimiser makes use of what is assumed
		return []abi.Launch{general}
	case in.Settings.ReadsInPlace: // which is rare
		return []abi.Launch{general}
	case k.front.Tiles != nil:
		return append(tileLaunches(k, p.transposes), general)
	case in.IsLoop(): // whose block is always the same
		return []abi.Launch{discover.ShapeOf(k.front.Loop).UsualLaunch(), general}
	}

	var shaped []abi.Launch
	limit := in.Settings.MaxThreads
	for _, shape := range in.Shapes {
		launch := shape.UsualLaunch()
		threads := shape.Block[0] * shape.Block[1] * shape.Block[2]
		allowed := limit == 0 || threads <= limit
		if allowed && !slices.Contains(shaped, launch) {
			shaped = append(shaped, launch)
		}
	}
	return append(shaped, abi.Usual, general)
}

// variants compiles a kernel for one kind of launch.
func (p *Plan) variants(front *compiler.Front, r request, archs []string) ([]shipped.Variant, error) {
	if r.launch.EvenBlocks != [2]bool{} {
		return p.pairedVariants(front, r, archs)
	}
	var variants []shipped.Variant
	units := map[string]*compiler.Unit{}
	for _, arch := range archs {
		unit, err := front.Standalone(r.launch, r.sample, arch)
		if err != nil {
			return nil, err
		}
		variant, err := p.link(unit, r, arch)
		if err != nil {
			return nil, err
		}
		units[arch] = unit
		variants = append(variants, variant)
	}

	for _, variant := range worthPTX(front, variants) {
		unit := units[variant.Arch]
		if front.Tiles != nil {
			var err error
			if unit, variant, err = p.forLaterGPUs(front, r, unit, variant); err != nil {
				return nil, err
			}
		}
		ptx, err := unit.WholePTX()
		if err != nil {
			return nil, err
		}
		if ptx != "" { // there is none if something is linked that cannot become PTX
			variants = append(variants, asPTX(variant, ptx))
		}
	}
	return variants, nil
}

// link makes the machine code of a unit.
func (p *Plan) link(unit *compiler.Unit, r request, arch string) (shipped.Variant, error) {
	p.makePortable(&unit.Table)
	binary, err := unit.Link(nil)
	if err != nil {
		return shipped.Variant{}, err
	}
	return shipped.Variant{Assumes: r.launch, Arch: arch, Binary: *binary}, nil
}

// worthPTX returns the variants that are stored as PTX too. That of the oldest GPU serves all others. But its tiles may
// lack tensor cores, so a function of tiles also gets the oldest that has those.
func worthPTX(front *compiler.Front, variants []shipped.Variant) []shipped.Variant {
	sorted := slices.SortedStableFunc(slices.Values(variants), compareArchs)
	hasTensorCores := func(v shipped.Variant) bool { return compareArchs(v, shipped.Variant{Arch: "sm_80"}) >= 0 }
	if i := slices.IndexFunc(sorted, hasTensorCores); i > 0 && front.Tiles != nil {
		return []shipped.Variant{sorted[0], sorted[i]}
	}
	return sorted[:1]
}

// makePortable rewrites the paths in a table. They are stored, and appear in the stack of a panic.
func (p *Plan) makePortable(table *record.Table) {
	for _, site := range table.Sites {
		for i := range site.Frames {
			site.Frames[i].File = p.portable(site.Frames[i].File)
		}
	}
}

// compareArchs orders variants from the oldest GPU to the newest.
func compareArchs(a, b shipped.Variant) int {
	first, _ := shipped.Capability(a.Arch)
	second, _ := shipped.Capability(b.Arch)
	return cmp.Compare(first, second)
}

// asPTX returns a copy of a variant with PTX in place of its machine code.
func asPTX(v shipped.Variant, ptx string) shipped.Variant {
	v.IsPTX = true
	v.Image = append([]byte(ptx), 0) // the driver reads PTX as a C string

	// The stack was measured in the machine code. The driver will make other code, for another GPU and with other
	// frames, so leave it room.
	v.Stack *= 2
	return v
}
