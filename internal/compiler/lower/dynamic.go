package lower

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// dynamic holds the functions that are used as values, and the types that are put in interfaces.
//
// A kernel's code is all the code there is, and the host lists what its data holds. So in the end these lists are
// complete. That makes tables of methods and
// addresses of code needless. Each function and each type gets a number, its key, and whatever depends on one at run
// time is a switch over the keys, which inlining usually reduces to one case.
type dynamic struct {
	typeKeys typeutil.Map // the key of each type that has one, as an int64
	boxed    []types.Type // the types that are put in interfaces

	methodsCalled map[int64][]*ssa.Function // through interfaces, by the key of their type

	closures       []callee                     // the functions that are used as values; see [closureKeyAt]
	staticClosures map[*ssa.Function]*ir.Global // the closures of those that capture nothing

	queries       []*query                 // in the order in which they were made
	queriesByKind map[string]*typeutil.Map // the same, by their kind and then by their subject
}

// query is such a switch: one question about a func value or an interface, with a function that answers it for each
// key. "Call the method Area of this Shape" is one, and "are these two interfaces equal?" another.
//
// When a query is made, code that has yet to be lowered may still add functions and types. So it holds a recipe for
// its cases, which [lowerer.answerQueries] applies to each newcomer.
type query struct {
	*ir.Dispatch
	params, results []types.Type // the Go types of what each case takes and returns

	// One of these is the recipe. It returns nil if that type or function is to have no case of its own.
	forType func(t types.Type) *ir.Func
	forFunc func(c callee) *ir.Func

	asked       int  // how many types or functions the recipe has been applied to
	needsOpened bool // the recipe may come to accept a type that it has passed over; see formatted.go
}

func (q *query) hasCase(key int64) bool {
	return slices.ContainsFunc(q.Cases, func(c ir.Case) bool { return c.Key == key })
}

// query returns the query of that kind about subject. If there is none yet, it makes one, and calls setup to give it
// its recipe and any default.
func (l *lowerer) query(kind string, subject types.Type, params, results []types.Type, setup func(q *query)) *query {
	bySubject := l.queriesByKind[kind]
	if bySubject == nil {
		bySubject = new(typeutil.Map)
		l.queriesByKind[kind] = bySubject
	}
	if known := bySubject.At(subject); known != nil {
		return known.(*query)
	}

	q := &query{Dispatch: &ir.Dispatch{Results: l.directResults(results)}, params: params, results: results}
	bySubject.Set(subject, q)
	l.queries = append(l.queries, q)
	setup(q)
	return q
}

// ask calls the case of q that key selects, and returns its results.
func (f *function) ask(q *query, key *ir.Value, args ...*ir.Value) value {
	return f.emitCall(ir.OpDispatch, q.Dispatch, q.results, append(value{key}, args...))
}

// answerQueries gives each query the cases for the types and functions that have turned up since the last time.
// It only declares them, and leaves their bodies pending.
func (l *lowerer) answerQueries() {
	l.openFormatted()
	for _, q := range l.queries {
		if q.forType != nil {
			l.answerForTypes(q)
		} else {
			l.answerForFuncs(q)
		}
	}
}

func (l *lowerer) answerForTypes(q *query) {
	for ; q.asked < len(l.boxed); q.asked++ {
		t := l.boxed[q.asked]
		if q.needsOpened && q.hasCase(l.typeKey(t)) {
			continue
		}
		if target := q.forType(t); target != nil {
			q.Cases = append(q.Cases, ir.Case{Key: l.typeKey(t), Func: target})
		}
	}
}

func (l *lowerer) answerForFuncs(q *query) {
	for ; q.asked < len(l.closures); q.asked++ {
		if target := q.forFunc(l.closures[q.asked]); target != nil {
			q.Cases = append(q.Cases, ir.Case{Key: closureKeyAt(q.asked), Func: target})
		}
	}
}

// unlistedKey is that of no type and no function.
const unlistedKey = -1

// expectUnlisted gives each query a case that stands for the types and funcs that the host has yet to find.
//
// The host looks for them only in the data that the optimised code reads. With just the kernel's own function as a
// case, this would always call that, never read cfg.f, and so never be compiled for what is there:
//
//	f := identity
//	if cfg.f != nil { f = cfg.f }
//	y[i] = f(x[i])
//
// The case panics, so that it cannot be dropped. It never runs, as a launch starts only once all are listed.
func (l *lowerer) expectUnlisted() {
	for _, q := range l.queries {
		if q.hasCase(unlistedKey) {
			continue
		}
		fail := l.helper("unlisted", q.params, q.results, func(f *function, _ []value) value {
			f.panicText("weft: internal error: the data holds a type or a func that the kernel has no code for")
			return nil
		})
		q.Cases = append(q.Cases, ir.Case{Key: unlistedKey, Func: fail})
	}
}

// typeKey returns the number that stands for t, in interfaces and in what is recorded for the host. It is never 0,
// which stands for a nil interface. It goes by the identity of types, as two local types may have the same name.
func (l *lowerer) typeKey(t types.Type) int64 {
	if known := l.typeKeys.At(t); known != nil {
		return known.(int64)
	}
	key := int64(l.typeKeys.Len() + 1)
	l.typeKeys.Set(t, key)
	return key
}
