package devrt

// A panic that may be recovered must not touch the launch's report. It stays in the thread's own memory, and is
// reported only if it leaves the outermost function that could have recovered it. Package lower says how it gets there.

// PanicKind says what recover makes of a panic.
type PanicKind uint32

// The kinds. From BoundsPanic on they are run-time errors, with the type that the Go runtime gives them.
const (
	ValuePanic     PanicKind = iota // panic(x)
	StringPanic                     // panic("text"), which needs no box until it is recovered
	BoundsPanic                     // its text has places for two operands
	ErrorPanic                      // any other that starts with ErrorPrefix
	PlainPanic                      // any other that does not
	AssertionPanic                  // a failed type assertion
	NilPanic                        // panic(nil)
)

// ErrorPrefix starts the text of most run-time errors.
const ErrorPrefix = "runtime error: "

// raised is one panic.
type raised struct {
	active bool // it has been raised, and not yet been caught or recovered
	kind   PanicKind
	site   uint32
	depth  uint32 // how many calls it has left
	value  any
	failure
}

// Unwinding is the panic that is on its way out of a call. If a call fails and there is none, the failure is fatal.
type Unwinding struct {
	raised
	base uint32 // where its calls start in the [Trace]; those before are of panics whose deferred calls are running
}

// Trace holds the sites of the calls that panics have left. It stands apart so that all else can be in registers.
type Trace [MaxSites]uint32

// Pending is the panic for which one function is making its deferred calls.
type Pending struct {
	Unwinding
	caught bool
}

// Raise starts a panic that has a text.
func Raise(u *Unwinding, kind PanicKind, site uint32, text string, x, y uint64) {
	u.active, u.kind, u.site = true, kind, site
	u.text, u.x, u.y = text, x, y
}

// RaiseValue starts a panic that has a value.
func RaiseValue(u *Unwinding, site uint32, value any) {
	Raise(u, ValuePanic, site, "", 0, 0)
	u.value = value
}

// NoteCall is [RecordFrame] for a panic that may yet be recovered.
func NoteCall(u *Unwinding, trace *Trace, site uint32) {
	if at := u.base + u.depth; at < MaxSites {
		trace[at] = site
		u.depth++
	}
}

// Catch puts the panic aside, as the deferred calls may raise and recover others. It takes the place of any that the
// function has caught before. Catch reports false if the failure is fatal.
func Catch(u *Unwinding, trace *Trace, p *Pending) bool {
	if !u.active {
		return false
	}
	if p.caught {
		moveCalls(trace, p.base, u.base, u.depth)
	} else {
		p.caught, p.base = true, u.base
	}
	p.raised = u.raised
	u.active, u.base, u.depth = false, p.base+u.depth, 0
	return true
}

//weft:noinline
func moveCalls(trace *Trace, to, from, n uint32) {
	for i := range n {
		trace[to+i] = trace[from+i]
	}
}

// Resume follows the last deferred call. It lets the panic go on, unless it has been recovered, and reports which.
func Resume(u *Unwinding, p *Pending) (goesOn bool) {
	u.base = p.base
	if p.active {
		u.raised = p.raised
	}
	return p.active
}

// Recover is the built-in function. P is nil unless its caller was deferred, and has been called because of a panic.
// It is inlined, so that the box of its result is the caller's, and needs no heap unless the caller keeps it.
//
//weft:inline
func Recover(p *Pending) any {
	if p == nil || !p.active {
		return nil
	}
	p.active = false
	switch p.kind {
	case ValuePanic:
		return p.value
	case StringPanic:
		return p.text
	case BoundsPanic:
		return boundsError{p.failure}
	case ErrorPanic:
		return errorString{p.failure}
	case PlainPanic:
		return plainError{p.failure}
	case AssertionPanic:
		return TypeAssertionError{p.failure}
	}
	return PanicNilError{p.failure}
}

// Unrecovered returns the arguments of [ReportPanic], and then the panic's value if it has one.
func Unrecovered(u *Unwinding) (active bool, site, from, depth uint32, x, y uint64, value any) {
	if u.active && u.kind == ValuePanic {
		value = u.value
	}
	return u.active, u.site, u.base, u.depth, u.x, u.y, value
}

// ReportPanic records a panic that nothing has recovered. Of a fatal one, which is not active, only the calls are
// still to be recorded.
func ReportPanic(trace *Trace, active bool, site, from, depth uint32, x, y uint64) {
	if active {
		RecordPanic(site, x, y)
	}
	for i := range depth {
		RecordFrame(trace[from+i])
	}
}
