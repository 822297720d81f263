//go:build ignore

package fips140

func Enforced() bool { return false }
