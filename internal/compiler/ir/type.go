package ir

import "math"

// Type is the type of a value. An integer type has no sign: the instruction says how its operands are read.
type Type uint8

// The types.
const (
	Void Type = iota // of an instruction that has no result, or several; see [OpResult]
	Bool
	I8
	I16
	I32
	I64
	F32
	F64
	Ptr
	Tile // stands for a tile of any shape and element; see [TileOp]
)

var typeTable = [...]struct {
	name  string
	size  int64 // in memory, in bytes
	isInt bool
}{
	Void: {name: "void"},
	Bool: {name: "bool", size: 1},
	I8:   {name: "i8", size: 1, isInt: true},
	I16:  {name: "i16", size: 2, isInt: true},
	I32:  {name: "i32", size: 4, isInt: true},
	I64:  {name: "i64", size: 8, isInt: true},
	F32:  {name: "f32", size: 4},
	F64:  {name: "f64", size: 8},
	Ptr:  {name: "ptr", size: 8},
	Tile: {name: "tile", size: 8},
}

func (t Type) String() string { return typeTable[t].name }

// Size is the number of bytes that t takes in memory.
func (t Type) Size() int64 { return typeTable[t].size }

// Bits is the width of t in a register.
func (t Type) Bits() int64 {
	if t == Bool {
		return 1
	}
	return t.Size() * 8
}

// IsInt reports whether t is I8, I16, I32 or I64.
func (t Type) IsInt() bool { return typeTable[t].isInt }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// IntType returns the integer type of that many bytes, or Void if there is none.
func IntType(size int64) Type {
	switch size {
	case 1:
		return I8
	case 2:
		return I16
	case 4:
		return I32
	case 8:
		return I64
	}
	return Void
}

// TypesOf returns the type of each value.
func TypesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

// Wrap returns the one form in which a constant of type t is held in 64 bits, so that equal constants compare equal.
// An integer is extended with its sign: the I8 255 is held as -1. All else is extended with zeros.
func (t Type) Wrap(bits int64) int64 {
	if t.IsInt() {
		unused := 64 - t.Bits()
		return bits << unused >> unused
	}
	return int64(t.Unsigned(bits))
}

// Unsigned reads a constant of type t as an unsigned number.
func (t Type) Unsigned(bits int64) uint64 {
	unused := 64 - t.Bits()
	return uint64(bits) << unused >> unused
}

// MinInt is the least signed value of an integer type.
func (t Type) MinInt() int64 { return -1 << (t.Bits() - 1) }

// MaxInt is the greatest signed value of an integer type.
func (t Type) MaxInt() int64 { return ^t.MinInt() }

// FloatBits returns the bits of x, rounded to the float type t.
func FloatBits(t Type, x float64) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

// FloatOf returns the number that bits stand for in the float type t.
func FloatOf(t Type, bits int64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}

func boolBits(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
