package discover

// A launch compiles for the dynamic types and the funcs that it finds in the data. Generated code must have them
// beforehand. So it gets all that the program makes, and that fit an interface or a func which the code touches:
//
//	weft.Each(n, func(i int) { areas[i] = shapes[i].Area() })    each type with Area that is put in an interface
//
// Their methods may touch more, so the compiler and this search take turns until neither adds anything.

import (
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler"
)

// Data is what an instance is compiled to find in the interfaces and funcs that it is not bound to.
type Data struct {
	Types []types.Type
	Funcs []Found
}

// Found is an [abi.Found] as source shows it.
type Found struct {
	Func
	Static types.Type // of the variable or field that holds it
}

// candidate is a type or a func that the data may hold.
type candidate struct {
	made
	static types.Type // of what may hold it
}

// candidateID tells candidates apart. One func is listed once for each type of variable, and a type only once.
type candidateID struct{ made, static string }

func (c candidate) id() candidateID {
	if c.typ != nil {
		return candidateID{made: c.text}
	}
	return candidateID{made: c.text, static: gotypes.TypeText(c.static)}
}

// AnalyseForAnyData is [Findings.Analyse] for all that the data may hold, to which it sets in.Data.
// It leaves out what a GPU refuses: one type whose method opens a file must not spoil a loop that never meets it.
func (f *Findings) AnalyseForAnyData(in *Instance) (*compiler.Front, error) {
	in.Data = Data{}
	front, err := f.Analyse(in)
	tried := map[candidateID]bool{}
	for err == nil && front.Reach != nil {
		var fresh []candidate
		for _, static := range in.touchedBy(front.Reach) {
			for _, c := range f.candidatesFor(static) {
				if !tried[c.id()] {
					tried[c.id()] = true
					fresh = append(fresh, c)
				}
			}
		}
		if fresh == nil {
			break
		}
		front = f.admit(in, front, fresh)
	}
	return front, err
}

// admit adds to an instance's data those of the candidates that the compiler accepts, and returns its new front.
// Mostly that is all of them, so it tries them together, and halves a list that fails.
func (f *Findings) admit(in *Instance, front *compiler.Front, candidates []candidate) *compiler.Front {
	trial := *in
	trial.Data = Data{Types: slices.Clip(in.Data.Types), Funcs: slices.Clip(in.Data.Funcs)}
	for _, c := range candidates {
		if c.typ != nil {
			trial.Data.Types = append(trial.Data.Types, c.typ)
		} else {
			trial.Data.Funcs = append(trial.Data.Funcs, Found{Func: c.fn, Static: c.static})
		}
	}
	if grown, err := f.Analyse(&trial); err == nil {
		in.Data = trial.Data
		return grown
	}

	if half := len(candidates) / 2; half > 0 {
		front = f.admit(in, front, candidates[:half])
		front = f.admit(in, front, candidates[half:])
	}
	return front
}

// candidatesFor returns what an interface or a func of that type may hold, and a launch could recognise.
func (f *Findings) candidatesFor(static types.Type) []candidate {
	var found []candidate
	for _, m := range slices.Concat(f.madeByProgram(), f.madeByLibraries(static)) {
		if m.fits(static) && m.isRecognisable() {
			found = append(found, candidate{made: m, static: static})
		}
	}
	return found
}

// touchedBy returns the types of the interfaces and funcs that a plan for the instance follows.
func (in *Instance) touchedBy(plan *reach.Plan) []types.Type {
	isTouched := map[string]bool{}
	note := func(link reach.Link) {
		if link.Kind == reach.Interface || link.Kind == reach.Func {
			isTouched[link.Static] = true
		}
	}
	for _, entry := range plan.Entries {
		note(entry.Link)
	}
	for _, shape := range plan.Shapes {
		for _, link := range shape.Links {
			note(link)
		}
	}
	if len(isTouched) == 0 {
		return nil
	}

	// The plan has only their texts.
	roots := slices.Concat(in.boundTypes(), in.Data.Types, in.CapturedTypes())
	for _, param := range in.Params {
		roots = append(roots, param.Type())
	}
	return slices.DeleteFunc(dynamicBelow(roots), func(t types.Type) bool { return !isTouched[gotypes.TypeText(t)] })
}

// dynamicBelow returns the interface and func types that values of some types lead to.
func dynamicBelow(roots []types.Type) []types.Type {
	var found []types.Type
	seen := map[types.Type]bool{}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		t = types.Unalias(t)
		if seen[t] {
			return
		}
		seen[t] = true

		switch u := t.Underlying().(type) {
		case *types.Interface, *types.Signature:
			found = append(found, t)
		case *types.Pointer, *types.Slice, *types.Array, *types.Struct, *types.Map:
			for _, part := range gotypes.Parts(u) {
				visit(part)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return found
}
