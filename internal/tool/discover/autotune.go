package discover

import (
	"fmt"
	"go/types"
	"slices"
)

// autotuned returns the origins of the kernels that a call of weft.Autotune may launch: its default, and those of its
// candidates. Each of them gets the arguments of the launch.
func (f *finder) autotuned(call value) []value {
	return union(f.origins(arguments(call)[0]), f.candidates(call))
}

// candidates returns the origins of the field Kernel, in all candidates of a call of weft.Autotune.
func (f *finder) candidates(call value) []value {
	const kernelField = 0
	list := arguments(call)[1]
	field := fieldOf(list.Type().Underlying().(*types.Slice).Elem(), kernelField)

	var kernels []value
	for _, elements := range f.places(list).all() {
		kernels = union(kernels, elements.at(everyElement).at(field).contents().all())
	}
	return slices.DeleteFunc(kernels, func(origin value) bool { return origin.Value == nil }) // which is not known
}

// defaults returns the origins of a kernel, with each call of weft.Autotune replaced by those of its default.
func (f *finder) defaults(kernel value) []value {
	var all []value
	for _, origin := range f.origins(kernel) {
		if weftName(origin.Value) == "Autotune" {
			all = union(all, f.origins(arguments(origin)[0]))
		} else {
			all = union(all, []value{origin})
		}
	}
	return all
}

// noteCandidates adds a mistake for each candidate whose function has other parameters than its default's.
func (f *finder) noteCandidates() {
	for _, call := range f.calls {
		if made := call.Value(); made == nil || weftName(made) != "Autotune" {
			continue
		}
		tuned := value{Value: call.Value(), in: call.in}
		defaults := f.funcsOfKernels(f.origins(arguments(tuned)[0]))
		if len(defaults) != 1 { // else a candidate may be blamed for one that it never meets
			continue
		}

		pos, _ := f.position(call)
		for _, fn := range f.funcsOfKernels(f.candidates(tuned)) {
			doubt := Doubt{Pos: pos, IsMistake: true}
			doubt.Reason = fmt.Sprintf("the candidate %s has other parameters than %s", fn.Name(), defaults[0].Name())
			if !types.Identical(fn.Signature, defaults[0].Signature) && !slices.Contains(f.Unknown, doubt) {
				f.Unknown = append(f.Unknown, doubt)
			}
		}
	}
}

// funcsOfKernels returns the functions of the calls of weft.JIT among some origins.
func (f *finder) funcsOfKernels(origins []value) []Func {
	var funcs []Func
	for _, origin := range origins {
		if weftName(origin.Value) == "JIT" {
			funcs = append(funcs, f.kernelFuncs(origin)...)
		}
	}
	return funcs
}
