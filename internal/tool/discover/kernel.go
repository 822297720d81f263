package discover

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// mistake is the error for a call of weft.JIT whose kernel no launch would accept.
type mistake struct{ error }

// verdicts collects what the frames of the calls of weft.JIT and Launch have shown.
//
// One call in the source is seen in several frames. A helper that takes the kernel as a parameter also has a frame
// without arguments, in which nothing can be made out. So a call is in doubt only if no frame explains it.
type verdicts struct {
	explained map[verdictKey]bool
	doubts    []verdict
}

// verdictKey is a call as the user sees it. All calls of package algo share one call of weft.JIT, so they go by the
// place in the user's package.
type verdictKey struct {
	inRoot token.Position
	other  token.Pos // of the call itself, if nothing in the user's package leads to it
	isJIT  bool
	test   token.Pos // of a test of an operand's type, which is judged apart from the call that leads to it
}

type verdict struct {
	Doubt
	key verdictKey
}

// judge notes that one frame of a call is explained, or the reason why it is not.
func (f *finder) judge(call site, reason error) {
	pos, isCalled := f.position(call)
	isJIT := weftCallee(call.Common()) == "JIT"
	ownKey := verdictKey{other: call.Pos(), isJIT: isJIT}
	key := ownKey
	if isCalled {
		key = verdictKey{inRoot: pos, isJIT: isJIT}
	}

	if isTypeTest(call.Common()) {
		key.test = call.Pos()
	}

	if reason == nil {
		f.explained[ownKey] = true
		f.explained[key] = true
		return
	}
	_, isMistake := errors.AsType[mistake](reason)
	f.doubts = append(f.doubts, verdict{Doubt: Doubt{Pos: pos, Reason: reason.Error(), IsMistake: isMistake}, key: key})
}

// noteKernels reads the calls of weft.JIT and Each, and fills in [Findings.Instances] and [Findings.Unknown].
func (f *finder) noteKernels(uses map[value][]use) {
	f.explained = map[verdictKey]bool{}
	for _, call := range f.calls {
		if made := call.Value(); made != nil && weftName(made) == "JIT" {
			f.judge(call, f.noteKernel(call, uses[value{Value: made, in: call.in}]))
		}
		if loopIndices(weftCallee(call.Common())) > 0 {
			f.judge(call, f.noteLoop(call))
		}
	}

	for _, test := range f.typeTests {
		f.judge(test, f.whyUntold(test))
	}

	for _, doubt := range f.doubts {
		isReported := slices.ContainsFunc(f.Unknown, func(other Doubt) bool { return other.Pos == doubt.Pos })
		if !f.explained[doubt.key] && !isReported {
			f.Unknown = append(f.Unknown, doubt.Doubt)
		}
	}
	slices.SortStableFunc(f.Unknown, func(a, b Doubt) int { return comparePositions(a.Pos, b.Pos) })
	slices.SortStableFunc(f.Instances, func(a, b *Instance) int { return comparePositions(a.Pos, b.Pos) })
}

func comparePositions(a, b token.Position) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Offset, b.Offset))
}

// noteKernel adds the instances that a call of weft.JIT has, given its uses.
// Its error says what the source does not show.
func (f *finder) noteKernel(call site, uses []use) error {
	kernel := value{Value: call.Value(), in: call.in}
	funcs := f.kernelFuncs(kernel)
	if len(funcs) == 0 {
		return f.whyNoFunc(arguments(kernel)[0])
	}
	allSettings := make([][]*settings.Settings, len(funcs))
	var examples []use
	for i, fn := range funcs {
		var err error
		if allSettings[i], examples, err = f.options(arguments(kernel)[1], addedOptions(fn)...); err != nil {
			return err
		}
	}

	// The empty use finds a kernel that is launched out of sight. It gives an instance only if that needs no bindings.
	all := slices.Concat(uses, examples, []use{{}})
	pos, _ := f.position(call)
	isBound := make([]bool, len(all))

	var unbound error
	for n, fn := range funcs {
		found := false
		for i, u := range all {
			for _, bindings := range f.bindings(fn.Signature, u.args) {
				found = true
				isBound[i] = true
				for _, chosen := range allSettings[n] {
					f.add(&Instance{
						Func: fn, Pos: pos, Settings: chosen, Bindings: slices.Clone(bindings), Shapes: u.shapes,
					})
				}
			}
		}
		if !found {
			unbound = unboundError(fn)
		}
	}

	// Code for one launch is of no use to another, so each must be explained, unless the user has said what it needs.
	if unbound == nil && examples == nil {
		for i, u := range uses {
			if isBound[i] {
				f.judge(u.call, nil)
			} else {
				f.judge(u.call, unboundError(funcs[0]))
			}
		}
	}
	return unbound
}

// addedOptions returns those that weft.JIT adds for a function.
func addedOptions(fn Func) []settings.Option {
	if gotypes.IsOfTiles(fn.Signature) {
		return []settings.Option{settings.OfTiles}
	}
	return nil
}

func unboundError(fn Func) error {
	return fmt.Errorf("source does not show the func or interface arguments of %s; give them with weft.For", fn.Name())
}

// kernelFuncs returns the functions that a call of weft.JIT may be given.
func (f *finder) kernelFuncs(call value) []Func {
	var funcs []Func
	for _, held := range f.unboxed(arguments(call)[0]) {
		funcs = append(funcs, funcsAmong(f.origins(held))...)
	}
	return funcs
}

// whyNoFunc returns the error for an argument of weft.JIT in which no function has been found.
func (f *finder) whyNoFunc(argument value) error {
	if held := f.unboxed(argument); len(held) == 1 {
		if isNil(held[0]) {
			return mistake{errors.New("nil is not a function")}
		}
		if t := held[0].Type(); !isFunc(t) && !types.IsInterface(t) {
			return mistake{fmt.Errorf("a value of type %v is not a function", t)}
		}
	}
	return errors.New("source does not show which function this is")
}

// add adds an instance to the findings, or merges it into an equal one that is there.
func (f *finder) add(in *Instance) {
	if tuning := in.Settings.Tuning; tuning.Threads > 0 { // its launches compute their blocks from that
		in.Shapes = []Shape{{Block: tuning.Block(), Axes: 1}}
	}
	if gotypes.IsOfTiles(in.Signature) { // whose code suits any grid
		in.Shapes = nil
	}
	in.Inner = f.innerOf(in)
	if i := slices.IndexFunc(f.Instances, in.SameAs); i >= 0 {
		f.Instances[i].Merge(in)
		return
	}
	f.Instances = append(f.Instances, in)
}
