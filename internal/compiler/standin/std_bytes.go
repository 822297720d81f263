//go:build ignore

package bytes

// The original recovers from a failed allocation, which would put the cost of recover on every user of a Buffer.
func growSlice(b []byte, n int) []byte {
	room := make([]byte, len(b), max(len(b)+n, 2*cap(b)))
	copy(room, b)
	return room
}
