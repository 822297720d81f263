package executable

// Nothing in a running program tells where a package variable is, but the linker's table of symbols does. The commands
// "go run" and "go test" leave that out. It can then be read from a twin: the same program, linked again.

import (
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"
)

// Symbols has the package variables of the running program, by the linker's names for them. A name that ends at the
// dot says that the program has code of that package.
//
// It holds for every run of one executable, wherever the system loads that.
type Symbols map[string]Symbol

// Find looks a variable up. Generated code calls a program's own package "main", also where that is being tested and so
// goes by its path.
func (all Symbols) Find(symbol string) (Symbol, bool) {
	name, isOfMain := strings.CutPrefix(symbol, "main.")
	if info, ok := debug.ReadBuildInfo(); ok && isOfMain && filepath.Base(MainFile()) == "_testmain.go" {
		symbol = SymbolOf(strings.TrimSuffix(info.Path, ".test"), name)
	}
	found, ok := all[symbol]
	return found, ok
}

// HasDropped reports whether the linker has left out a variable that it was given, as it does if no code uses it.
// One of a package that is not there at all may be elsewhere, and so may any if the program loads plugins.
func (all Symbols) HasDropped(symbol string) bool {
	_, isThere := all.Find(symbol)
	_, hasPackage := all.Find(packageOf(symbol))
	_, hasPlugins := all["plugin."]
	return !isThere && hasPackage && !hasPlugins
}

// packageOf returns the start of a symbol, up to the dot after its package's path.
func packageOf(symbol string) string {
	name, _, _ := strings.Cut(symbol, "[") // type arguments have paths too
	lastPart := strings.LastIndex(name, "/") + 1
	return name[:lastPart+strings.Index(name[lastPart:], ".")+1]
}

// Symbol is where a variable lies.
type Symbol struct {
	Offset int64 // from the variable anchor
	Size   int64
}

// anchor is a variable whose address is known both at run time and from its symbol.
var anchor byte

// Address returns the address of the variable. Under -race, Go would object to a step from one variable to another.
//
//go:nocheckptr
func (s Symbol) Address() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(&anchor), s.Offset) }

// SymbolAt describes a package variable whose address is known.
func SymbolAt(address unsafe.Pointer, size uintptr) Symbol {
	return Symbol{Offset: int64(uintptr(address) - uintptr(unsafe.Pointer(&anchor))), Size: int64(size)}
}

// SymbolOf returns the linker's name for a variable of the package with that path.
func SymbolOf(path, name string) string {
	var symbol strings.Builder
	lastPart := strings.LastIndex(path, "/")
	for i, c := range []byte(path) {
		if c <= ' ' || c > '~' || c == '%' || c == '"' || c == '.' && i > lastPart {
			fmt.Fprintf(&symbol, "%%%02x", c)
		} else {
			symbol.WriteByte(c)
		}
	}
	return symbol.String() + "." + name
}

// ErrStripped means that an executable has no table of symbols.
var ErrStripped = errors.New("the executable has no symbols")

// OwnSymbols reads the symbols of the executable.
func OwnSymbols() (Symbols, error) { return symbolsOf(Path(), Path()) }

// TwinSymbols reads the symbols of another file, if that has its variables where the executable has.
func TwinSymbols(path string) (Symbols, error) { return symbolsOf(Path(), path) }

// symbolsOf returns the variables of one file, by the table in another or the same.
func symbolsOf(ownPath, twinPath string) (Symbols, error) {
	own, err := elf.Open(ownPath)
	if err != nil {
		return nil, fmt.Errorf("reading the executable: %w", err)
	}
	defer own.Close()
	twin, err := elf.Open(twinPath)
	if err != nil {
		return nil, err
	}
	defer twin.Close()

	table, err := twin.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("reading the executable's symbols: %w", err)
	}
	code := span{addressOf(table, "runtime.text"), addressOf(table, "runtime.etext")}
	if code.start == 0 || code.end < code.start {
		return nil, ErrStripped
	}
	if twinPath != ownPath && !areTwins(own, twin, code) {
		return nil, errors.New("its source no longer gives the same machine code")
	}

	found := Symbols{}
	for _, s := range table {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			found[packageOf(s.Name)] = Symbol{}
		}
		isGenerated := strings.Contains(s.Name, ":") || strings.Contains(s.Name, "..") // as in main..inittask
		if isGenerated || int(s.Section) >= len(twin.Sections) {
			continue
		}
		if section := twin.Sections[s.Section]; slices.Contains(variableSections, section.Name) {
			address := own.Section(section.Name).Addr + s.Value - section.Addr
			found[s.Name] = Symbol{Offset: int64(address), Size: int64(s.Size)}
		}
	}

	origin, ok := found[SymbolOf(reflect.TypeFor[Symbol]().PkgPath(), "anchor")]
	if !ok {
		return nil, ErrStripped
	}
	for name, s := range found {
		found[name] = Symbol{Offset: s.Offset - origin.Offset, Size: s.Size}
	}
	return found, nil
}

// addressOf returns 0 for a name that the table lacks.
func addressOf(table []elf.Symbol, name string) uintptr {
	i := slices.IndexFunc(table, func(s elf.Symbol) bool { return s.Name == name })
	if i < 0 {
		return 0
	}
	return uintptr(table[i].Value)
}
