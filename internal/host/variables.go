package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/host/pack"
	"github.com/weft-gpu/weft/internal/store/cache"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// This file finds the addresses of the package variables that a plan names.

// variables holds them for one instance.
type variables struct {
	addresses func() ([]unsafe.Pointer, error) // one for each of the plan's; nil if that has none

	// holdCode says that they may lead to funcs, interfaces or buffers, which source does not show.
	holdCode bool
}

func (in *instance) newVariables(plan *reach.Plan) variables {
	if len(plan.Variables) == 0 {
		return variables{}
	}
	found := variables{addresses: sync.OnceValues(func() ([]unsafe.Pointer, error) { return in.locateAll(plan.Variables) })}
	for _, step := range plan.Steps {
		isIt := func(e reach.Entry) bool { return e.Offset == step.To }
		if step.Op == reach.Locate {
			entry := &plan.Entries[slices.IndexFunc(plan.Entries, isIt)]
			found.holdCode = found.holdCode || leadsToCode(plan, entry.Link, map[int]bool{})
		}
	}
	return found
}

// leadsToCode reports whether a link may be, or lead to, a func, an interface or a buffer.
func leadsToCode(plan *reach.Plan, link reach.Link, seen map[int]bool) bool {
	switch link.Kind {
	case reach.Func, reach.Interface, reach.Buffer:
		return true
	case reach.Opaque:
		return false
	}
	if seen[link.Elem] {
		return false
	}
	seen[link.Elem] = true
	return slices.ContainsFunc(plan.Shapes[link.Elem].Links, func(l reach.Link) bool { return leadsToCode(plan, l, seen) })
}

// addressesFor returns the addresses for a launch on d, which is nil if the code will not be run.
//
// Only a GPU must have them. Otherwise they serve to check the data, and as finding them may take seconds, that is done
// only where source does not tell enough. The result is then nil.
func (v *variables) addressesFor(d *Device, isQueued bool) ([]unsafe.Pointer, error) {
	switch {
	case v.addresses == nil:
		return nil, nil
	case d != nil && !d.properties.Simulated:
		return v.addresses()
	case v.holdCode || isQueued:
		addresses, _ := v.addresses()
		return addresses, nil
	}
	return nil, nil
}

func (in *instance) locateAll(wanted []reach.Variable) ([]unsafe.Pointer, error) {
	var addresses []unsafe.Pointer
	for _, v := range wanted {
		address, err := in.locate(v)
		if err != nil {
			return nil, fmt.Errorf("cannot find package variable %s in the running program: %w\n"+
				"\tor capture a pointer to the variable, or pass that as an argument", v.Symbol, err)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

func (in *instance) locate(v reach.Variable) (unsafe.Pointer, error) {
	if v.Size == 0 {
		return pack.Nowhere(), nil
	}
	symbol, isKnown := shipped.Variable(v.Symbol)
	if !isKnown {
		all, err := programSymbols(in.kernel.compiler, in.subject.Func)
		if err != nil {
			return nil, fmt.Errorf("%w\n\tkeep the symbols: end the -ldflags of the go command with -s=false", err)
		}
		if v.IsBlank && all.HasDropped(v.Symbol) {
			return standInFor(v), nil
		}
		symbol, isKnown = all.Find(v.Symbol)
	}

	switch {
	case !isKnown:
		return nil, errors.New("the linker has left it out\n\tuse it in code for the host too")
	case symbol.Size != v.Size:
		return nil, fmt.Errorf("it has %d bytes there, and %d in the kernel\n\tbuild the program from the kernel's source",
			symbol.Size, v.Size)
	}
	return symbol.Address(), nil
}

// standIns has memory for the variables that the program lacks, by their [reach.Variable].
var standIns sync.Map

// standInFor serves a variable whose only uses the Go compiler has found to be dead, which a kernel may still have.
func standInFor(v reach.Variable) unsafe.Pointer {
	words := make([]uint64, (v.Size+reach.WordSize-1)/reach.WordSize)
	memory, _ := standIns.LoadOrStore(v, unsafe.Pointer(&words[0]))
	return memory.(unsafe.Pointer)
}

// symbols holds those of the running program, once they have been found. A failure is not kept.
var symbols struct {
	sync.Mutex
	found executable.Symbols
}

// programSymbols returns the symbols of the running program, of which fn is a part.
func programSymbols(c Compiler, fn executable.Func) (executable.Symbols, error) {
	symbols.Lock()
	defer symbols.Unlock()
	if symbols.found != nil {
		return symbols.found, nil
	}

	found, err := executable.OwnSymbols()
	if errors.Is(err, executable.ErrStripped) {
		if found, err = twinSymbols(c, fn); err != nil {
			err = fmt.Errorf("%w, and cannot be linked again with them: %w", executable.ErrStripped, err)
		}
	}
	symbols.found = found
	return found, err
}

// twinSymbols links the program again, unless an earlier run of the same executable has.
func twinSymbols(c Compiler, fn executable.Func) (executable.Symbols, error) {
	var found executable.Symbols
	store, key := cache.Default(), "symbols of "+executable.Identity()
	mayKeep := store != nil && executable.Identity() != ""
	if mayKeep && store.Get(key, &found) {
		return found, nil
	}

	dir, err := os.MkdirTemp("", "weft")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	twin := filepath.Join(dir, "twin")
	if err := c.LinkAgain(fn, twin); err != nil {
		return nil, err
	}
	if found, err = executable.TwinSymbols(twin); err == nil && mayKeep {
		store.Put(key, found)
	}
	return found, err
}
