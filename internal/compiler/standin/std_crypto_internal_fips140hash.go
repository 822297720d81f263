//go:build ignore

package fips140hash

import "hash"

// The original takes off a wrapper, so that the hash is known for an approved one. That matters only in FIPS 140 mode.
func Unwrap(h hash.Hash) hash.Hash { return h }
