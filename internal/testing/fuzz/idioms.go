package fuzz

// An idiom is an expression with placeholders:
//
//	$T        the type of its operands
//	$a $b $c  values of that type
//	$k $l     constants of that type
//	$p $q     conditions
//	$s        a number of bits
//	$r        the width of $T, less $s
//	$i        a value of any integer type
//	$x $f     a float64 and a float32
//	$W $N     conversions of a float32 to float64 and back
//
// The last two are empty for a float64, as a needless conversion would hide the idiom.
// Each product of floats is converted, so that it is never fused.

// family is a list of related idioms.
type family []string

// familiesFor returns the idioms whose result has type t.
func familiesFor(t string) []family {
	switch {
	case t == "bool":
		return comparisons
	case isFloat(t):
		return floatIdioms
	}
	return integerIdioms
}

var integerIdioms = []family{
	{ // Plain arithmetic
		"$a + $b", "$a - $b", "$a * $b", "$a & $b", "$a | $b", "$a ^ $b", "$a &^ $b", "-$a", "^$a",
		"$a + $k", "$k - $a", "$a * $k", "$a & $k", "$a | $k",
	},
	{ // Shifts
		"$a << $s", "$a >> $s", "$a << uint8($b)", "$a >> uint8($b)", "$a << ($b & 31)", "$a >> ($b & 63)",
		"$k << uint32($a)", "$k >> uint64($a)",
	},
	{ // Divisions, never by zero
		"$a / pick($b != 0, $b, 1)", "$a % pick($b != 0, $b, 1)", "$a / pick($k != 0, $k, 3)",
		"$a % pick($k != 0, $k, 3)",
	},
	{ // Least and greatest
		"min($a, $b)", "max($a, $b)", "min($a, $b, $c)", "max($a, $b, $c)", "min(max($a, $k), $l)",
		"max(min($a, $b), 0)", "max($a+$b, $c)", "min($a-$b, $k)", "max($a, -$a)", "min(-$a, $b)", "-$a",
		"^$a",
	},
	{ // Distances, and arithmetic that saturates
		"pick($a < 0, -$a, $a)", "pick($a > $b, $a-$b, $b-$a)", "pick($a > $b, $a-$b, 0)",
		"pick($a+$b < $a, $k, $a+$b)", "pick($a < $k, $a, $l)",
	},
	{ // Choices
		"pick($p, $a, $b)", "pick($p, $k, $l)", "pick($p, $a, -$a)", "pick($p, $a+$k, $a)", "$T(bit($p))",
		"-$T(bit($p))", "$a + $T(bit($p))", "$a - $T(bit($p))",
	},
	{ // Two operations that may become one instruction
		"$a*$b + $c", "$c - $a*$b", "$a + $b + $c", "$a - $b - $c", "$a<<$s + $b", "$a<<$s - $b",
		"$a>>$s + $b", "($a + $b) >> 1", "$a * $a",
	},
	{ // Rotations, and fields of bits
		"$a<<$s | $a>>$r", "$a<<$s | $b>>$r", "$a << $s >> $s", "$a >> $s << $s", "$a >> $s & $k",
		"$a&$k | $b&^$k", "$a&$b | $c&^$b", "$a & ($a - 1)", "$a & -$a", "$a ^ $a>>$s",
	},
	{ // Bytes, and narrow products
		"$a&127 | $b&127<<8", "$T(uint8($a>>$s)) | $b<<8", "$T(int8($a)) * $T(int8($b))",
		"$T(int16($a>>$s)) * $T(uint16($b))", "$a & (1<<($b&31) - 1)",
	},
	{ // Conversions, and wide products
		"$T($i)", "$T($i)", "$T($i)", "$T(int64(int32($a)) * int64(int32($b)) >> 32)",
		"$T(uint64(uint32($a)) * uint64(uint32($b)) >> $s)",
	},
	{ // The high half of a product
		"$T(high(bits.Mul64(uint64($a), uint64($b))))", "$T(high32(bits.Mul32(uint32($a), uint32($b))))",
	},
	{ // Carries
		"$T(carry(bits.Add64(uint64($a), uint64($b), uint64($c&1))))",
		"$T(carry(bits.Sub64(uint64($a), uint64($b), uint64($c&1))))",
		"$T(mix(bits.Add32(uint32($a), uint32($b), uint32($c&1))))",
		"$T(mix(bits.Sub32(uint32($a), uint32($b), uint32($c&1))))",
	},
	{ // Numbers of two words
		"$T(mix(bits.Add64(uint64($a), uint64($b), carry(bits.Add64(uint64($c), uint64($k), 0)))))",
		"$T(mix(bits.Sub64(uint64($a), uint64($b), carry(bits.Sub64(uint64($c), uint64($a), 1)))))",
		"$T(mix(bits.Mul64(uint64($a), uint64($b))))", "$T(bits.Rem64(uint64($a), uint64($b), uint64($c)|1))",
		"$T(mix(bits.Div64(uint64($a)%(uint64($c)|1), uint64($b), uint64($c)|1)))",
	},
	{ // Counts of bits
		"$T(bits.OnesCount64(uint64($a)))", "$T(bits.LeadingZeros32(uint32($a)))",
		"$T(bits.Len64(uint64($a)))", "$T(bits.TrailingZeros64(uint64($a)))",
		"$T(bits.TrailingZeros16(uint16($a)))",
	},
	{ // Orders of bits and of bytes
		"$T(bits.Reverse32(uint32($a)))", "$T(bits.ReverseBytes64(uint64($a)))",
		"$T(bits.ReverseBytes16(uint16($a)))", "$T(bits.RotateLeft32(uint32($a), int($b)))",
		"$T(bits.RotateLeft64(uint64($a), int($b)))", "$T(bits.RotateLeft8(uint8($a), int($b)))",
		"$T(bits.RotateLeft16(uint16($a), int($b)))", "$T(bits.Reverse8(uint8($a)))", "$T(bits.Reverse16(uint16($a)))",
	},
	{ // The bits of floats
		"$T(math.Float64bits(number($x)))", "$T(math.Float32bits(number($f)))",
		"$T(math.Float64bits(number($x)) >> 32)",
	},
	{ // Conversions from floats
		"$T(within($x, -1, 128))", "$T(within($f, -1, 128))", "$T(int32(within($f, -2e9, 2e9)))",
		"$T(int64(within($x, -9e18, 9e18)))", "$T(uint64(within($f, -1, 1e19)))",
		"$T(uint32(within($x, -1, 4e9)))",
	},
	{ // Conversions with a clamp before or after, of which some do not limit it to 32 bits
		"$T(int(min(max(number($f), 0), float32(int16($a)))))", "$T(int(max(min(number($x), 99), -7)))",
		"$T(int(math.Floor(math.Max(-3, math.Min(float64(number($f)), float64(int8($a)))))))",
		"$T(int(min(max(number($f), float32(int32($a))), 1<<40)))",
		"$T(min(max(int(within($f, -9e18, 9e18)), int(int32($a))), int(int32($b))))",
		"$T(max(min(int(within($x, -9e18, 9e18)), int($a), 1<<31-1), int($k)))",
		"$T(clampAndKeep(int(within($f, -9e18, 9e18))))",
	},
}

var floatIdioms = []family{
	{ // Plain arithmetic
		"$a + $b", "$a - $b", "$T($a * $b)", "$a / $b", "$a + $k", "$k - $a", "$T($a * $k)", "$a / $k",
		"$k / $a", "$k / $l", "$a - $a", "$T($a * $a)", "-$a",
	},
	{ // Products with sums
		"-$a", "-($a - $b)", "$T($a*$b) + $c", "$c - $T($a*$b)", "$N(math.FMA($W($a), $W($b), $W($c)))",
		"$N(math.FMA($W($a), $W($k), $W($l)))", "$a + $k",
	},
	{ // Least and greatest
		"min($a, $b)", "max($a, $b)", "min($a, $k)", "max($a, $k)", "min(max($a, 0), 1)",
		"max(min($a, 1), 0)", "max($a, -$a)", "-$a", "$N(math.Max($W($a), $W($b)))",
		"$N(math.Min($W($a), $W($k)))",
	},
	{ // Choices that are almost the least or the greatest
		"pick($a < $b, $a, $b)", "pick($a >= $b, $a, $b)", "pick($a < $k, $a, $k)",
		"pick($a <= $k, $a, $k)", "pick($a > $k, $a, $k)", "pick($a >= $k, $a, $k)",
		"pick($a > $k, $k, $a)", "pick($a < $k, $k, $a)",
	},
	{ // Choices that are almost an absolute value or a clamp
		"pick($a < 0, -$a, $a)", "pick($a > 0, $a, -$a)", "pick($a <= 0, 0, pick($a >= 1, 1, $a))",
		"pick($a < 1, $a, 1)", "pick($a > 0, $a, 0)", "pick($a == $k, $k, $a)", "pick($a != $a, $k, $a)",
		"-$a",
	},
	{ // Other choices
		"pick($p, $a, $b)", "pick($p, $k, $l)", "pick($p, $a, -$a)", "pick($p, $a+$b, $a)",
		"pick($p, $T($a*$k), $a)", "$T(bit($p))", "$T($a * $T(bit($p)))",
	},
	{ // Signs and roots
		"$N(math.Abs($W($a)))", "-$N(math.Abs($W($a)))", "$N(math.Sqrt($W($a)))",
		"1 / $N(math.Sqrt($W($a)))", "$N(math.Copysign($W($a), $W(number($b))))",
	},
	{ // Rounding
		"$N(math.Floor($W($a)))", "$N(math.Ceil($W($a)))", "$N(math.Trunc($W($a)))",
		"$N(math.Round($W($a)))", "$N(math.RoundToEven($W($a)))", "-$a",
	},
	{ // Conversions
		"$T($i)", "$T($i)", "$T($x)", "$T($f)", "$T(float64($f) * $W($a))",
		"$T(int32(within($a, -2e9, 2e9)))", "$N(math.Float64frombits(uint64($i)))",
		"$T(math.Float32frombits(uint32($i)))",
	},
	{ // Signs that are changed through the bits
		"$N(math.Float64frombits(math.Float64bits($W($a)) ^ 1<<63))",
		"$T(math.Float32frombits(math.Float32bits(float32($a)) &^ (1 << 31)))", "-$a",
	},
}

var comparisons = []family{
	{ // Plain comparisons
		"$a < $b", "$a <= $b", "$a == $b", "$a != $b", "$a > $b", "$a >= $b", "$a < $k", "$a <= $k",
		"$a == $k", "$a != $k", "$a > $k", "$a >= $k",
	},
	{ // With zero, with a range, and after arithmetic
		"$a < 0", "$a <= 0", "$a == 0", "$a != 0", "$a > 0", "$a >= 0", "$a >= $k && $a < $l",
		"$a < $b || $a == $b", "-$a < $b", "$a-$b < 0", "$a+$k > $a",
	},
	{ // Logic, and classes of floats
		"!$p", "$p && $q", "$p || $q", "$p != $q", "$i&1 != 0", "math.Signbit(number($x))",
		"math.Signbit(float64(number($f)))", "math.IsNaN($x)", "math.IsNaN(float64($f))",
		"math.IsInf($x, 0)", "math.IsInf(float64($f), -1)",
	},
}
