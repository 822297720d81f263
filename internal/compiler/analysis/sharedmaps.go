package analysis

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// SharedMapWrites returns a problem if a kernel may change a map of the host. Threads would race for its table, and
// nothing copies that back.
//
// The plan says which maps may be changed, going by types, and the pointers say what the kernel may write, going by
// values. Each takes some of the kernel's own maps for the host's, so it is refused only if both agree.
func SharedMapWrites(m *ir.Module, pointers Pointers) []ir.Problem {
	kernel, p := m.Entry.Kernel, pointers[m.Entry]
	if kernel == nil || kernel.Reach == nil {
		return nil
	}
	for i := range kernel.Params {
		entry := kernel.Entry(i)
		if entry == nil {
			continue
		}
		var tables objects
		tables.Insert(deepObject(i))
		if entry.Kind == reach.Map || entry.Kind == reach.Interface {
			tables.Insert(directObject(i))
		}
		if !p.written.Intersects(&tables) {
			continue
		}
		search := mapSearch{Plan: kernel.Reach, seen: map[int]bool{}}
		path, isFound := search.below(&entry.Link, entry.Path)
		if !isFound {
			continue
		}
		if problems := p.blameMapWrite(m, &tables, path); problems != nil {
			return problems
		}
	}
	return nil
}

// blameMapWrite puts the refusal at the first instruction that may change one of some tables.
func (p *pointsTo) blameMapWrite(m *ir.Module, tables *objects, path string) []ir.Problem {
	refusal := &ir.Refusal{
		Reason: "this may change " + path + ", which is a map of the host, and all threads share it",
		Advice: "change a copy from maps.Clone, or store results in a slice and fill the map after the launch",
	}
	changesMap := func(v *ir.Value) bool { return v.Loc.ChangesMap() }
	hasChange := func(f *ir.Func) bool { return f.Contains(changesMap) }
	leadsThere := func(a *ir.Value) bool { return p.reach(p.of(a), nil).Intersects(tables) }
	for v := range p.f.Values {
		isStore := v.Op == ir.OpStore && changesMap(v) && p.of(v.Args[0]).Intersects(tables)
		isCall := v.Op == ir.OpCall && slices.ContainsFunc(v.Args, leadsThere) &&
			(changesMap(v) || slices.ContainsFunc(ir.Reachable(v.Callee()), hasChange))
		if isStore || isCall {
			return m.Problems(func(other *ir.Value) *ir.Refusal {
				if other == v {
					return refusal
				}
				return nil
			})
		}
	}
	return nil // what is written there is not written by an operation on a map
}

// mapSearch looks for a map that a plan has as written.
type mapSearch struct {
	*reach.Plan
	seen map[int]bool // shapes
}

// below returns the path to such a map that a link is or leads to.
func (s mapSearch) below(link *reach.Link, path string) (string, bool) {
	switch link.Kind {
	case reach.Map:
		if link.Written {
			return path, true
		}
		return s.within(link.Elem, path)
	case reach.Pointer:
		return s.within(link.Elem, path)
	case reach.Slice, reach.Array:
		return s.within(link.Elem, path+"[]")
	case reach.Interface:
		for _, held := range s.Types {
			if !held.FromHost {
				continue
			}
			if found, ok := s.within(held.Shape, path+".("+s.Shapes[held.Shape].Name+")"); ok {
				return found, true
			}
		}
	case reach.Func:
		for _, closure := range s.Funcs {
			if found, ok := s.within(closure.Record, path); ok {
				return found, true
			}
		}
	}
	return "", false
}

func (s mapSearch) within(shape int, path string) (string, bool) {
	if s.seen[shape] {
		return "", false
	}
	s.seen[shape] = true
	for _, link := range s.Shapes[shape].Links {
		if found, ok := s.below(&link, path+link.Path); ok {
			return found, true
		}
	}
	return "", false
}
