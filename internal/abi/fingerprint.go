package abi

import (
	"slices"
	"strings"
)

// Fingerprint ties a kernel that a running program has timed to the one that "weft gen" compiles. It is a list of
// hashes, with spaces: one of the kernel's name and options, and one for each declaration that it is made from.
type Fingerprint string

// Covers reports whether f, which a running program has taken, is of the kernel for which "weft gen" has found other.
// The program's may have more, since it reads the code around a func value that generic code has made.
func (f Fingerprint) Covers(other Fingerprint) bool {
	own := strings.Fields(string(f))
	isMissing := func(hash string) bool { return !slices.Contains(own, hash) }
	return other != "" && !slices.ContainsFunc(strings.Fields(string(other)), isMissing)
}
