//go:build race

package pack

// copyUnwatched hides its reads from the race detector, which sees the built-in copy even under go:norace.
//
//go:norace
func copyUnwatched(dst, src []byte) {
	for i, b := range src {
		dst[i] = b
	}
}
