package executable

import (
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"unsafe"
)

// Func is what the runtime knows about a func value. It holds nothing that the value captures.
type Func struct {
	PC   uintptr      // the address of its first instruction
	Type reflect.Type // nil if it is not known
	Name string       // with type arguments shown as [...], as in main.add[...]
	File string       // "" if the runtime does not say
	Line int          // of the func keyword

	Closure *Closure // nil if [ClosureOf] fails
	Dict    uintptr  // instances of a generic function may share their code, and this tells them apart
}

// FuncOf describes a func value that is not nil.
func FuncOf(fn reflect.Value) Func { return FuncAt(wordIn(fn), fn.Type()) }

// wordIn returns the word that a variable would hold for fn. Package reflect gives only the address of the code.
func wordIn(fn reflect.Value) unsafe.Pointer {
	if fn.CanInterface() {
		boxed := fn.Interface()
		return (*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1]
	}

	// It is an unexported field. The Value holds either the word, or the address of the field.
	held := reflect.ValueOf(fn).FieldByName("ptr").UnsafePointer()
	if *(*uintptr)(held) == fn.Pointer() {
		return held
	}
	return *(*unsafe.Pointer)(held)
}

// FuncAt is [FuncOf] for the word that a func variable holds. T is the variable's type, and may be nil.
func FuncAt(value unsafe.Pointer, t reflect.Type) Func {
	described := funcAtEntry(*(*uintptr)(value))
	described.Type = t
	if c, err := ClosureOf(value); err == nil {
		described.Closure = c
		described.Dict = c.Dict(value)
	}
	return described
}

// funcAtEntry returns what follows from the address of a function's code.
func funcAtEntry(entry uintptr) Func {
	described := Func{PC: entry}
	frame, found := ownFrame(entry)
	if !found {
		described.Name = runtime.FuncForPC(entry).Name()
		return described
	}
	described.Name = frame.Function
	described.File = frame.File
	described.Line = startLine(frame)
	return described
}

// ownFrame describes the first instruction that belongs to the function at entry itself. The very first ones may
// come from an inlined callee, and would give that callee's name and file.
func ownFrame(entry uintptr) (frame runtime.Frame, found bool) {
	for pc := entry; ; pc++ {
		// CallersFrames expects return addresses, and so describes the byte before the one that it is given.
		frame, _ = runtime.CallersFrames([]uintptr{pc + 1}).Next()
		if frame.Entry != entry { // past the end of the function
			return runtime.Frame{}, false
		}
		if frame.Func != nil { // which is nil for inlined code
			return frame, true
		}
	}
}

// startLine returns the line of the func keyword of a frame's function.
//
// The line of an instruction will not do: even the first may have a line of the body, and -cover moves it.
// The runtime knows the right one, but keeps it in an unexported field. Should a release of Go drop that field,
// the instruction's line is the best there is.
func startLine(frame runtime.Frame) int {
	start := reflect.ValueOf(frame).FieldByName("startLine")
	if start.CanInt() && start.Int() > 0 {
		return int(start.Int())
	}
	return frame.Line
}

// mainMain is the program's main function. Every executable has one, which makes it a fixed point in the code.
//
//go:linkname mainMain main.main
func mainMain()

// MainFile returns the file that holds the program's main function.
func MainFile() string { return funcAtEntry(reflect.ValueOf(mainMain).Pointer()).File }

// Offset returns the function's distance from main.main. Unlike its address, that is the same in every run,
// wherever the system has loaded the executable.
func (f Func) Offset() uintptr { return f.PC - reflect.ValueOf(mainMain).Pointer() }

// Key tells f from all other functions of the executable, and from other instances of the same. It is the same in
// every run.
func (f Func) Key() string {
	switch {
	case f.Closure == nil:
		return fmt.Sprintf("%x %v", f.Offset(), f.Type)
	case f.Dict != 0:
		return fmt.Sprintf("%x %x", f.Offset(), f.Dict-f.PC)
	}
	return fmt.Sprintf("%x", f.Offset())
}

// nestedName matches the names of functions that are made inside another. The last part is a number, or "func" and a
// number, and at least the package and the outer function come before it:
//
//	main.run.func1          a literal
//	main.run.func1.2        a literal in that
//	main.run.func1.make.1   one whose function, make, has been inlined into that
//	main.run-range1.1       one in the body of a loop over a function
var nestedName = regexp.MustCompile(`\.[^/]+\.(func)?\d+$`)

// IsNested reports whether the compiler made the function inside another: a literal, or the wrapper for an
// instance of a generic function or method. Its name does not identify such a function, since that depends on what
// has been inlined, and on the release of Go.
func (f Func) IsNested() bool { return nestedName.MatchString(f.Name) }

// loopBodyName matches the end of names such as main.run-range1.
var loopBodyName = regexp.MustCompile(`-range\d+$`)

// IsLoopBody reports whether the compiler made the function from the body of a loop over a function.
func (f Func) IsLoopBody() bool { return loopBodyName.MatchString(f.Name) }

// IsMethodValue reports whether f is x.M, and has the method's name. In generic code it may be nested instead.
func (f Func) IsMethodValue() bool { return strings.HasSuffix(f.Name, "-fm") }

// IsWrapper reports whether f is known to be the Go compiler's own code, which only calls a function or a method.
func (f Func) IsWrapper() bool { return f.Closure != nil && f.Closure.isWrapper }
