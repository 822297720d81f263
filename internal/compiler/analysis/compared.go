package analysis

import "github.com/weft-gpu/weft/internal/compiler/ir"

// The device has its own copy of a package variable, and a launch makes another of whatever the host's data points to.
// So where the host has one object, the device may have two, and this would be false even for the right error:
//
//	errs[i] == io.EOF
//
// The front end then has the launch bring the variable too, so that there is one object again. Where it cannot, the
// comparison is refused.

var mixedComparison = &ir.Refusal{
	Reason: "this may compare a pointer from the host's data with one from a package variable, " +
		"of which a GPU has its own copy",
	Advice: "copy the package variable to a local one before the launch, as in eof := io.EOF, and capture that",
}

// compare notes that v, or what it calls, may ask whether a pointer into some objects equals one into others.
func (p *pointsTo) compare(v *ir.Value, these, those *objects) {
	if these.IsEmpty() || those.IsEmpty() {
		return
	}
	if p.f.Kernel == nil {
		for _, o := range these.AppendTo(nil) {
			if p.compared[o] == nil {
				p.compared[o] = new(objects)
			}
			p.add(p.compared[o], those)
		}
	} else if p.hasGlobal(these) && those.Intersects(&p.copied) || p.hasGlobal(those) && these.Intersects(&p.copied) {
		p.mixed[v] = mixedComparison
	}
}

// MixesGlobals reports whether a pointer into a global may be compared with the host's data, or stored there.
// It is false if m has not been analysed.
func (all Pointers) MixesGlobals(m *ir.Module) bool {
	p := all[m.Entry]
	return p != nil && (len(p.mixed) > 0 || p.hasGlobal(&p.published))
}

func (p *pointsTo) hasGlobal(some *objects) bool {
	return some.Has(directObject(p.globals())) || some.Has(deepObject(p.globals()))
}
