//go:build amd64 || arm64

package fast

// LowestFirst tells the order of bytes.
const LowestFirst = true
