package settings

import (
	"errors"
	"fmt"

	"github.com/weft-gpu/weft/internal/abi"
)

// Settings is what options and the environment have chosen for a kernel.
type Settings struct {
	// Options holds the choices that the compiler acts on.
	abi.Options

	Links    []abi.Input // what to link; those without data are files that are still to be read
	Arch     string      // the GPU to compile for, or "" for the device's own
	Examples [][]any     // a list of arguments for each use of [For]
	Name     string      // what [Named] has given, or ""

	CheckLoops bool

	// The arguments of [Trace], [Assertions] and [Warnings]. Each is nil if its option was not used.
	givenTrace  *uint32
	givenAssert *uint8
	givenWarn   *uint8

	ofTiles bool // see [OfTiles]

	// mistakes collects what is wrong with the options, so that [Resolve] can report all of it at once.
	mistakes []error
}

// OfTiles is the option that Weft adds for a function of tiles. The compiler chooses the threads of that.
func OfTiles(s *Settings) { s.ofTiles = true }

// Resolve applies options to the defaults, in order, and skips those that are nil.
// It returns settings even if it also returns an error.
func Resolve[O ~func(*Settings)](options []O) (*Settings, error) {
	s := new(Settings)
	for _, d := range declared {
		d.applyDefault(s)
	}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}

	// What follows concerns several options, which may have come in any order.
	if s.MinBlocks > 0 && s.MaxThreads == 0 && !s.ofTiles {
		s.reject("MinBlocks needs MaxThreads")
	}
	if s.ofTiles && s.MaxThreads > 0 {
		s.reject("a function of tiles cannot have the option MaxThreads, as the compiler chooses its threads")
	}
	if s.ofTiles && s.Cluster > 0 {
		s.reject("a function of tiles cannot have the option Cluster, as the compiler chooses where its blocks run")
	}
	s.resolveDiagnostics()
	if s.Debug {
		// NVIDIA's compiler gives full debug information only for code that it has not optimised.
		s.Optimize = false
	}
	return s, errors.Join(s.mistakes...)
}

// reject notes a mistake, for [Resolve] to return.
func (s *Settings) reject(format string, args ...any) {
	s.mistakes = append(s.mistakes, fmt.Errorf(format, args...))
}

// LinkNames identifies the link inputs, for the key of cached and of generated code:
// a file by its path, and data by its name and a hash of its content.
func (s *Settings) LinkNames() []string {
	var names []string
	for _, input := range s.Links {
		name := input.Name
		if input.Data != nil {
			name += " " + abi.Hash(input.Data, false)
		}
		names = append(names, name)
	}
	return names
}
