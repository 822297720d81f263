package shipped

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
)

// Version is that of the format which this release writes.
const Version = 2

// DataFile is the name of the embedded file. It holds a line with the version, and then a [Bundle] as gzipped JSON.
const DataFile = "weft_gen.bin"

// GoFile is the name of the generated Go file, which embeds [DataFile] and the source in and below its folder.
const GoFile = "weft_gen.go"

// SourceFile is the name of the generated Go file by which a package that lies elsewhere embeds its own source.
const SourceFile = "weft_gen_source.go"

// GoFilePattern matches the Go files of a folder, but for those that the go command ignores, such as an editor's locks.
const GoFilePattern = "[^._]*.go"

// header is the first line of [DataFile].
const header = "weft kernels, format %d\n"

// firstPlan is the plan of a kernel that does not state one.
const firstPlan = 1

// Bundle is the kernels of one package.
type Bundle struct {
	Format int `json:"-"` // the version of the file that it was decoded from

	Archs   []string // what the flag -arch of "weft gen" named
	Module  string   // the path of the package's module; not in format 1
	Kernels []*Kernel
}

// Kernel is a kernel or the body of a loop, compiled for some options, and for the functions and types among its
// arguments.
type Kernel struct {
	Key

	// PlanVersion is the [abi.PlanVersion] that the code was built for, which says where in the frame it expects
	// its arguments. The first release did not store it, and [Decode] fills in plan 1 for what that one wrote.
	PlanVersion int

	// These tell whether it is stale. Format 1 has only the first.
	Sources  []Source          // the lines and files that it was made from
	Packages []Package         // what gives those lines their meaning
	Platform map[string]string // the values of GOOS and GOARCH, where its code names them

	// Layouts has the types of the standard library that its closures lead to. See [Layouts].
	Layouts map[string]string `json:",omitzero"`

	// Release is that of Go, as [ReleaseOf] gives it, if its package variables lead to types of the standard library.
	Release string `json:",omitzero"`

	// Found has the funcs that the code can find in the data. The Type of each is that of what holds it.
	Found []Func `json:",omitzero"`

	Info     abi.Info  // what holds for all variants
	Variants []Variant // the most specialised first

	Choices     []Choice        `json:",omitzero"` // what the autotuner launches where this kernel is the default
	Fingerprint abi.Fingerprint `json:",omitzero"` // set if it is the winner of some choice

	home *embedded // set if the running program has it
}

// Key is what a launch must match.
type Key struct {
	Func     Func
	Bindings []Binding // one for each func or interface in the argument frame, in order
	Options  abi.Options
	Links    []string // the inputs of weft.Link, as settings.Settings.LinkNames gives them

	// Inner is what some of the funcs and interfaces in its closures must hold. The code finds the others as data.
	Inner []Inner `json:",omitzero"`
}

// Inner is what a func or an interface holds that a closure has captured.
type Inner struct {
	Root int64 // as in [abi.Inner]
	Path []int // the index of a variable among those that the closure captures, and then in each closure below
	Binding
}

// Func identifies a func value, by what both its source and the running program show.
type Func struct {
	Name     string  // as the runtime names it, or as settings.Named does; empty for a literal
	Line     int     // of the declaration, or 0 if that is not to be compared
	Type     string  // its [TypeText]
	TypeArgs string  // only if Type does not determine them
	Places   []Place // where the value is made, if it is a literal or is made in generic code

	// Instance tells apart the instances of generic code that make a literal or a method value.
	Instance executable.Instance `json:",omitzero"`

	// Method is set for a method value, in the place of Name.
	Method Method `json:",omitzero"`
}

// Method identifies the method of a method value.
type Method struct {
	Name     string
	Receiver string // the [TypeText] of what the value holds
	Symbol   string // the linker's name for the method, as [Canonical] gives it
}

// Place is a line of a file.
type Place struct {
	Path    string // relative to the bundle's folder, or if Foreign, to the root of its module
	Line    int
	Foreign bool // the file belongs to another module than the bundle
}

// Binding is what a func or interface argument holds. The argument is nil if neither field is set.
type Binding struct {
	Func *Func  // the function in a func argument
	Type string // the [TypeText] of the value in an interface argument
}

// Source is what a file, or some lines of it, held when a kernel was generated.
type Source struct {
	// Path is relative to the bundle's folder. For a file of another module, it is the import path of the file's
	// package, followed by the file's name.
	Path string

	First, Last int    // the lines, counted from 1; if Last is 0, the whole file is meant
	Hash        string // see [Source.HashOf]
	Module      string // "path@version" for a file of another module, and otherwise ""
}

// Package is a Go package in which an edit, or another build tag, could change what a kernel does.
type Package struct {
	Path      string   // its import path
	IsMain    bool     // it is a command
	Dir       string   // its folder, as in [Source.Path]
	Module    Module   // zero for the bundle's own
	ExtraTags []string // the build tags that chose its files, besides those of the build
	Swapped   []string `json:",omitzero"` // the files that were taken or left against those tags, to do without assembly
	Embedded  bool     // the program is to carry all of its Go files
	Interest
	Files []File // all Go files of its folder
}

// Module says where the source of a module comes from.
type Module struct {
	Path    string
	Version string // "" for a folder, which can be edited
	Replace string // the module or folder that go.mod puts in its place, or ""
}

// Interest is the names that matter to a kernel in one package. It decides what goes into [File.Outline].
type Interest struct {
	Members  []string          // those that the kernel's code may name
	Methods  []string          // the names by which it may call methods of those
	Followed []string          // variables that it reads and functions that write them, of any package
	Bodies   []string          // the functions and methods among Members and Methods whose whole text matters
	Imports  map[string]string // the names of the packages that its code may name, by import path

	// AllImports says that a variable is followed which any newly imported package could write.
	AllImports bool
}

// File is a Go file of a [Package].
type File struct {
	Name       string
	Hash       string // of its text
	Outline    string // a hash of what it says about the package's [Interest], or "" if that is nothing
	Constraint string // its //go:build line, if it has one
	Cgo        bool   // it imports "C"
	Built      bool   // it was compiled, as the build tags were for "weft gen"
}

// Variant is machine code for an architecture, or PTX for that one and all later.
type Variant struct {
	Assumes abi.Launch // what must hold for a launch that uses it
	Arch    string     // such as sm_90
	IsPTX   bool
	abi.Binary
}

// CheckPlan returns an error if this release cannot lay out arguments as the kernel's code expects them.
// Such code must never run: it would take whatever lies at its offsets for pointers and lengths.
func (k *Kernel) CheckPlan() error {
	if k.PlanVersion < firstPlan || k.PlanVersion > abi.PlanVersion {
		return fmt.Errorf("the generated code takes its arguments by plan %d, and this Weft knows up to %d; "+
			"upgrade Weft", k.PlanVersion, abi.PlanVersion)
	}
	return nil
}

// Encode returns the content of [DataFile].
func (b *Bundle) Encode() ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, header, Version)

	zip := gzip.NewWriter(&out)
	encodeErr := json.NewEncoder(zip).Encode(b)
	closeErr := zip.Close()
	return out.Bytes(), errors.Join(encodeErr, closeErr)
}

// Decode is the inverse of [Bundle.Encode]. It accepts kernels of any plan, so that one which this release cannot
// run does not keep the others from running.
func Decode(data []byte) (*Bundle, error) {
	firstLine, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	if _, err := fmt.Sscanf(string(firstLine)+"\n", header, &version); err != nil {
		return nil, errors.New(DataFile + " was not written by weft gen")
	}
	if version < 1 || version > Version {
		return nil, fmt.Errorf("%s has format %d, and this Weft reads up to %d; upgrade Weft",
			DataFile, version, Version)
	}

	bundle, err := decodeBody(body)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", DataFile, err)
	}
	bundle.Format = version
	for _, k := range bundle.Kernels {
		if k.PlanVersion == 0 {
			k.PlanVersion = firstPlan
		}
		if k.Options.Tuning == (abi.Tuning{}) {
			k.Options.Tuning = firstTuning(&k.Func)
		}
	}
	return bundle, nil
}

// decodeBody reads the gzipped JSON that follows the header.
func decodeBody(body []byte) (*Bundle, error) {
	zip, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}

	// A json.Decoder would stop at the end of the value, and gzip tests its checksum only at the end of the stream.
	text, err := io.ReadAll(zip)
	if err != nil {
		return nil, err
	}

	bundle := new(Bundle)
	if err := json.Unmarshal(text, bundle); err != nil {
		return nil, err
	}
	return bundle, nil
}
