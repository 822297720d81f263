// Package asking chooses its assembly by the name of the processor.
package asking

import "runtime"

// Add returns a + b.
func Add(a, b int) int {
	if runtime.GOARCH == "amd64" {
		return add(a, b)
	}
	return a + b
}
