// Package geometry is ordinary code in another package, for kernels to call.
package geometry

// Pack makes one pixel of four channels from 0 to 1.
func Pack(r, g, b, a float32) int32 { return join(level(r), level(g), level(b), level(a)) }

func level(channel float32) uint8 { return uint8(channel * 255) }

func join(r, g, b, a uint8) int32 { return int32(a)<<24 | int32(b)<<16 | int32(g)<<8 | int32(r) }
