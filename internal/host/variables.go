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
	found := variables{addresses: sync.OnceValues(func() ([]unsafe.Pointer, error) { return in.locate(plan.Variables) })}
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

const captureAdvice = "capture a pointer to it, or pass that as an argument"

func (in *instance) locate(wanted []reach.Variable) ([]unsafe.Pointer, error) {
	symbols, err := programSymbols(in.kernel.compiler, in.subject.Func)
	if err != nil {
		return nil, fmt.Errorf("cannot find package variable %s in the running program: %w\n"+
			"\tuse go build, without -s among the -ldflags; or %s", wanted[0].Symbol, err, captureAdvice)
	}

	var addresses []unsafe.Pointer
	for _, v := range wanted {
		symbol, isThere := symbols[v.Symbol]
		switch {
		case v.Size == 0:
			addresses = append(addresses, pack.Nowhere())
		case !isThere:
			return nil, fmt.Errorf("the linker has left package variable %s out of the program, "+
				"as no code for the host uses it\n\t%s", v.Symbol, captureAdvice)
		case symbol.Size != v.Size:
			return nil, fmt.Errorf("package variable %s has %d bytes in the program, and %d in the kernel\n\t%s",
				v.Symbol, symbol.Size, v.Size, captureAdvice)
		default:
			addresses = append(addresses, symbol.Address())
		}
	}
	return addresses, nil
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
