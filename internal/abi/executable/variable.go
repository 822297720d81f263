package executable

// Nothing in a running program tells where a package variable is, but the linker's table of symbols does. The commands
// "go run" and "go test" leave that out. It can then be read from a twin: the same program, linked again.

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Symbols has the package variables of the running program, by the linker's names for them.
// It holds for every run of one executable, wherever the system loads that.
type Symbols map[string]Symbol

// Symbol is where a variable lies.
type Symbol struct {
	Offset int64 // from the variable anchor
	Size   int64
}

// anchor is a variable whose address is known both at run time and from its symbol.
var anchor byte

// Address returns the address of the variable.
func (s Symbol) Address() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(&anchor), s.Offset) }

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
func OwnSymbols() (Symbols, error) {
	own, err := elf.Open(Path())
	if err != nil {
		return nil, fmt.Errorf("reading the executable: %w", err)
	}
	defer own.Close()
	return symbolsIn(own)
}

// TwinSymbols reads the symbols of another file, if that has its variables where the executable has.
func TwinSymbols(path string) (Symbols, error) {
	own, err := elf.Open(Path())
	if err != nil {
		return nil, fmt.Errorf("reading the executable: %w", err)
	}
	defer own.Close()
	twin, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer twin.Close()

	if !areTwins(own, twin) {
		return nil, errors.New("its source no longer gives the same machine code")
	}
	return symbolsIn(twin)
}

// areTwins reports whether two files have the same machine code, and their variables in the same places.
// The code holds the address of each variable that it uses, so none of those can have moved.
func areTwins(a, b *elf.File) bool {
	for _, name := range []string{".text", ".noptrdata", ".data", ".bss", ".noptrbss"} {
		ofA, ofB := a.Section(name), b.Section(name)
		if ofA == nil || ofB == nil || ofA.Addr != ofB.Addr || ofA.Size != ofB.Size {
			return false
		}
	}
	codeOfA, errOfA := a.Section(".text").Data()
	codeOfB, errOfB := b.Section(".text").Data()
	return errOfA == nil && errOfB == nil && bytes.Equal(codeOfA, codeOfB)
}

func symbolsIn(file *elf.File) (Symbols, error) {
	all, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("reading the executable's symbols: %w", err)
	}

	found := Symbols{}
	for _, s := range all {
		isWritable := int(s.Section) < len(file.Sections) && file.Sections[s.Section].Flags&elf.SHF_WRITE != 0
		isGenerated := strings.Contains(s.Name, ":") || strings.Contains(s.Name, "..") // as in main..inittask
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && isWritable && !isGenerated {
			found[s.Name] = Symbol{Offset: int64(s.Value), Size: int64(s.Size)}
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
