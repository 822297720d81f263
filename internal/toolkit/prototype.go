package toolkit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Prototypes returns the functions that an input defines, each with its prototype as a cubin records it:
// the result and then the parameters, as v (void), i and l (32 and 64 bits), f and d (floats, where the
// input tells), or b and a size. Code that is left for link-time optimisation shows none.
func (t *Toolkit) Prototypes(in Input, arch string) (map[string]string, error) {
	found := map[string]string{}
	if in.Kind == Archive { // the linker would take only the members that are needed
		for _, member := range archiveMembers(in.Data) {
			some, _ := t.Prototypes(Input{Object, in.Name, member}, arch) // a member may hold no device code
			maps.Copy(found, some)
		}
		return found, nil
	}
	if in.Kind == LTOIR {
		return found, nil
	}
	image, _, err := t.Link([]Input{in}, []string{"-arch=" + arch, "-r", "-no-cache"})
	if err != nil || len(image) == 0 {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, fmt.Errorf("reading the symbols of %s: %w", in.Name, err)
	}
	symbols, _ := file.Symbols() // without the first, which is null
	names, entries := sectionData(file, ".strtab"), sectionData(file, ".nv.prototype")
	for entry := range slices.Chunk(entries[:len(entries)&^7], 8) {
		symbol, at := int(binary.LittleEndian.Uint32(entry))-1, int(binary.LittleEndian.Uint32(entry[4:]))
		if symbol >= 0 && symbol < len(symbols) && at < len(names) && symbols[symbol].Section != elf.SHN_UNDEF {
			text, _, _ := bytes.Cut(names[at:], []byte{0})
			found[symbols[symbol].Name] = strings.TrimPrefix(string(text), "#")
		}
	}
	return found, nil
}

func sectionData(file *elf.File, name string) []byte {
	if section := file.Section(name); section != nil {
		data, _ := section.Data()
		return data
	}
	return nil
}

func archiveMembers(data []byte) (objects [][]byte) {
	const headerSize = 60
	data, _ = bytes.CutPrefix(data, []byte("!<arch>\n"))
	for len(data) >= headerSize {
		size, err := strconv.Atoi(strings.TrimSpace(string(data[48:58])))
		if data = data[headerSize:]; err != nil || size < 0 || size > len(data) {
			break
		}
		if bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
			objects = append(objects, data[:size])
		}
		data = data[min(size+size%2, len(data)):]
	}
	return objects
}
