//go:build !race

package pack

// copyUnwatched is copy for memory of which other goroutines may be changing parts that the kernel never looks at.
func copyUnwatched(dst, src []byte) { copy(dst, src) }
