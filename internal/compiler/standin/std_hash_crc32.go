//go:build ignore

package crc32

// The original asks whether any goroutine has yet built the faster tables for Castagnoli's polynomial.
func update(crc uint32, tab *Table, p []byte, _ bool) uint32 {
	if tab != IEEETable {
		return simpleUpdate(crc, tab, p)
	}
	ieeeInitOnce()
	return updateIEEE(crc, p)
}
