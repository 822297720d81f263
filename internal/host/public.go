package host

import (
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// PublicTypes recognises types of package weft, which this package cannot import, and so cannot name.
// Package weft hands it to each kernel.
type PublicTypes interface {
	// Buffer returns the buffer and T if arg is a *weft.Buffer[T]. The buffer may be nil, as arg may be a nil
	// pointer. For any other argument elem is nil.
	Buffer(arg any) (b *Buffer, elem reflect.Type)

	// BufferValue is Buffer for a valid reflect.Value. It saves the copy that v.Interface may allocate.
	BufferValue(v reflect.Value) (b *Buffer, elem reflect.Type)

	// ViewValue takes a valid v apart if it is a weft.View.
	ViewValue(v reflect.Value) (parts ViewParts, ok bool)
}

// Compiler is the way from a function's source to its code. Package weft hands it to each kernel: the real
// compiler, or in a program that is built with weft_nojit, one that only says that there is none.
type Compiler interface {
	// Analyse finds a function's source and runs the front end on it.
	Analyse(job Job) (abi.Front, error)

	// Recall returns what [abi.Front.Remember] would, without running the front end. It reports false unless an
	// earlier build has left the same basis in memo.
	Recall(memo abi.Memo, key string, funcs []executable.Func) (abi.Basis, bool)

	// LinkAgain builds the running program, of which fn is a part, into a file that has symbols.
	LinkAgain(fn executable.Func, file string) error

	// Explain turns the compiler's refusal of a function into a *weft.CompileError.
	// It returns any other error, and nil, as it is.
	Explain(function string, err error) error

	// ParamNames returns the names of a kernel's parameters after the thread, or nil if its source is not found.
	ParamNames(kernel reflect.Value) []string
}

// Job is a function for [Compiler.Analyse].
type Job struct {
	abi.Subject
	Name     string // of the function, for errors
	Settings *settings.Settings

	// NeedsToolkit says that machine code will be asked for, so that it pays to start loading NVIDIA's compiler.
	NeedsToolkit bool
}
