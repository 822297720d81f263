//go:build ignore

package big

// The original keeps powers of ten for all goroutines. They only speed up the printing of long numbers.
func divisors(*stack, int, Word, int, Word) []divisor { return nil }
