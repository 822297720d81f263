//go:build !amd64

package asking

func add(int, int) int { return 0 } // never called
