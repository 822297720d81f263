package language_test

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weft-gpu/weft/gpu"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func digest(s string) (sum int) {
	for i := range len(s) {
		sum = 31*sum + int(s[i])
	}
	return sum
}

// spoil would see its own write if the string shared the bytes.
func spoil(s string, b []byte) int {
	clear(b)
	return digest(s)
}

func convertStrings(x int64) [7]int {
	b := [6]byte{'a', byte(x), byte(x >> 8), 0xC3, 0xA9}
	n := int(x & 3)
	kept := string(b[n:])
	b[3]++
	return [7]int{
		digest(string(rune(x))), digest(string(byte(x))), utf8.RuneCount(b[n:]), bytes.Count(b[:], nil), digest(kept),
		digest(strconv.FormatInt(x, 7)[:1]), spoil(string(b[n:]), b[:]),
	}
}

func TestStringConversions(t *testing.T) {
	Unary(t, "all", convertStrings, append(Ints[int64](), 0x7FF, 0x800, 0xD800, 0xFFFF, 0x10000, 0x10FFFF, 0x110000))
}

type column struct {
	Offsets []int32
	Bytes   []byte
}

func (c column) at(i int) []byte { return c.Bytes[c.Offsets[i]:c.Offsets[i+1]] }

func compareRows(_ gpu.Thread, c column, out *[4]bool) {
	same, before := string(c.at(0)) == string(c.at(1)), string(c.at(2)) < string(c.at(0))
	hasPrefix := strings.HasPrefix(string(c.at(2)), string(c.at(0)))
	known := false
	switch string(c.at(1)) {
	case "x", "y":
	case "ab":
		known = true
	}
	*out = [4]bool{same, before, hasPrefix, known}
}

func TestBytesComparedAsStrings(t *testing.T) {
	c := column{Offsets: []int32{0, 2, 4, 7}, Bytes: []byte("abababc")}
	Run(t, Case{
		Name: "rows", Kernel: compareRows,
		Args: []any{c, new([4]bool)}, Want: []any{&[4]bool{true, false, true, true}},
	})
}

func changeConvertedBytes(n int) (sum int) {
	b := []byte("some bytes")[:n]
	before := string(b)
	for i := 0; before != "" && i < n; i++ {
		b[i]++
	}
	return digest(before) + 3*digest(string(b)) + 5*spoil(string(b), b)
}

func TestStringThatNeedsACopy(t *testing.T) {
	Unary(t, "changed", changeConvertedBytes, Count(0, 11))
}
