package shipped

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// OtherTunings returns the options with which a kernel of Weft's own library is stored, if they are all another
// release's. [Find] takes each of them, and a launch of what it finds must go by that [abi.Tuning].
func OtherTunings(subject *abi.Subject, chosen *settings.Settings) []abi.Options {
	var all []abi.Options
	for _, e := range registered() {
		bundle, err := e.bundle()
		if err != nil {
			continue // Find reports it
		}
		for _, k := range bundle.Kernels {
			if !canStandFor(k.Options, chosen.Options) {
				continue
			}
			asStored := *chosen
			asStored.Options = k.Options
			if e.matchesKey(&k.Key, subject, &asStored) && !slices.Contains(all, k.Options) {
				all = append(all, k.Options)
			}
		}
	}
	if slices.Contains(all, chosen.Options) {
		return nil
	}
	return all
}

// canStandFor reports whether code with the stored options serves where this release would choose the others.
// A release knows how to launch the revisions up to its own.
func canStandFor(stored, chosen abi.Options) bool {
	return stored.Untuned() == chosen.Untuned() && stored.ReadsInPlace == chosen.ReadsInPlace &&
		stored.Tuning.Revision <= chosen.Tuning.Revision
}

// Serves reports whether a kernel that is stored under k is found where this release would store one under wanted.
func (k *Key) Serves(wanted Key) bool {
	if !canStandFor(k.Options, wanted.Options) {
		return false
	}
	return slices.Equal(k.Links, wanted.Links) &&
		k.Func.Serves(&wanted.Func) &&
		slices.EqualFunc(k.Bindings, wanted.Bindings, Binding.serves) &&
		slices.EqualFunc(k.Inner, wanted.Inner, Inner.serves)
}

func (b Binding) serves(wanted Binding) bool {
	return b.Type == wanted.Type && b.Func.Serves(wanted.Func)
}

func (i Inner) serves(wanted Inner) bool {
	return i.Root == wanted.Root && slices.Equal(i.Path, wanted.Path) && i.Binding.serves(wanted.Binding)
}

// Serves reports whether f is found wherever wanted would be. Both may be nil.
func (f *Func) Serves(wanted *Func) bool {
	if f == nil || wanted == nil {
		return f == wanted
	}
	isElsewhere := func(place Place) bool { return !slices.Contains(f.Places, place) }

	// A file that has no instances has only such literals as their types tell apart.
	isOfInstance := f.Instance.Types == nil || slices.Equal(f.Instance.Types, wanted.Instance.Types)
	return f.Name == wanted.Name && f.Line == wanted.Line && f.Type == wanted.Type && f.TypeArgs == wanted.TypeArgs &&
		f.Method == wanted.Method && isOfInstance && !slices.ContainsFunc(wanted.Places, isElsewhere)
}

// Predates reports whether the library has gained a kernel since the bundle was made, which is then not stale for
// lacking it. Such a kernel has a later revision than all before it, and the library can do without it.
func (b *Bundle) Predates(wanted *Key) bool {
	revision := wanted.Options.Tuning.Revision
	knowsOfIt := func(k *Kernel) bool { return k.Options.Tuning.Revision >= revision || k.Serves(*wanted) }
	return revision > 0 && !slices.ContainsFunc(b.Kernels, knowsOfIt)
}

// firstTuning returns the tuning of a kernel of the first release, which did not store it. It is zero for any kernel
// but those of package algo. These numbers describe files that users keep, and so must never change.
func firstTuning(fn *Func) abi.Tuning {
	if fn.Line != 0 { // so its name is not one that settings.Named has given
		return abi.Tuning{}
	}
	switch fn.Name {
	case "algo.map1", "algo.map2", "algo.map3":
		return abi.Tuning{Threads: 256, Tile: 1024}
	case "algo.rows1", "algo.rows2", "algo.planes1", "algo.planes2":
		return abi.Tuning{Threads: 128, Tile: 128}
	case "algo.reduce", "algo.mapReduce", "algo.sum", "algo.min", "algo.max",
		"algo.argMin", "algo.argMax", "algo.foundMin", "algo.foundMax", "algo.scan", "algo.sumScan":
		return abi.Tuning{Threads: 256, Tile: 8192}
	case "algo.count", "algo.filter":
		return abi.Tuning{Threads: 256, Tile: 4096}
	case "algo.evenBins", "algo.bins", "algo.countDigits":
		return abi.Tuning{Threads: 256, Tile: 16384}
	case "algo.digitStarts":
		return abi.Tuning{Threads: 256}
	case "algo.sortPass":
		return abi.Tuning{Threads: 256, Tile: 6144, Staged: 8}
	case "algo.transpose":
		return abi.Tuning{Threads: 32, Rows: 8, Tile: 32, Staged: 32}
	}
	return abi.Tuning{}
}
