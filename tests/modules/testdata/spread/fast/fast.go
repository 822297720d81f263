// Package fast has assembly for one processor and no purego tag.
package fast

import "unsafe"

// Add returns a + b.
func Add(a, b int) int { return add(a, b) }

var cells = unsafe.Pointer(new([4]int))

// Cell returns the address of one of four numbers that the package keeps.
func Cell(i int) *int { return (*int)(unsafe.Add(cells, 8*(i%4))) }

var moving = unsafe.Pointer(new([4]int))

// Move lets a pointer lead to less than it did.
func Move(to *int) { moving = unsafe.Pointer(to) }

// Moved returns the number there.
func Moved() int { return *(*int)(moving) }

var scratch = new([lanes]int)

// Clear writes as many numbers as the processor takes at once.
func Clear() { clear(scratch[:]) }

// Order returns [LowestFirst] as this package's code sees it.
func Order() bool { return LowestFirst }
