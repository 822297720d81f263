// Package aot connects the files that "weft gen" writes to package weft. Programs do not call it themselves.
package aot

// This package is public only because generated code lives in users' modules, which cannot import an internal one.
// Users keep that code, so the signatures here can never change. Of Weft, it may import only package shipped.

import (
	"embed"
	"path"
	"runtime"
	"unsafe"

	"github.com/weft-gpu/weft/internal/store/shipped"
)

// Register makes a package's generated kernels available, and the source by which Weft tells whether those are stale.
// It returns a value so that it can run before any init function.
func Register(files embed.FS) bool {
	// The caller is the generated file. Stored paths are relative to its folder, and will be compared with paths that
	// the runtime gives. So the folder must come from the runtime too, whose names change with -trimpath.
	_, generatedFile, _, _ := runtime.Caller(1)
	shipped.Register(files, path.Dir(generatedFile))
	return true
}

// Variable tells where a package variable is that the generated kernels take from the program, under the name that they
// have for it. Like Register, it returns a value so that it can run before any init function.
func Variable[T any](name string, address *T) bool {
	shipped.RegisterVariable(name, unsafe.Pointer(address), unsafe.Sizeof(*address))
	return true
}
