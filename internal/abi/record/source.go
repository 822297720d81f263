package record

import _ "embed"

// LayoutSource is the text of layout.go. The compiler builds it into every kernel, so that the device writes
// the very types that the host reads.
//
// It moves the text into its own package by replacing the first "package record" there, so no comment in the file
// may have those words before the package clause does.
//
//go:embed layout.go
var LayoutSource []byte

// HeapSource is the text of heap.go, for the same use.
//
//go:embed heap.go
var HeapSource []byte
