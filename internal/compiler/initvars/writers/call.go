package writers

import (
	"errors"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/source"
)

// activation is a function as it runs on behalf of a declaration. A helper that both init and main call has two, so
// that what it returns to init is not taken to reach main.
type activation struct {
	fn   *ssa.Function
	root *ssa.Function
}

// callSite is a call that may get a reference as its result.
type callSite struct {
	call ssa.CallInstruction
	late bool // as for a reference
}

// onlyReads matches functions that leave their arguments alone, though their code does not show it.
var onlyReads = regexp.MustCompile(`^(` +
	`fmt\.(\w?[Pp]rint|Errorf)|` +
	`log\.|\(\*log\.|` +
	`\(\*testing\.|` +
	`reflect\.DeepEqual$|` +
	`\(\*regexp\.Regexp\)\.(All|Find|Match|Replace|Split)|` +
	`github.com/weft-gpu/weft\.Upload$|` +
	`\(\*github.com/weft-gpu/weft\.Buffer\[T\]\)\.CopyFrom$` +
	`)`)

// beyondReach lists the packages in which following a reference would lead only to more that cannot be followed.
var beyondReach = []string{"reflect", "fmt", "runtime", "github.com/weft-gpu/weft"}

// call works out what a call, a go statement or a defer statement does with r.
func (a *analysis) call(r reference, user ssa.CallInstruction) {
	call := user.Common()
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		a.builtinCall(r, user, builtin.Name())
		return
	}
	callee := call.StaticCallee()
	if callee == nil {
		a.dynamicCall(r, user)
		return
	}
	if onlyReads.MatchString(declared(callee).String()) {
		return
	}

	if a.syncCall(r, user, callee) {
		return
	}
	if declared(callee).String() == "maps.Clone" {
		a.cloneOf(r, user)
		return
	}

	err := a.prog.ShallowBody(callee)
	switch {
	case isBeyondReach(callee):
		a.opaqueCall(r, user, callee)
	case errors.Is(err, source.ErrNotLoaded):
		a.err = errors.Join(a.err, err)
	case err != nil:
		a.opaqueCall(r, user, callee)
	default:
		a.enter(r, user, callee)
	}
}

func isBeyondReach(fn *ssa.Function) bool {
	object := objectOf(fn)
	return object != nil && object.Pkg() != nil && slices.Contains(beyondReach, object.Pkg().Path())
}

// dynamicCall is call for an interface's method or a func value, whose code is not known.
func (a *analysis) dynamicCall(r reference, user ssa.CallInstruction) {
	call := user.Common()
	// What a variable of the standard library holds has that library's methods, which are trusted as its functions are.
	isUntrustedMethod := call.IsInvoke() && !a.prog.IsStandard(a.variable.Pkg.Pkg)
	if isUntrustedMethod || slices.Contains(call.Args, r.Value) {
		a.escape(r, user)
	}
	if result := user.Value(); a.isGuard && result != nil {
		a.follow(r, result)
	}
}

// syncCall is call for the methods of package sync whose code would mislead. It reports whether callee is one.
func (a *analysis) syncCall(r reference, user ssa.CallInstruction, callee *ssa.Function) bool {
	if lazy := lazyArgument(user); lazy != nil && !r.behind && !r.held {
		a.noteLazy(lazy, &Write{Pos: user.Pos(), Certain: true})
		return true
	}
	// The stand-in drops what it is given, but the host's pool hands it out again.
	isPooled := callee.String() == "(*sync.Pool).Put" && user.Common().Args[1] == r.Value
	if isPooled {
		a.escape(r, user)
	}
	return isPooled
}

// opaqueCall is call for a function whose body is not followed. An atomic operation is taken to write.
func (a *analysis) opaqueCall(r reference, user ssa.CallInstruction, callee *ssa.Function) {
	if callee.Pkg != nil && callee.Pkg.Pkg.Path() == "sync/atomic" {
		a.write(r, user)
	} else {
		a.escape(r, user)
	}
}

// enter follows r into the parameters of callee, and has what callee returns come back to this call.
func (a *analysis) enter(r reference, user ssa.CallInstruction, callee *ssa.Function) {
	if _, isGo := user.(*ssa.Go); isGo {
		r.late = true
	}

	run := activation{fn: callee, root: r.root}
	site := callSite{call: user, late: r.late}
	a.callers[run] = append(a.callers[run], site)
	for _, result := range a.returned[run] {
		a.followResult(site, result)
	}

	for i, arg := range user.Common().Args {
		if arg == r.Value {
			a.follow(r, callee.Params[i])
		}
	}
}

// builtinCall is call for a built-in function.
func (a *analysis) builtinCall(r reference, user ssa.CallInstruction, name string) {
	isFirst := user.Common().Args[0] == r.Value
	copies := name == "copy" || name == "append"
	if copies && !isFirst {
		a.copyFrom(r, user)
		return
	}

	if isFirst && (copies || name == "clear" || name == "delete") {
		a.write(r, user)
	}
	if result := user.Value(); result != nil { // a go or defer statement has none
		a.follow(r, result)
	}
}

// copyFrom handles copy(dst, r) and append(dst, r...). They only read r, but its elements may be references too.
func (a *analysis) copyFrom(r reference, user ssa.CallInstruction) {
	dst := user.Common().Args[0]
	if !hasReferences(elemOf(dst.Type())) {
		return
	}

	elements := r.contents()
	if !hasNoRoom(dst) {
		a.store(elements, user, dst)
	}
	if result := user.Value(); result != nil {
		holder := elements
		holder.held = true
		a.follow(holder, result)
	}
}

// cloneOf handles maps.Clone(r). The result is new, and holds the references that r does.
func (a *analysis) cloneOf(r reference, user ssa.CallInstruction) {
	m, isKnown := r.Type().Underlying().(*types.Map)
	if isKnown && !hasReferences(m.Key()) && !hasReferences(m.Elem()) {
		return
	}
	if result := user.Value(); result != nil {
		holder := r.contents()
		holder.held = true
		a.follow(holder, result)
	}
}

// elemOf returns the type of a slice's elements. Any other type, such as a type parameter, stands for its own.
func elemOf(t types.Type) types.Type {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		return slice.Elem()
	}
	return t
}

// followResult follows a reference that a call gets as its result.
func (a *analysis) followResult(site callSite, result reference) {
	if v := site.call.Value(); v != nil {
		result.late = site.late
		a.follow(result, v)
	}
}

// returns follows r out of the function that returns it.
func (a *analysis) returns(r reference, user *ssa.Return) {
	fn := user.Parent()
	run := activation{fn: fn, root: r.root}
	a.returned[run] = append(a.returned[run], r)
	for _, site := range a.callers[run] {
		a.followResult(site, r)
	}

	isRoot := fn == r.root
	isDeclared := fn.Parent() == nil && fn.Syntax() != nil // and so neither a literal nor a wrapper
	switch {
	case isRoot && fn.Signature.Recv() == nil && !isLazyLiteral(fn):
		a.returnToAllCallers(r, fn)
	case !isRoot && isDeclared:
		// It has the reference only from the callers above.
	default:
		// The callers of a method, a literal or a wrapper cannot be found by a name.
		a.escape(r, user)
	}
}

// returnToAllCallers handles a function that names the variable and returns a reference to it. Any call of that
// function, anywhere in the program, is then as good as a mention of the variable.
func (a *analysis) returnToAllCallers(r reference, fn *ssa.Function) {
	for _, m := range a.mentionsOf(fn.Object()) {
		result := reference{Value: m.operand, behind: r.behind, held: r.held, root: m.root, start: m.user.Pos()}

		call, isCall := m.user.(ssa.CallInstruction)
		if isCall && call.Common().Value == m.operand {
			a.followResult(callSite{call: call, late: !runsInPlace(m.user.Parent())}, result)
			continue
		}

		// The function is used as a value, which may be called from anywhere and at any time.
		result.late = true
		a.escape(result, m.user)
	}
}
