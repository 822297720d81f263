package lower

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/compiler/uses"
)

// Some of the host's values would mean something else in a copy on a device.

// refuseHostOnly adds a problem for each such value that the code can reach.
func (p *planner) refuseHostOnly(found *uses.Uses) {
	var seen typeutil.Map
	var visit func(t types.Type, path string)
	visitIn := func(t types.Type, in abi.Holder, path string) {
		if isPointer(t) && found.IsLeft(t, in) {
			p.addProblem(p.root, "hold a slice there, which tells how far the memory goes",
				"%s points to one %s, and code of package unsafe may go past that", path, typeName(elemOf(t)))
		}
		visit(t, path)
	}
	visit = func(t types.Type, path string) {
		if seen.Set(t, true) != nil {
			return
		}
		if p.refusesHostOnly(t, path) {
			return
		}
		if named, ok := types.Unalias(t).(*types.Named); ok && strings.HasPrefix(named.String(), "sync/atomic.Pointer[") {
			visitIn(types.NewPointer(named.TypeArgs().At(0)), abi.Holder{}, path)
			return
		}
		switch u := t.Underlying().(type) {
		case *types.Struct:
			for i := range u.NumFields() {
				if p.touched.Has(t, i) {
					visitIn(u.Field(i).Type(), abi.Holder{Struct: gotypes.TypeOf(t), Field: i}, path+"."+u.Field(i).Name())
				}
			}
		case *types.Pointer:
			visitIn(u.Elem(), abi.Holder{}, path)
		case *types.Map:
			visitIn(u.Key(), abi.Holder{}, path+"[]")
			visitIn(u.Elem(), abi.Holder{}, path+"[]")
		case interface{ Elem() types.Type }:
			visitIn(u.Elem(), abi.Holder{}, path+"[]")
		}
	}

	for _, link := range p.links {
		if link.isArgument {
			visitIn(link.typ, link.in, link.path)
		} else { // the address of a variable
			visit(link.typ, link.path)
		}
		if link.dynamic != nil {
			visitIn(link.dynamic, abi.Holder{}, link.path)
		}
	}
	for _, c := range p.hostClosures {
		for i, v := range c.Variables {
			visitIn(c.variableType(i), abi.Holder{}, joinPath(c.path, v.Name))
		}
	}
	for _, t := range p.hostTypes {
		visitIn(t, abi.Holder{}, "a "+typeName(t))
	}
}

// refusesHostOnly adds a problem if t is such a type, and reports whether it is.
func (p *planner) refusesHostOnly(t types.Type, path string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	switch name := named.Obj().Pkg().Path() + "." + named.Obj().Name(); name {
	case "sync.Once":
		p.meetsOnce = p.takesLocks
	case "sync.Mutex", "sync.RWMutex": // a kernel may take a lock that it has made, but a copy keeps no goroutine out
		if p.takesLocks {
			p.addProblem(p.root, "use sync/atomic, or take the lock on the host, around the launch",
				"%s is a %s of the host's, which a GPU cannot lock", path, name)
		}
		return true
	}
	return false
}
