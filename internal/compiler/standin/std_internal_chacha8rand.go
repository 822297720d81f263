//go:build ignore

package chacha8rand

// Where a processor has no instructions for it, the original is assembly that jumps here.
func block(seed *[4]uint64, blocks *[32]uint64, counter uint32) { block_generic(seed, blocks, counter) }
