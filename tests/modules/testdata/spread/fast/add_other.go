//go:build !amd64

package fast

func add(a, b int) int { return a + b }

const lanes = 8
