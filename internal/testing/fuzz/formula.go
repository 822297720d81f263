package fuzz

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// FormulaSource is [Source] for formulas: short functions made of the idioms that optimisers replace, and of the
// constants that they treat specially. Its main function calls [CheckFormulas].
func FormulaSource(first, count, perKernel int) string {
	kind := programKind{
		prelude:    formulaPrelude,
		check:      "CheckFormulas",
		batchType:  "FormulaBatch",
		writeBatch: writeFormulaBatch,
	}
	return kind.source(first, count, perKernel)
}

func writeFormulaBatch(out *strings.Builder, start, end int) (literal string) {
	var names strings.Builder
	for seed := start; seed < end; seed++ {
		newFormula(out, seed).function(seed)
		fmt.Fprintf(&names, "f%d, ", seed)
	}

	w := writer{out: out}
	w.line("func kernel%d(t gpu.Thread, own []fuzz.Operands, same fuzz.Operands, out []uint64) {", start)
	w.line("switch t.BlockIdx().X {")
	for seed := start; seed < end; seed++ {
		w.line("case %d:", seed-start)
		w.line("out[t.Global().X] = f%d(own[t.ThreadIdx().X], same)", seed)
	}
	w.line("}\n}")
	return fmt.Sprintf("{%d, kernel%[1]d, []fuzz.Formula{%s}}", start, &names)
}

const formulaPrelude = `package main

import (
	"math"
	"math/bits"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

func bit(set bool) int { return pick(set, 1, 0) }

// number replaces NaN, whose sign and payload may differ.
func number[T float32 | float64](x T) T { return pick(x == x, x, 1) }

// within keeps a float where Go defines its conversion.
func within[T float32 | float64](x, below, above T) T { return pick(x > below && x < above, x, 0) }

func high(hi, _ uint64) uint64  { return hi }
func high32(hi, _ uint32) uint32 { return hi }
func carry(_, out uint64) uint64 { return out }

func mix[T uint32 | uint64](x, y T) T { return x*3 + y }

func clampAndKeep(i int) int { return min(max(i, -5), 5) + i>>8 }

var _ = bits.Len
`

// formula writes one function, as a row of variables that are each one idiom:
//
//	v1 := -own.F
//	v2 := min(v1, same.G)
//	return canonical(float64(v2))
//
// It keeps to few types, idioms and constants, so that those which make a larger pattern meet.
type formula struct {
	writer
	types    []string
	sources  string // the parameters that operands come from
	declared int    // how many variables there are so far

	// These are by type, and grow as the formula does.
	variables, idioms, constants map[string][]string
}

const (
	formulaDepth     = 3 // of idioms within idioms
	constantsPerType = 3
)

func newFormula(out *strings.Builder, seed int) *formula {
	f := &formula{
		writer:    writer{Rand: newRandom(seed, formulaStream), out: out},
		variables: map[string][]string{},
		idioms:    map[string][]string{},
		constants: map[string][]string{},
	}
	all := slices.Concat(numbers, []string{"float32", "float32", "float64", "uint32"})
	f.types = []string{f.among(all...), f.among(all...)}
	f.sources = f.among("own", "own same", "own same", "same")
	return f
}

func (f *formula) function(seed int) {
	f.line("func f%d(own, same fuzz.Operands) uint64 {", seed)
	t := f.among(f.types[0], f.types[1], "bool")
	result := f.compute(t, formulaDepth)
	switch t {
	case "bool":
		f.line("return uint64(bit(%s))", result)
	case "float32":
		f.line("return canonical(float64(%s))", result)
	case "float64":
		f.line("return canonical(%s)", result)
	default:
		f.line("return uint64(%s)", result)
	}
	f.line("}")
}

// placeholder matches the gaps in an idiom, which idioms.go explains.
var placeholder = regexp.MustCompile(`\$[a-zA-Z]`)

// compute declares a variable of type t, from idioms nested depth deep, and returns its name.
func (f *formula) compute(t string, depth int) string {
	operandType := t
	if t == "bool" {
		operandType = f.among(f.types...)
	}
	shift := f.shift(operandType)

	// A placeholder that stands twice in an idiom gets the same text both times.
	filled := map[string]string{
		"$T": operandType,
		"$s": strconv.Itoa(shift),
		"$r": strconv.Itoa(width(operandType) - shift),
		"$W": "",
		"$N": "",
	}
	if t == "float32" {
		filled["$W"] = "float64"
		filled["$N"] = "float32"
	}
	text := placeholder.ReplaceAllStringFunc(f.idiom(t), func(gap string) string {
		if _, ok := filled[gap]; !ok {
			filled[gap] = f.fill(gap, operandType, depth-1)
		}
		return filled[gap]
	})

	f.declared++
	name := fmt.Sprint("v", f.declared)
	f.line("%s := %s", name, text)
	f.variables[t] = append(f.variables[t], name)
	return name
}

// shift returns a number of bits below the width of t. It is often whole bytes, for which a GPU has instructions.
func (f *formula) shift(t string) int {
	bits := 1 + f.IntN(width(t)-1)
	if bits > 8 && f.oneIn(2) {
		bits &^= 7
	}
	return bits
}

// idiom returns one of the few that this formula uses for results of type t.
func (f *formula) idiom(t string) string {
	if f.idioms[t] == nil {
		families := familiesFor(t)
		for range 1 + f.IntN(4) {
			family := families[f.IntN(len(families))]
			for range 3 {
				f.idioms[t] = append(f.idioms[t], f.among(family...))
			}
		}
	}
	return f.among(f.idioms[t]...)
}

// fill returns the text for a placeholder, in an idiom whose operands have type t.
func (f *formula) fill(gap, t string, depth int) string {
	switch gap {
	case "$k", "$l":
		return f.constant(t)
	case "$p", "$q":
		return f.condition(t, depth)
	case "$i":
		return f.value(f.among(integers...), depth)
	case "$x":
		return f.value("float64", depth)
	case "$f":
		return f.value("float32", depth)
	}
	return f.value(t, depth)
}

func (f *formula) condition(t string, depth int) string {
	if depth < 0 {
		return fmt.Sprintf("(%s < %s)", f.operand(t), f.operand(t))
	}
	return f.compute("bool", depth)
}

// value returns anything of type t. The more depth is left, the likelier it is a further idiom.
func (f *formula) value(t string, depth int) string {
	switch choice := f.IntN(12); {
	case choice < 2 && len(f.variables[t]) > 0:
		return f.among(f.variables[t]...)
	case choice == 2:
		return f.constant(t)
	case choice >= 9-3*depth && depth > 0:
		return f.compute(t, depth)
	}
	return f.operand(t)
}

// operand returns a field of [Operands], as a t.
func (f *formula) operand(t string) string {
	source := f.choose(f.sources)
	switch t {
	case "float32":
		return source + "." + f.choose("F G")
	case "float64":
		return source + "." + f.choose("X Y")
	}
	return fmt.Sprintf("%s(%s.%s)", t, source, f.choose("A B I J A B I J M N"))
}

func (f *formula) constant(t string) string {
	if len(f.constants[t]) < constantsPerType {
		f.constants[t] = append(f.constants[t], f.newConstant(t))
	}
	return f.among(f.constants[t]...)
}

// newConstant hides the number from Go's compiler, which would refuse one that does not fit t.
func (f *formula) newConstant(t string) string {
	if isFloat(t) {
		sign := f.among("", "", "-")
		number := f.choose("0 0 0 1 1 2 0.5 4 3 0.1 1e-40 1e300 1<<24 math.Inf(1) math.NaN()")
		return fmt.Sprintf("%s(%shide[float64](%s))", t, sign, number)
	}

	const common = "0 1 2 3 5 7 10 16 31 32 127 255 256 0xff00 0xffff 1<<31 1<<32 1<<32-1 0xff00ff00ff00ff"
	operator := f.among("", "", "", "-", "^")
	topBit, anyBit, anyNumber := width(t)-1, f.IntN(width(t)), f.Uint64()
	number := f.choose(common + fmt.Sprintf(" 1<<%d 1<<%[1]d-1 1<<%d %d", topBit, anyBit, anyNumber))
	return fmt.Sprintf("%s(%shide[uint64](%s))", t, operator, number)
}

// width returns the bits of a number type.
func width(t string) int {
	bits, err := strconv.Atoi(strings.TrimLeftFunc(t, unicode.IsLetter))
	if err != nil { // int and uint name none
		return 64
	}
	return bits
}
