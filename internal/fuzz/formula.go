package fuzz

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// FormulaSource is [Source] for formulas: short functions made of the idioms that optimisers replace, and of the
// constants that they treat specially. Its main function calls [CheckFormulas].
func FormulaSource(first, count, perKernel int) string {
	var out, batches strings.Builder
	out.WriteString(formulaPrelude + helpers)
	for start := first; start < first+count; start += perKernel {
		var cases strings.Builder
		end := min(start+perKernel, first+count)
		for seed := start; seed < end; seed++ {
			f := &formula{writer: writer{rand.New(rand.NewPCG(uint64(seed), 2)), &out}, values: map[string][]string{}}
			f.function(seed)
			fmt.Fprintf(&cases, "case %d:\nout[t.Global().X] = f%d(own[t.ThreadIdx().X], same)\n", seed-start, seed)
		}
		fmt.Fprintf(&out, "func kernel%d(t gpu.Thread, own []fuzz.Operands, same fuzz.Operands, out []uint64) {\nswitch t.BlockIdx().X {\n%s}\n}\n", start, &cases)
		fmt.Fprintf(&batches, "{%d, kernel%[1]d, []fuzz.Formula{", start)
		for seed := start; seed < end; seed++ {
			fmt.Fprintf(&batches, "f%d, ", seed)
		}
		batches.WriteString("}},\n")
	}
	fmt.Fprintf(&out, "func main() { fuzz.CheckFormulas([]fuzz.FormulaBatch{\n%s}) }\n", &batches)
	return out.String()
}

const formulaPrelude = `package main

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/fuzz"
)

func bit(set bool) int { return pick(set, 1, 0) }

// number replaces NaN, whose sign and payload may differ.
func number[T float32 | float64](x T) T { return pick(x == x, x, 1) }

// within keeps a float where Go defines its conversion.
func within[T float32 | float64](x, below, above T) T { return pick(x > below && x < above, x, 0) }

func high(hi, _ uint64) uint64  { return hi }
func high32(hi, _ uint32) uint32 { return hi }
func carry(_, out uint64) uint64 { return out }

var _ = bits.Len
`

// In an idiom, $a, $b and $c are values of the type $T, and $k and $l are constants of it. $p and $q are conditions,
// and $s is a number of bits, which $r makes up to the width of $T. $i, $x and $f are values of any integer type,
// of float64 and of float32.
var (
	integerIdioms = strings.Split(`$a + $b; $a - $b; $a * $b; $a & $b; $a | $b; $a ^ $b; $a &^ $b; -$a; ^$a; $a + $k; $k - $a; $a * $k; $a & $k; $a | $k
$a << $s; $a >> $s; $a << uint8($b); $a >> uint8($b); $a << ($b & 31); $a >> ($b & 63); $k << uint32($a); $k >> uint64($a)
$a / pick($b != 0, $b, 1); $a % pick($b != 0, $b, 1); $a / pick($k != 0, $k, 3); $a % pick($k != 0, $k, 3)
min($a, $b); max($a, $b); min($a, $b, $c); max($a, $b, $c); min(max($a, $k), $l); max(min($a, $b), 0); max($a+$b, $c); min($a-$b, $k); max($a, -$a)
pick($a < 0, -$a, $a); pick($a > $b, $a-$b, $b-$a); pick($a > $b, $a-$b, 0); pick($a+$b < $a, $k, $a+$b); pick($a < $k, $a, $l)
pick($p, $a, $b); pick($p, $k, $l); pick($p, $a, -$a); pick($p, $a+$k, $a); $T(bit($p)); -$T(bit($p)); $a + $T(bit($p)); $a - $T(bit($p))
$a*$b + $c; $c - $a*$b; $a + $b + $c; $a - $b - $c; $a<<$s + $b; $a<<$s - $b; $a>>$s + $b; ($a + $b) >> 1; $a * $a
$a<<$s | $a>>$r; $a<<$s | $b>>$r; $a << $s >> $s; $a >> $s << $s; $a >> $s & $k; $a&$k | $b&^$k; $a&$b | $c&^$b; $a & ($a - 1); $a & -$a; $a ^ $a>>$s
$a&127 | $b&127<<8; $T(uint8($a>>$s)) | $b<<8; $T(int8($a)) * $T(int8($b)); $T(int16($a>>$s)) * $T(uint16($b)); $a & (1<<($b&31) - 1)
$T($i); $T($i); $T($i); $T(int64(int32($a)) * int64(int32($b)) >> 32); $T(uint64(uint32($a)) * uint64(uint32($b)) >> $s)
$T(high(bits.Mul64(uint64($a), uint64($b)))); $T(high32(bits.Mul32(uint32($a), uint32($b))))
$T(carry(bits.Add64(uint64($a), uint64($b), uint64($c&1)))); $T(carry(bits.Sub64(uint64($a), uint64($b), uint64($c&1))))
$T(bits.OnesCount64(uint64($a))); $T(bits.LeadingZeros32(uint32($a))); $T(bits.Len64(uint64($a))); $T(bits.TrailingZeros64(uint64($a))); $T(bits.TrailingZeros16(uint16($a)))
$T(bits.Reverse32(uint32($a))); $T(bits.ReverseBytes64(uint64($a))); $T(bits.ReverseBytes16(uint16($a))); $T(bits.RotateLeft32(uint32($a), int($b))); $T(bits.RotateLeft64(uint64($a), int($b)))
$T(math.Float64bits(number($x))); $T(math.Float32bits(number($f))); $T(math.Float64bits(number($x)) >> 32)
$T(within($x, -1, 128)); $T(within($f, -1, 128)); $T(int32(within($f, -2e9, 2e9))); $T(int64(within($x, -9e18, 9e18))); $T(uint64(within($f, -1, 1e19))); $T(uint32(within($x, -1, 4e9)))`, "\n")

	floatIdioms = strings.Split(`$T($a + $b); $T($a - $b); $T($a * $b); $T($a / $b); $T($a + $k); $T($k - $a); $T($a * $k); $T($a / $k); $T($k / $a); $T($k / $l); $T($a - $a); $T($a * $a)
-$a; -$T($a - $b); $T($T($a*$b) + $c); $T($c - $T($a*$b)); $T(math.FMA(float64($a), float64($b), float64($c))); $T(math.FMA(float64($a), float64($k), float64($l)))
min($a, $b); max($a, $b); min($a, $k); max($a, $k); min(max($a, 0), 1); max($a, -$a); $T(math.Max(float64($a), float64($b))); $T(math.Min(float64($a), float64($k)))
pick($a < $b, $a, $b); pick($a >= $b, $a, $b); pick($a < $k, $a, $k); pick($a > $k, $k, $a); pick($a < 0, -$a, $a); pick($a <= 0, 0, pick($a >= 1, 1, $a)); pick($a == $k, $k, $a)
pick($p, $a, $b); pick($p, $k, $l); pick($p, $a, -$a); pick($p, $T($a+$b), $a); pick($p, $T($a*$k), $a); $T(bit($p)); $T($a * $T(bit($p)))
$T(math.Abs(float64($a))); -$T(math.Abs(float64($a))); $T(math.Sqrt(float64($a))); $T(1 / $T(math.Sqrt(float64($a)))); $T(math.Copysign(float64($a), float64(number($b))))
$T(math.Floor(float64($a))); $T(math.Ceil(float64($a))); $T(math.Trunc(float64($a))); $T(math.Round(float64($a))); $T(math.RoundToEven(float64($a)))
$T($i); $T($i); $T($x); $T($f); $T(float64($f) * float64($a)); $T(int32(within($a, -2e9, 2e9))); $T(math.Float64frombits(uint64($i))); $T(math.Float32frombits(uint32($i)))
$T(math.Float64frombits(math.Float64bits(float64($a)) ^ 1<<63)); $T(math.Float32frombits(math.Float32bits(float32($a)) &^ (1 << 31)))`, "\n")

	comparisons = strings.Split(`$a < $b; $a <= $b; $a == $b; $a != $b; $a > $b; $a >= $b; $a < $k; $a <= $k; $a == $k; $a != $k; $a > $k; $a >= $k
$a < 0; $a <= 0; $a == 0; $a != 0; $a > 0; $a >= 0; $a >= $k && $a < $l; $a < $b || $a == $b; -$a < $b; $T($a-$b) < 0; $T($a+$k) > $a
!$p; $p && $q; $p || $q; $p != $q; $i&1 != 0; math.Signbit(number($x)); math.Signbit(float64(number($f))); math.IsNaN($x); math.IsNaN(float64($f)); math.IsInf($x, 0); math.IsInf(float64($f), -1)`, "\n")

	placeholder = regexp.MustCompile(`\$[a-zT]`)
)

type formula struct {
	writer
	values  map[string][]string // the variables so far, by type
	names   int
	types   []string // few, so that idioms meet
	sources string   // where operands come from
}

func (f *formula) function(seed int) {
	all := slices.Concat(numbers, []string{"float32", "float32", "float64", "uint32"})
	f.types, f.sources = []string{f.among(all), f.among(all)}, f.among([]string{"own", "own same", "own same", "same"})
	f.line("func f%d(own, same fuzz.Operands) uint64 {", seed)
	switch t := f.among(append(f.types, "bool")); t {
	case "bool":
		f.line("return uint64(bit(%s))\n}", f.compute(t, 3))
	case "float32", "float64":
		f.line("return canonical(float64(%s))\n}", f.compute(t, 3))
	default:
		f.line("return uint64(%s)\n}", f.compute(t, 3))
	}
}

// compute declares a variable of type t, from idioms nested depth deep, and returns its name.
func (f *formula) compute(t string, depth int) string {
	operands, idioms := t, integerIdioms
	if t == "bool" {
		operands, idioms = f.among(f.types), comparisons
	} else if strings.HasPrefix(t, "float") {
		idioms = floatIdioms
	}
	shift := 1 + f.IntN(width(operands)-1)
	if shift > 8 && f.IntN(2) == 0 {
		shift &^= 7
	}
	filled := map[string]string{"$T": operands, "$s": fmt.Sprint(shift), "$r": fmt.Sprint(width(operands) - shift)}
	text := placeholder.ReplaceAllStringFunc(f.among(strings.Split(strings.Join(idioms, "; "), "; ")), func(name string) string {
		if filled[name] == "" {
			filled[name] = f.fill(name, operands, depth-1)
		}
		return filled[name]
	})
	f.names++
	name := fmt.Sprint("v", f.names)
	f.line("%s := %s", name, text)
	f.values[t] = append(f.values[t], name)
	return name
}

func (f *formula) fill(name, t string, depth int) string {
	switch name {
	case "$k", "$l":
		return f.constant(t)
	case "$p", "$q":
		return f.compute("bool", depth)
	case "$i":
		t = f.among(integers)
	case "$x":
		t = "float64"
	case "$f":
		t = "float32"
	}
	switch choice := f.IntN(12); {
	case choice < 2 && len(f.values[t]) > 0:
		return f.among(f.values[t])
	case choice == 2:
		return f.constant(t)
	case choice >= 9-3*depth && depth > 0:
		return f.compute(t, depth)
	}
	fields := map[string]string{"float32": "F G", "float64": "X Y"}[t]
	if fields == "" {
		fields = "A B I J"
	}
	return fmt.Sprintf("%s(%s.%s)", t, f.choose(f.sources), f.choose(fields))
}

func (f *formula) constant(t string) string {
	if strings.HasPrefix(t, "float") {
		return fmt.Sprintf("%s(%shide[float64](%s))", t, f.among([]string{"", "", "-"}), f.choose("0 0 0 1 1 2 0.5 4 3 0.1 1e-40 1e300 1<<24 math.Inf(1) math.NaN()"))
	}
	w := width(t)
	return fmt.Sprintf("%s(%shide[uint64](%s))", t, f.among([]string{"", "", "", "-", "^"}), f.choose(
		fmt.Sprintf("0 1 2 3 5 7 10 16 31 32 127 255 256 0xff00 0xffff 1<<31 1<<32 1<<32-1 0xff00ff00ff00ff 1<<%d 1<<%[1]d-1 1<<%d %d", w-1, f.IntN(w), f.Uint64())))
}

// width returns the bits of a number type.
func width(t string) int {
	w := 64
	_, _ = fmt.Sscan(strings.TrimLeft(t, "abcdefghijklmnopqrstuvwxyz"), &w) // int and uint name none
	return w
}
