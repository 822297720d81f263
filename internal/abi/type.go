package abi

import (
	"reflect"
	"strings"
)

// Type describes a Go type, as far as the rule for arguments needs it. [TypeOf] describes a type of the running
// program, and package gotypes one in source. Types from the two must not be mixed in one call.
//
// Types may refer to themselves, so a description hands out its parts only when it is asked for them. As in reflect,
// a method may panic if the type is not of the kind that the method is for.
type Type interface {
	// Kind returns the kind of the underlying type.
	Kind() reflect.Kind
	// PkgPath returns the path of the package that declares the type. It is empty for a type that has no name,
	// and for those of the language itself: int, error, unsafe.Pointer.
	PkgPath() string
	// Name returns the name of a type that has a PkgPath, with its type arguments as the linker writes them.
	Name() string
	// String returns the type as a message shows it.
	String() string

	// Size returns the bytes that a value takes on the host, which are the same on a device.
	Size() int64
	// Align returns the number of which a value's address is a multiple.
	Align() int64

	// Elem returns the type of the elements of an array, slice, string, map or channel, or of what a pointer points to.
	Elem() Type
	// Len returns the length of an array.
	Len() int64
	// Fields returns the fields of a struct. The caller must not change the list.
	Fields() []Field
	// Offsets returns where each field of a struct lies in it.
	Offsets() []int64
	// Signature returns the parameters and results of a func.
	Signature() (params, results []Type)
	// HasMethods reports whether an interface asks for any method.
	HasMethods() bool
	// Key returns the type of a map's keys.
	Key() Type
	// Marks returns what tells the type from others of the same parts: a channel's direction, "..." for a variadic
	// func, and the tags of a struct. It is "" for a type that has none of these.
	Marks() string

	// Identical reports whether the other is the same type.
	Identical(other Type) bool
	// AssignableTo reports whether Go lets a value of this type be assigned to a variable of the other.
	AssignableTo(other Type) bool
	// Slice returns the type of a slice of this type.
	Slice() Type
}

// Field is a field of a struct.
type Field struct {
	Name string
	Type Type
}

// ModulePath is that of Weft's module, and of its root package.
const ModulePath = "github.com/weft-gpu/weft"

// The names by which the rule knows the types of packages weft and gpu, which it cannot import.
const (
	rootPath   = ModulePath
	gpuPath    = rootPath + "/gpu"
	tilePath   = rootPath + "/tile"
	threadName = "Thread"
)

// IsThread reports whether t is gpu.Thread.
func IsThread(t Type) bool {
	return t.PkgPath() == gpuPath && t.Name() == threadName
}

// IsTileBlock reports whether t is tile.Block.
func IsTileBlock(t Type) bool { return t.PkgPath() == tilePath && t.Name() == "Block" }

// IsTile reports whether t is an instance of tile.Tile.
func IsTile(t Type) bool { return t.PkgPath() == tilePath && strings.HasPrefix(t.Name(), "Tile[") }

// isNumber reports whether a kind is one of the integers, floats or complex numbers.
func isNumber(kind reflect.Kind) bool {
	return reflect.Int <= kind && kind <= reflect.Complex128
}

// NotPlain returns the part of t that keeps it from being plain data, or nil if it is plain.
//
// Plain data is booleans and numbers, and arrays and structs of them. It holds no address, so a copy of its bytes
// means the same on a device as on the host.
func NotPlain(t Type) Type {
	trail := NotPlainTrail(t)
	if trail == nil {
		return nil
	}
	return trail[0]
}

// NotPlainTrail returns what [NotPlain] does, followed by the arrays and structs that hold it, from the inside out.
// For [4]struct{ name string } that is the string, the struct and the array. It returns nil for plain data.
func NotPlainTrail(t Type) []Type {
	switch kind := t.Kind(); {
	case kind == reflect.Bool || isNumber(kind):
		return nil

	case kind == reflect.Array:
		if trail := NotPlainTrail(t.Elem()); trail != nil {
			return append(trail, t)
		}
		return nil

	case kind == reflect.Struct:
		for _, field := range t.Fields() {
			if trail := NotPlainTrail(field.Type); trail != nil {
				return append(trail, t)
			}
		}
		return nil
	}
	return []Type{t}
}
