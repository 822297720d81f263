package executable

// A twin is the same program, linked again. It is seldom the same byte for byte: the text that describes the build has
// another length, which moves what follows, and the descriptors of types come in another order.
//
// What matters is that each variable has the same place within its section. The machine code shows that, since it has
// the address of every variable that it uses. So it must be the same but for addresses, and two that differ must
// either be the same place among the variables, or both be of something else.

import (
	"debug/elf"
	"encoding/binary"
	"slices"
)

// variableSections are those in which the linker puts package variables.
var variableSections = []string{".noptrdata", ".data", ".bss", ".noptrbss"}

// linked is what is compared of one file.
type linked struct {
	*elf.File
	code  []byte // that Go has made
	start uint64 // its address
}

// areTwins reports whether two files have their variables in the same places. Go's code lies at code in the second.
func areTwins(a, b *elf.File, code span) bool {
	for _, name := range append([]string{".text"}, variableSections...) {
		ofA, ofB := a.Section(name), b.Section(name)
		if ofA == nil || ofB == nil || ofA.Size != ofB.Size {
			return false
		}
	}

	offset := uint64(code.start) - b.Section(".text").Addr
	var both [2]linked
	for i, file := range []*elf.File{a, b} {
		text := file.Section(".text")
		both[i] = linked{File: file, code: make([]byte, code.end-code.start), start: text.Addr + offset}
		if _, err := text.ReadAt(both[i].code, int64(offset)); err != nil {
			return false
		}
	}

	for i := 0; i < len(both[0].code); i++ {
		if both[0].code[i] == both[1].code[i] {
			continue
		}
		end, ok := sameReference(&both[0], &both[1], i)
		if !ok {
			return false
		}
		i = end - 1
	}
	return true
}

// reference is the part of some machine code that gives an address.
type reference struct {
	target uint64
	rest   uint64 // its other bits
	end    int
}

// sameReference reports whether a byte of the code belongs to an address that means the same in both files, and returns
// where that ends. Instructions are not decoded, so it tries each place at which one could start.
func sameReference(a, b *linked, at int) (end int, ok bool) {
	const longest = 8
	for start := max(at-longest+1, 0); start <= at; start++ {
		ofA, isInA := a.referenceAt(start)
		ofB, isInB := b.referenceAt(start)
		if !isInA || !isInB || ofA.end <= at || ofA.rest != ofB.rest {
			continue
		}
		placeInA, isDataOfA := a.placeOf(ofA.target)
		placeInB, isDataOfB := b.placeOf(ofB.target)
		if isDataOfA && isDataOfB && placeInA == placeInB {
			return ofA.end, true
		}
	}
	return 0, false
}

func (l *linked) referenceAt(at int) (reference, bool) {
	code, pc := l.code[at:], l.start+uint64(at)
	switch {
	case l.Machine == elf.EM_X86_64 && len(code) >= 5:
		return referenceOnAMD64(code, pc, at)
	case l.Machine == elf.EM_AARCH64 && len(code) >= 8 && pc%4 == 0:
		return referenceOnARM64(code, pc, at)
	}
	return reference{}, false
}

// referenceOnAMD64 reads an operand that is relative to the instruction pointer: a byte that says so, and a distance.
// If a constant follows, the target comes out a few bytes short, in both files alike.
func referenceOnAMD64(code []byte, pc uint64, at int) (reference, bool) {
	const size, modeMask, relative = 5, 0xc7, 0x05
	distance := int32(binary.LittleEndian.Uint32(code[1:]))
	found := reference{target: pc + size + uint64(distance), rest: uint64(code[0]), end: at + size}
	return found, code[0]&modeMask == relative
}

// referenceOnARM64 reads an ADRP, which gives a page, and the addition, load or store that has the offset in that.
func referenceOnARM64(code []byte, pc uint64, at int) (reference, bool) {
	const pageBits, offsetBits = 0x60ffffe0, 0xfff << 10
	first, second := binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])
	pages := int32((first>>5&0x7ffff<<2|first>>29&3)<<11) >> 11

	offset := uint64(second & offsetBits >> 10)
	isAddition, isAccess := second&0xffc00000 == 0x91000000, second&0x3b000000 == 0x39000000
	if isAccess {
		offset <<= second >> 30 // it counts in units of what is accessed
	}
	found := reference{
		target: pc&^0xfff + uint64(pages)<<12 + offset,
		rest:   uint64(first&^pageBits)<<32 | uint64(second&^offsetBits),
		end:    at + 8,
	}
	return found, first&0x9f000000 == 0x90000000 && (isAddition || isAccess)
}

// place is an offset in one of variableSections. The zero value stands for all other data.
type place struct {
	section string
	offset  uint64
}

// placeOf reports false for an address that is in no data of the file, nor next to some.
func (l *linked) placeOf(address uint64) (_ place, isData bool) {
	const margin = 4
	for _, s := range l.Sections {
		if s.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR|elf.SHF_TLS) != elf.SHF_ALLOC {
			continue
		}
		if offset := address - s.Addr; offset < s.Size && slices.Contains(variableSections, s.Name) {
			return place{section: s.Name, offset: offset}, true
		}
		isData = isData || address+margin-s.Addr <= s.Size+margin
	}
	return place{}, isData
}
