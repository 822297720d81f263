package host

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/store/cache"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// autotuneSetting reads WEFT_AUTOTUNE. With a file, each choice is timed afresh and written there for weft gen.
func autotuneSetting() (file string, off bool, err error) {
	switch setting := os.Getenv("WEFT_AUTOTUNE"); {
	case setting == "" || strings.HasSuffix(setting, ".json"):
		return setting, false, nil
	case setting == "off":
		return "", true, nil
	default:
		return "", false, fmt.Errorf("WEFT_AUTOTUNE is %q, and must be off or the path of a .json file", setting)
	}
}

// describe returns the outcome of a contest in the form that is kept.
func (c *contest) describe(winner *entrant) *Choice {
	choice := shipped.Choice{
		Kernel:       c.instances[0].info.Name,
		Device:       c.device.properties.Name,
		Size:         c.size,
		Funcs:        c.funcs(),
		Winner:       winner.listed,
		Threads:      winner.block,
		MaxRegisters: winner.maxRegisters,
		Extent:       c.grid.sizes.extent,
		Grids:        c.gridsAt(c.grid.sizes.extent),
		Block:        winner.prepared.launch.Block,
		Axes:         winner.gridFor(c.grid).sizes.dimensions,
	}
	for _, e := range c.entrants {
		trial := shipped.Trial{Name: e.name, Chosen: e == winner}
		if e.rejected != nil {
			trial.Rejected = e.whyRejected()
		} else {
			trial.Time = e.median()
		}
		choice.Trials = append(choice.Trials, trial)
	}
	return &Choice{Choice: choice, Source: "timed"}
}

// whyRejected returns the text that a launch of the entrant would give its error, without the part that all have.
func (e *entrant) whyRejected() string {
	text := failureText(e.Kernel.failure(e.rejected, "launching"), "launching")
	return strings.TrimPrefix(strings.TrimPrefix(text, "weft: "), "launching "+e.Kernel.name+": ")
}

// funcs names what the launch's func and interface arguments hold. Two instances that are made from the same lines,
// as for two literals in one function, have the same fingerprint.
func (c *contest) funcs() string {
	var names []string
	for _, b := range c.entrants[0].prepared.args.bindings {
		switch {
		case b.Func.IsValid():
			names = append(names, abi.ShortName(executable.FuncOf(b.Func).Name))
		case b.Type != nil:
			names = append(names, b.Type.String())
		default:
			names = append(names, "nil")
		}
	}
	return strings.Join(names, ", ")
}

// gridsAt returns a text for each listed candidate, with its grid for an extent and its tolerance.
// Generated code holds these texts, so they must not change.
func (c *contest) gridsAt(extent [3]int) []string {
	given := c.grid
	given.sizes.extent = extent

	var texts []string
	for _, candidate := range c.tuner.listed {
		sizes := candidate.gridFor(given).sizes
		call := "Over"
		if sizes.inBlocks {
			call = "Blocks"
		}
		text := appendGridMethods(fmt.Append(nil, call, sizes.extent[:min(sizes.dimensions, 3)]), &sizes)
		if candidate.Tolerance > 0 {
			text = fmt.Append(text, " within ", candidate.Tolerance)
		}
		texts = append(texts, string(text))
	}
	return texts
}

// suits reports whether a kept choice is for this class, and for candidates with today's grids.
func (c *contest) suits(kept *shipped.Choice) bool {
	return kept.Device == c.device.properties.Name && kept.Size == c.size && kept.Funcs == c.funcs() &&
		slices.Equal(kept.Grids, c.gridsAt(kept.Extent))
}

// winnerOf returns the candidate that a choice names.
func (c *contest) winnerOf(choice *shipped.Choice) *Candidate {
	return c.derive(choice.Winner, choice.Threads, choice.MaxRegisters)
}

// generatedChoice returns the choice that weft gen has stored with the default, or else the default. A shipped
// program times nothing, so it behaves the same in every run.
func (c *contest) generatedChoice(stored *shipped.Kernel) *Choice {
	for _, kept := range stored.Choices {
		if !c.suits(&kept) {
			continue
		}
		// The default is not stale, or it would not have been found. The winner may be another function.
		winner := c.instanceOf(c.tuner.listed[kept.Winner].Kernel)
		if winner != nil && winner.shipped != nil && kept.Fingerprints[kept.Winner].Covers(winner.shipped.Fingerprint) {
			return &Choice{Choice: kept, Source: "generated"}
		}
	}
	return c.uncontested("the generated code has no choice for this GPU and size")
}

// cacheKey returns where the disk cache keeps the choice. The store is nil if it does not keep the candidates' code.
func (c *contest) cacheKey() (store *cache.Store, key string) {
	parts := []string{"choice", c.device.properties.Name, c.size}
	for _, in := range c.instances {
		switch {
		case in == nil:
			parts = append(parts, "refused")
		case in.cached == nil || in.cached.store == nil:
			return nil, ""
		default:
			parts = append(parts, in.cached.key)
		}
	}
	return c.instances[0].cached.store, fmt.Sprintf("%q", parts)
}

// maxCachedLists is how many choices are kept under one key. They are for calls of Autotune that list the same
// kernels with other grids, which would otherwise push each other out.
const maxCachedLists = 8

// cachedChoices returns those under the contest's key, the latest first.
func (c *contest) cachedChoices() (kept []shipped.Choice) {
	if store, key := c.cacheKey(); store == nil || !store.Get(key, &kept) {
		return nil
	}
	return kept
}

// cachedChoice returns the choice of an earlier run, or nil.
func (c *contest) cachedChoice() *Choice {
	for _, kept := range c.cachedChoices() {
		if c.suits(&kept) {
			return &Choice{Choice: kept, Source: "cache"}
		}
	}
	return nil
}

// writingChoices keeps two kernels from updating the file of choices at once.
var writingChoices sync.Mutex

// keep puts a choice in the disk cache, and in a file unless that is "".
func (c *contest) keep(choice *shipped.Choice, file string) error {
	wasShort := func(e *entrant) bool { return errors.Is(e.rejected, device.ErrOutOfMemory) } // a later run may not be
	if store, key := c.cacheKey(); store != nil && !slices.ContainsFunc(c.entrants, wasShort) {
		all := append([]shipped.Choice{*choice}, c.cachedChoices()...)
		store.Put(key, all[:min(len(all), maxCachedLists)])
	}
	if file == "" {
		return nil
	}
	if err := c.record(*choice, file); err != nil {
		return fmt.Errorf("WEFT_AUTOTUNE: %w", err)
	}
	return nil
}

// record adds a choice to the file for weft gen. Only the front end can give the fingerprints.
func (c *contest) record(choice shipped.Choice, file string) error {
	choice.Fingerprints = make([]abi.Fingerprint, len(c.instances))
	for i, in := range c.instances {
		if in == nil {
			continue
		}
		front, err := in.front()
		if err != nil {
			return err
		}
		choice.Fingerprints[i] = front.Fingerprint()
	}

	writingChoices.Lock()
	defer writingChoices.Unlock()
	return shipped.AddChoice(file, &choice)
}
