package lower

import (
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

// A kernel may take a lock that it has made. But of the host's it has only a copy, which would keep no goroutine out.

// refuseHostLocks adds a problem if the code takes locks, and can reach one in the host's data.
func (p *planner) refuseHostLocks() {
	if !p.takesLocks {
		return
	}
	var seen typeutil.Map
	var visit func(t types.Type, path string)
	visit = func(t types.Type, path string) {
		if seen.Set(t, true) != nil {
			return
		}
		if name := types.Unalias(t).String(); name == "sync.Mutex" || name == "sync.RWMutex" {
			p.addProblem(p.root, "use sync/atomic, or take the lock on the host, around the launch",
				"%s is a %s of the host's, which a GPU cannot lock", path, name)
			return
		}
		switch u := t.Underlying().(type) {
		case *types.Struct:
			for i := range u.NumFields() {
				if p.touched.Has(t, i) {
					visit(u.Field(i).Type(), path+"."+u.Field(i).Name())
				}
			}
		case *types.Pointer:
			visit(u.Elem(), path)
		case interface{ Elem() types.Type }:
			visit(u.Elem(), path+"[]")
		}
	}

	for _, link := range p.links {
		visit(link.typ, link.path)
		if link.dynamic != nil {
			visit(link.dynamic, link.path)
		}
	}
	for _, c := range p.hostClosures {
		for i, v := range c.Variables {
			visit(c.variableType(i), joinPath(c.path, v.Name))
		}
	}
	for _, t := range p.hostTypes {
		visit(t, "a "+typeName(t))
	}
}
