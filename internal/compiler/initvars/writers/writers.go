package writers

import (
	"cmp"
	"errors"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/source"
)

// Findings is what may write a variable.
type Findings struct {
	AtInit []*ssa.Function // init functions and initial values of its own package
	Later  *Write          // any other code that may write the variable itself
	Behind *Write          // any other code that may write what it points to

	Lazy      []*ssa.Function // those of its own package that run under a sync.Once, and do not count as other code
	LazyWrite *Write          // by one of those
}

// Write is a place that writes, or that lets a reference go where it cannot be followed.
type Write struct {
	Pos     token.Pos
	Certain bool // it is of the first kind
}

// Find analyses the whole program for g. Its error is [source.ErrNotLoaded] until all the code is there.
func Find(prog *source.Program, g *ssa.Global) (Findings, error) {
	a := newAnalysis(prog, g)
	a.followMentions()
	return a.Findings, a.err
}

func newAnalysis(prog *source.Program, g *ssa.Global) *analysis {
	return &analysis{
		prog:     prog,
		variable: g,
		seen:     map[reference]bool{},
		callers:  map[activation][]callSite{},
		returned: map[activation][]reference{},
	}
}

// followMentions follows the variable's address from each place that names it.
func (a *analysis) followMentions() {
	for _, m := range a.mentionsOf(a.variable.Object()) {
		address := reference{Value: m.operand, late: !runsInPlace(m.user.Parent()), root: m.root, start: m.user.Pos()}
		a.use(address, m.user)
	}
}

// analysis is the state of one call of Find.
type analysis struct {
	Findings
	prog     *source.Program
	variable *ssa.Global
	isGuard  bool               // it holds the func of a sync.OnceValue, and so also what that returns
	seen     map[reference]bool // those that have been followed

	// Each reference that a function returns goes to each call that has passed it one. Either may be found first.
	callers  map[activation][]callSite
	returned map[activation][]reference

	err error // about all the code that could not be read; the search goes on, to ask for more in one round
}

// mention is an instruction that has a variable or a function of a package as an operand.
type mention struct {
	user    ssa.Instruction
	operand ssa.Value
	root    *ssa.Function // the declaration that user is in, directly or inside a function literal
}

// mentionsOf returns the mentions of a member of a package in the whole program.
func (a *analysis) mentionsOf(member types.Object) []mention {
	roots, err := a.prog.Users(member)
	a.err = errors.Join(a.err, err)

	var found []mention
	for _, root := range roots {
		for _, fn := range withLiterals(root) {
			for _, block := range fn.Blocks {
				for _, instr := range block.Instrs {
					if isDebugRef(instr) {
						continue
					}
					for _, operand := range instr.Operands(nil) {
						if objectOf(*operand) == member {
							found = append(found, mention{user: instr, operand: *operand, root: rootOf(fn)})
						}
					}
				}
			}
		}
	}
	return found
}

// withLiterals returns fn and the function literals in it at any depth, the outer ones first.
func withLiterals(fn *ssa.Function) []*ssa.Function {
	all := []*ssa.Function{fn}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].AnonFuncs...)
	}
	return all
}

// isDebugRef reports whether instr only ties a value to the source, and does nothing with it.
func isDebugRef(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.DebugRef)
	return ok
}

// objectOf returns the package variable or the function that v is, or nil.
func objectOf(v ssa.Value) types.Object {
	switch v := v.(type) {
	case *ssa.Global:
		return v.Object()
	case *ssa.Function:
		return declared(v).Object()
	}
	return nil
}

// declared returns the generic function of which fn is an instance, or else fn itself.
func declared(fn *ssa.Function) *ssa.Function {
	return cmp.Or(fn.Origin(), fn)
}

// write notes that user writes the memory that r points to.
func (a *analysis) write(r reference, user ssa.Instruction) {
	if r.held {
		return // that memory is local, and only holds a pointer to the variable's
	}
	a.record(r, user, true)
}

// escape notes that user lets r go where it cannot be followed, so that anything may write through it.
func (a *analysis) escape(r reference, user ssa.Instruction) {
	// The standard library is trusted not to write in such ways. Otherwise few of its variables could be used.
	if r.root.Pkg != nil && a.prog.IsStandard(r.root.Pkg.Pkg) {
		return
	}
	// These hand out their tables, and say that they must not be modified.
	if home := a.variable.Pkg.Pkg.Path(); r.behind && (home == "hash/crc32" || home == "hash/crc64") {
		return
	}
	a.record(r, user, false)
}

// record enters a write through r in the findings.
func (a *analysis) record(r reference, user ssa.Instruction, certain bool) {
	starters, onlyAtInit := a.starters(r.root, map[*ssa.Function]bool{})
	isLazy := func(fn *ssa.Function) bool {
		_, isInit := a.prog.InitOrder(fn)
		return !isInit
	}
	if onlyAtInit && !r.late && (certain || !slices.ContainsFunc(starters, isLazy)) {
		for _, fn := range starters {
			if isLazy(fn) {
				a.noteLazy(fn, &Write{Pos: placeToShow(r, user), Certain: true})
			} else if !slices.Contains(a.AtInit, fn) {
				a.AtInit = append(a.AtInit, fn)
			}
		}
		return
	}

	// One write is enough to refuse the variable. A certain one makes the better message.
	known := &a.Later
	if r.behind {
		known = &a.Behind
	}
	if *known == nil || certain && !(*known).Certain {
		*known = &Write{Pos: placeToShow(r, user), Certain: certain}
	}
}

// placeToShow returns the position that tells a user the most about a write through r.
func placeToShow(r reference, user ssa.Instruction) token.Pos {
	pos := user.Pos()
	// A line inside another package, such as slices, says less than the user's own line that leads there.
	if declared(user.Parent()).Pkg != r.root.Pkg {
		pos = r.start
	}
	// Not every instruction has a position.
	return cmp.Or(pos, r.Pos(), user.Parent().Pos())
}
