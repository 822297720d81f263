// Package standin holds Go that a GPU runs in place of parts of the standard library: those that need reflection, the
// runtime or the operating system for a job that can be done without.
//
// The file std_math_big.go joins package math/big, and so may use its unexported names; and likewise the others. Each
// function, method or type in it takes the place of the package's own of the same name, if there is one. The rest of
// the package runs as it is. The host never runs these files, and the go command does not build them.
//
// A stand-in must fit every release of Go that Weft supports, so it should lean on as few unexported names as it can.
// One that does not type-check makes its callers refused. It may import only what its package already depends on.
//
// A function without a body is one that package lower expands, since it needs to know types.
//
// The package imports nothing of Weft.
package standin
