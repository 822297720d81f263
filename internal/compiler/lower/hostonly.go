package lower

import (
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

// Some of the host's values would mean something else in a copy on a device.

// refuseHostOnly adds a problem for each such value that the code can reach.
func (p *planner) refuseHostOnly() {
	var seen typeutil.Map
	var visit func(t types.Type, path string)
	visit = func(t types.Type, path string) {
		if seen.Set(t, true) != nil {
			return
		}
		if p.refusesHostOnly(t, path) {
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

// refusesHostOnly adds a problem if t is such a type, and reports whether it is.
func (p *planner) refusesHostOnly(t types.Type, path string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	switch name := named.Obj().Pkg().Path() + "." + named.Obj().Name(); name {
	case "sync.Mutex", "sync.RWMutex": // a kernel may take a lock that it has made, but a copy keeps no goroutine out
		if p.takesLocks {
			p.addProblem(p.root, "use sync/atomic, or take the lock on the host, around the launch",
				"%s is a %s of the host's, which a GPU cannot lock", path, name)
		}
		return true
	}
	return false
}
