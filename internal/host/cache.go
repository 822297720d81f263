package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
	"github.com/weft-gpu/weft/internal/store/cache"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// cacheEntry is where an instance is kept on disk: its Info, and a binary for each variant.
// A nil entry keeps nothing, and its methods always ask the compiler.
//
// It is looked for in two ways:
//
//  1. By the executable's build ID, which needs no source. The files that can change while that ID stays are checked
//     by their hashes: those that are linked to the kernel, and [abi.Basis.Sources].
//  2. After a rebuild, by the [abi.Basis] that the compiler recalls: the source that the kernel depends on.
//     That may have moved within its files, so the lines in what is found are moved too.
//
// If both miss, the compiler gets the store as a memo, and so skips NVIDIA's tools for code that they have seen.
type cacheEntry struct {
	store *cache.Store // nil if binaries must not be kept

	// key is set by info, and stands for all that decides the instance's code. It stays the same after an edit to host
	// code, unless the compiler can give no basis. Whatever else belongs to the instance may be kept under it.
	key string

	compiler Compiler
	funcs    []executable.Func // the kernel, and those among its arguments
	choices  string            // all that decides the code, apart from those and the source
	hasLines bool              // the machine code itself names lines
	places   abi.Places        // of the source in this build; set by info
}

// newCacheEntry returns nil if the cache is off or must not be used, or if the executable or the toolkit cannot be
// identified.
func newCacheEntry(k *Kernel, subject *abi.Subject, options *settings.Settings) *cacheEntry {
	if passesAreSwitched() {
		return nil
	}
	kit, err := toolkit.Find()
	store := cache.Default()
	if err != nil || store == nil || executable.Identity() == "" {
		return nil
	}

	parts := []any{kit.Identity(), options.Options, options.LinkNames()}
	for _, input := range options.Links {
		path, _ := filepath.Abs(input.Name) // a relative path means another file in another working directory
		parts = append(parts, path)
	}
	parts = append(parts, subject.Choices()...)
	return &cacheEntry{
		store:    store,
		compiler: k.compiler,
		funcs:    subject.AllFuncs(),
		choices:  fmt.Sprintf("%#v", parts),
		hasLines: options.Debug || options.LineInfo,
	}
}

// passesAreSwitched reports whether WEFT_PASSES asks the compiler to dump, time or leave out some of its passes.
// Code from the cache would then show nothing, and code that lacks a pass must not be served to a later run.
// "verify" alone only checks the IR, and changes no code.
func passesAreSwitched() bool {
	switches := os.Getenv("WEFT_PASSES")
	return switches != "" && switches != "verify"
}

// buildKey identifies the instance in every run of one executable. Two instances of a generic function can share
// their code, so the type counts too.
func (c *cacheEntry) buildKey() string {
	key := executable.Identity() + c.choices
	for _, f := range c.funcs {
		key += fmt.Sprintln(f.Key(), f.Name)
		if f.Type != nil {
			key += shipped.TypeText(f.Type)
		}
	}
	return key
}

// analysis is what the front end has found out about an instance, and from which source.
type analysis struct {
	Info  *abi.Info
	Basis abi.Basis
}

// get reads an analysis from the store, unless a file that is linked to the kernel has changed since.
func (a *analysis) get(store *cache.Store, key string) bool {
	return store.Get(key, a) && !slices.ContainsFunc(a.Info.Files, mayHaveChanged)
}

// info returns the instance's Info from disk, or else from front. It must be called once, before binary.
func (c *cacheEntry) info(front func() (abi.Front, error)) (*abi.Info, error) {
	if c == nil {
		analysed, err := front()
		if err != nil {
			return nil, err
		}
		return analysed.Describe(), nil
	}

	var kept analysis
	buildKey := c.buildKey()
	found := kept.get(c.store, buildKey)
	if !found || slices.ContainsFunc(kept.Basis.Sources, hasBeenEdited) {
		fresh, err := c.analyse(front)
		// If the edited source is not this program's, what was kept is still right for it.
		isOtherSource := errors.Is(err, abi.ErrEdited) || errors.Is(err, abi.ErrNoSource)
		switch {
		case err == nil:
			kept = fresh
			c.store.Put(buildKey, kept)
		case !found || !isOtherSource:
			return nil, err
		}
	}

	// A binary depends on the linked files, so their hashes join its key.
	// If even fresh hashes do not vouch for them, no key is safe.
	c.key = cmp.Or(kept.Basis.Key, fmt.Sprint(buildKey, kept.Basis.Sources)) + fmt.Sprint(kept.Info.Files)
	c.places = kept.Basis.Places
	if slices.ContainsFunc(kept.Info.Files, mayHaveChanged) {
		c.store = nil
	}
	return kept.Info, nil
}

// analyse returns what another build has found out from the same source, or else runs the front end.
func (c *cacheEntry) analyse(front func() (abi.Front, error)) (analysis, error) {
	if basis, ok := c.compiler.Recall(c.store, c.choices, c.funcs); ok {
		var earlier analysis
		if earlier.get(c.store, basis.Key) && moveLiterals(earlier.Info, earlier.Basis.Places, basis.Places) {
			return analysis{Info: earlier.Info, Basis: basis}, nil
		}
	}

	analysed, err := front()
	if err != nil {
		return analysis{}, err
	}
	fresh := analysis{Info: analysed.Describe(), Basis: analysed.Remember(c.store, c.choices, c.funcs)}
	if fresh.Basis.Key != "" {
		c.store.Put(fresh.Basis.Key, fresh)
	}
	return fresh, nil
}

// moveLiterals gives an Info of another build the lines of this one, and reports whether it could.
func moveLiterals(info *abi.Info, from, to abi.Places) (ok bool) {
	for i := range info.Funcs {
		pos := &info.Funcs[i].Pos
		if pos.Line, ok = from.Move(pos.Filename, pos.Line, to); !ok {
			return false
		}
	}
	return true
}

// moveSites is moveLiterals for the stacks of panics.
func moveSites(table *record.Table, from, to abi.Places) (ok bool) {
	for _, site := range table.Sites {
		for i, frame := range site.Frames {
			if site.Frames[i].Line, ok = from.Move(frame.File, frame.Line, to); !ok {
				return false
			}
		}
	}
	return true
}

// hasBeenEdited reports whether a Go file differs from its hash. One that is gone does not: a hit needs no source.
func hasBeenEdited(f abi.File) bool {
	text, err := os.ReadFile(f.Path)
	return err == nil && abi.HashFile(text, nil) != f.Hash
}

// mayHaveChanged reports whether a linked file differs from its hash, or has no path by which to tell.
func mayHaveChanged(f abi.File) bool {
	return f.Path == "" || abi.HashFile(os.ReadFile(f.Path)) != f.Hash
}

// placedBinary is machine code, and where its source was in the build that has made it.
type placedBinary struct {
	Binary *abi.Binary
	Places abi.Places
}

// binaryKey tells the binaries of one instance apart.
type binaryKey struct {
	assumes abi.Launch
	arch    string
	slot    int
}

func (c *cacheEntry) keepsBinaries() bool { return c != nil && c.store != nil }

func (c *cacheEntry) keyOf(which binaryKey) string {
	key := fmt.Sprint(c.key, which)
	if c.hasLines {
		key += fmt.Sprint(c.places)
	}
	return key
}

// binary returns a variant's machine code from disk, or nil.
func (c *cacheEntry) binary(which binaryKey) *abi.Binary {
	var kept placedBinary
	if !c.keepsBinaries() || !c.store.Get(c.keyOf(which), &kept) {
		return nil
	}
	if slices.Equal(kept.Places, c.places) || moveSites(&kept.Binary.Table, kept.Places, c.places) {
		return kept.Binary
	}
	return nil
}

// keep makes a variant's machine code with compile, and writes it to disk.
func (c *cacheEntry) keep(which binaryKey, compile func(abi.Memo) (*abi.Binary, error)) (*abi.Binary, error) {
	if !c.keepsBinaries() {
		return compile(nil)
	}
	binary, err := compile(c.store)
	if err == nil {
		c.store.Put(c.keyOf(which), placedBinary{Binary: binary, Places: c.places})
	}
	return binary, err
}
