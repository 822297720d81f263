//go:build ignore

package fips140

// The runtime keeps for each goroutine whether it has used only approved algorithms. Nothing on a GPU can ask.

func RecordApproved() {}

func RecordNonApproved() {}
