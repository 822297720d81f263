package host

import (
	"cmp"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/device"
)

// variant is an instance, loaded on a device for one kind of launch.
//
// The more that it may assume, such as the shape of a block or that no slices overlap, the faster its code is.
// But each variant costs a compilation, so their number is limited.
type variant struct {
	device  *Device
	assumes abi.Launch
	origin  origin
	loaded  device.Kernel // nil on the simulator, which needs no code

	isFirst bool      // of its kind
	slot    int       // among those of its kind
	sizes   *sizeTest // which launches of that kind it serves
	bundle  abi.Bundle
	split   int // the parts that each block is launched in, if the bundle allows that
}

// origin says why a variant is made.
type origin int

const (
	// forLaunch is for a launch that is at hand. Another kind of launch gets a variant of its own, even if it could
	// use this one.
	forLaunch origin = iota

	// aheadOfLaunch is for Compile, whose purpose is that launches need not compile. So such a variant serves every
	// launch that it can.
	aheadOfLaunch
)

const (
	// maxKinds is how many kinds of launch get code of their own, on each device. Further kinds share a variant that
	// fits them, or else the general one, which assumes nothing.
	maxKinds = 8
	// maxTileKinds is that for a function of tiles, where the order and the alignment of each matrix count too.
	maxTileKinds = 32

	// maxGuarded is how many variants of one kind rely on the sizes of a launch. Each takes one of that many slots.
	// Launches that none of them lets pass share the variant that serves all sizes.
	maxGuarded = 3
	unguarded  = maxGuarded // the slot of that one
)

// variant returns the loaded code that serves all launches about which known is true. It compiles that if it must.
func (in *instance) variant(d *Device, known *abi.Launch, why origin) (device.Kernel, error) {
	v, _, err := in.findOrCompile(d, *known, nil, why)
	if err != nil {
		return nil, err
	}
	return v.loaded, nil
}

// variantFor returns the variant for one launch, and what its guard says of that. It compiles it if it must.
// If sizes is nil, the variant must serve all.
func (in *instance) variantFor(d *Device, known *abi.Launch, sizes *guard.Sizes) (*variant, *answer, error) {
	// Unless another of its kind comes before it, the last one made is what the search below would find.
	if v := in.recent.Load(); v != nil && v.isFirst && v.device == d && v.assumes == *known {
		if a := v.sizes.ask(sizes); a.passes {
			return v, a, nil
		}
	}
	return in.findOrCompile(d, *known, sizes, forLaunch)
}

func (in *instance) findOrCompile(
	d *Device, known abi.Launch, sizes *guard.Sizes, why origin,
) (*variant, *answer, error) {
	if !in.options.Optimize { // only the optimiser makes use of assumptions
		known, sizes = abi.Launch{}, nil
	}
	if v, _ := in.find(d, known, sizes); v != nil {
		return v, v.sizes.ask(sizes), nil
	}

	in.compiling.Lock()
	defer in.compiling.Unlock()
	v, assumes := in.find(d, known, sizes) // another goroutine may have made it while this one waited for the lock
	if v != nil {
		return v, v.sizes.ask(sizes), nil
	}
	if assumes != known {
		sizes = nil // the general variant is the last resort, and must serve all
	}

	v = &variant{device: d, assumes: assumes, origin: why}
	code, err := in.load(v, sizes)
	if err == nil && v.bundle.MaySplit {
		v.split, err = v.bestSplit(in.info)
	}
	if err != nil {
		return nil, nil, err
	}
	in.add(v, code)
	return v, v.sizes.ask(sizes), nil
}

// find returns the variant for a launch. If one has to be compiled, it returns nil and what that should assume.
func (in *instance) find(d *Device, known abi.Launch, sizes *guard.Sizes) (*variant, abi.Launch) {
	var fitting *variant // one that can serve the launch, though it was not made for it
	kinds, hasItsKind := 0, false
	for _, v := range in.allVariants() {
		if v.device != d {
			continue
		}
		if d.properties.Simulated || v.assumes == known && v.sizes.ask(sizes).passes { // there, one serves for all
			return v, known
		}
		if v.isFirst {
			kinds++
		}
		hasItsKind = hasItsKind || v.assumes == known
		if v.canServe(&known, sizes) && (fitting == nil || v.origin == aheadOfLaunch) {
			fitting = v
		}
	}

	compiledAhead := fitting != nil && fitting.origin == aheadOfLaunch
	isFull := kinds >= maxKinds && !in.kernel.ofTiles || kinds >= maxTileKinds
	if compiledAhead || isFull && !hasItsKind {
		return fitting, abi.Launch{}
	}
	return nil, known
}

// canServe reports whether the variant's code is right for a launch. Code that assumes nothing about a block may
// still take too many registers for a large one.
func (v *variant) canServe(known *abi.Launch, sizes *guard.Sizes) bool {
	threads := known.Block[0] * known.Block[1] * known.Block[2]
	return v.assumes.Allows(*known) && v.loaded.MaxThreads() >= threads && v.sizes.ask(sizes).passes
}

// allVariants returns the variants on all devices. The caller must not change the slice.
func (in *instance) allVariants() []*variant {
	if all := in.variants.Load(); all != nil {
		return *all
	}
	return nil
}

// load hands the device the code for a new variant: what weft gen has made, or else the compiler's.
func (in *instance) load(v *variant, sizes *guard.Sizes) (code *Code, err error) {
	d := v.device
	arch := cmp.Or(in.options.Arch, d.properties.Arch)
	v.slot, v.sizes = unguarded, newSizeTest(new(guard.Guard))
	if in.shipped != nil {
		return in.loadGenerated(v, sizes, arch)
	}

	code = newCode(in, v.assumes, arch)
	switch {
	case sizes == nil:
	case d.properties.Simulated: // which asks for no code; this is what its listings show
		code = newGuardedCode(in, v.assumes, arch, 0, sampleOf(sizes))
	default:
		if code, err = in.chooseSlot(v, arch, sizes); err != nil {
			return nil, err
		}
	}
	v.loaded, err = d.load(in.info, code)
	return code, err
}

// chooseSlot returns the code of the first slot that lets a launch pass, and notes its terms in v. An earlier run may
// have filled a slot in the disk cache. One that is empty is compiled with this launch as the sample, and so passes.
func (in *instance) chooseSlot(v *variant, arch string, sizes *guard.Sizes) (*Code, error) {
	for slot := range maxGuarded {
		isLoaded := func(other *variant) bool { return other.isOfKind(v) && other.slot == slot }
		if slices.ContainsFunc(in.allVariants(), isLoaded) {
			continue
		}
		code := newGuardedCode(in, v.assumes, arch, slot, sampleOf(sizes))
		terms, err := code.terms()
		if err != nil {
			return nil, err
		}
		if test := newSizeTest(&terms.Guard); test.ask(sizes).passes {
			v.slot, v.sizes, v.bundle = slot, test, terms.Bundle
			return code, nil
		}
	}
	return newCode(in, v.assumes, arch), nil
}

func (v *variant) isOfKind(other *variant) bool {
	return v.device == other.device && v.assumes == other.assumes
}

// add makes a new variant known. The caller holds in.compiling.
func (in *instance) add(v *variant, code *Code) {
	v.isFirst = !slices.ContainsFunc(in.allVariants(), v.isOfKind)
	all := append(slices.Clone(in.allVariants()), v)
	in.variants.Store(&all)
	in.recent.Store(v)

	k := in.kernel
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.compiled = append(k.compiled, code)
}
