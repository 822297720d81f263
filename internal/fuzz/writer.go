package fuzz

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// helpers are functions that both kinds of program call.
const helpers = `
// hide keeps an expression from being constant.
func hide[T any](x T) T { return x }

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func canonical(x float64) uint64 { return pick(x == x, math.Float64bits(x), 1) }
`

var (
	integers = strings.Fields("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64")
	numbers  = append([]string{"float32", "float64", "int", "int", "int32"}, integers...)
)

// writer puts out source, and makes random choices for it.
type writer struct {
	*rand.Rand
	out *strings.Builder
}

func (w writer) line(format string, args ...any) { fmt.Fprintf(w.out, format+"\n", args...) }
func (w writer) choose(words string) string      { return w.among(strings.Fields(words)) }
func (w writer) among(list []string) string      { return list[w.IntN(len(list))] }
