package ir

import (
	"go/token"
	"runtime"
)

// Origin is the Go function that code came from.
type Origin struct {
	Name   string // as the Go runtime prints it
	Pos    token.Position
	Hidden bool // it is a wrapper or a part of Weft, and is left out of stacks

	ChangesMap bool // it stands for an assignment to a map, a delete or a clear
	EndsWaits  bool // it is run-time support that waits for no thread which has panicked

	Library bool   // it is in the standard library or in another module, which the user cannot be asked to change
	Instead string // for a library, the advice if a kernel cannot call it
}

// isOwn reports whether the user can be asked to change the function.
func (o *Origin) isOwn() bool { return !o.Hidden && !o.Library }

// Loc is a position in Go source. Inlined code keeps its own position and points to that of the call, so a panic
// has the same Go stack whether or not anything was inlined.
type Loc struct {
	Origin    *Origin
	Pos       token.Position
	InlinedAt *Loc
}

// ChangesMap reports whether the code at l is a part of an operation that changes a map.
func (l *Loc) ChangesMap() bool { return l != nil && (l.Origin.ChangesMap || l.InlinedAt.ChangesMap()) }

// Frames returns the visible Go frames at l, innermost first. L may be nil.
func (l *Loc) Frames() []runtime.Frame {
	var frames []runtime.Frame
	for ; l != nil; l = l.InlinedAt {
		if !l.Origin.Hidden {
			frames = append(frames, l.frame())
		}
	}
	return frames
}

func (l *Loc) frame() runtime.Frame {
	return runtime.Frame{Function: l.Origin.Name, File: l.Pos.Filename, Line: l.Pos.Line}
}

// ownPosition returns the innermost position at l that is in the user's own code, or otherwise if there is none.
func (l *Loc) ownPosition(otherwise token.Position) token.Position {
	for ; l != nil; l = l.InlinedAt {
		if l.Origin.isOwn() {
			return l.Pos
		}
	}
	return otherwise
}
