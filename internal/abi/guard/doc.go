// Package guard says for which sizes a variant of a kernel is right, in a form that the host can test.
//
// Most of a kernel's checks follow from the numbers that it is launched with. In
//
//	if x < width && y < height { out[y*width+x] = 0 }
//
// the index is in range, and fits 32 bits, if (height-1)*width + width-1 < len(out). The compiler cannot know that,
// but it can write it down, and drop the check. The host then tests it once for a launch, and not once in each thread.
// A launch for which it does not hold gets other code.
//
// What is written down is a [Guard]: steps that compute intervals from the arguments and the grid, and claims that
// compare those. The compiler claims only what holds for one sample launch, so it need not guess what is usual.
//
//	guard.go    a guard, and its test
//	step.go     the steps, and what each computes
//	extra.go    numbers that the host works out for a kernel
//	builder.go  making one
//
// "weft gen" stores these types as JSON, so the names and meanings of their fields are fixed.
//
// Of Weft it imports only package interval.
package guard
