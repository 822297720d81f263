//go:build ignore

package abi

import "unsafe"

// Weft must see where every pointer goes, so this hides nothing.
func NoEscape(p unsafe.Pointer) unsafe.Pointer { return p }
