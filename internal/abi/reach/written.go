package reach

import "slices"

// MayOverwriteLinks reports whether the types allow the kernel to write any of the host's data that holds links.
// If not, it leaves no pointer there, whatever its own data holds.
func (p *Plan) MayOverwriteLinks() bool {
	seen := map[int]bool{}
	var leadsToSome func(link Link) bool
	hasSome := func(shape int) bool {
		isNew := !seen[shape]
		seen[shape] = true
		return isNew && slices.ContainsFunc(p.Shapes[shape].Links, leadsToSome)
	}
	leadsToSome = func(link Link) bool {
		switch link.Kind {
		case String, Interface, Func, Buffer, Opaque: // what interfaces and funcs hold is listed by itself
			return false
		}
		return link.Written && len(p.Shapes[link.Elem].Links) > 0 || hasSome(link.Elem)
	}

	isEntry := func(e Entry) bool { return leadsToSome(e.Link) || e.Target != nil && leadsToSome(*e.Target) }
	return slices.ContainsFunc(p.Entries, isEntry) ||
		slices.ContainsFunc(p.Funcs, func(c Closure) bool { return hasSome(c.Record) }) ||
		slices.ContainsFunc(p.Types, func(t Dynamic) bool { return t.FromHost && hasSome(t.Shape) })
}
