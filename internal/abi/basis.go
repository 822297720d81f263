package abi

import "slices"

// Basis is the source that a kernel's code is made from, as the disk cache needs to know it.
type Basis struct {
	// Key is the same in every build of the program that gives the kernel the same code, wherever its lines are.
	// It is "" if that cannot be told.
	Key string

	// Places is where the parts of that source are in this build. Under one key, they are the same parts in the
	// same order.
	Places Places

	// Sources are those of the Go files that can change while the program's build ID stays the same.
	Sources []File
}

// Place is where a declaration, or a part of one, stands.
type Place struct {
	File        string
	First, Last int // lines
	Column      int // at which it starts
}

// Holds reports whether a line is one of the place's.
func (p Place) Holds(file string, line int) bool {
	return p.File == file && p.First <= line && line <= p.Last
}

// Places is the places of one build.
type Places []Place

// Move returns the number that a line of this build has in another, whose [Basis] has the same key.
// It reports false if the line may have moved, but is in none of the places.
func (from Places) Move(file string, line int, to Places) (int, bool) {
	if i := slices.IndexFunc(from, func(p Place) bool { return p.Holds(file, line) }); i >= 0 {
		return line - from[i].First + to[i].First, true
	}
	return line, !slices.ContainsFunc(from, func(p Place) bool { return p.File == file })
}
