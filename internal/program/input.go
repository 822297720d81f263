package program

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/weft-gpu/weft/internal/ir"
)

// Input is something to link with a kernel.
type Input = ir.LinkInput

var extensions = []string{".cu", ".ptx", ".cubin", ".fatbin", ".o", ".a", ".ltoir"}

// Extension returns what says which kind of input a name stands for.
func Extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// ReadInput reads an input from disk.
func ReadInput(path string) (Input, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Input{}, err
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return NewInput(path, data)
}

// NewInput checks an input's name, and makes text plain UTF-8.
func NewInput(name string, data []byte) (Input, error) {
	switch extension := Extension(name); {
	case !slices.Contains(extensions, extension):
		return Input{}, fmt.Errorf("cannot tell what %s holds: its name must end in one of %s", name, strings.Join(extensions, ", "))
	case extension == ".cu" || extension == ".ptx":
		data = plainText(data)
	}
	if len(data) == 0 {
		return Input{}, fmt.Errorf("%s is empty", name)
	}
	return Input{Name: name, Data: bytes.Clone(data)}, nil
}

func plainText(data []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\uFEFF' {
			units := make([]uint16, len(data)/2)
			_, _ = binary.Decode(data, order, units) // there are enough bytes
			data = []byte(string(utf16.Decode(units)))
		}
	}
	return bytes.ReplaceAll(bytes.TrimRight(bytes.TrimPrefix(data, []byte("\uFEFF")), "\x00"), []byte("\r\n"), []byte("\n"))
}
