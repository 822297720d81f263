//go:build amd64 || arm64 || ppc64le

package fast

// WordBits returns the size of an int.
func WordBits() int { return 64 }
