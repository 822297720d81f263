package executable

// Machine code is searched here for one thing only: the instructions that put a fixed address in a register. That takes
// no decoder. On amd64 other bytes may look like such an instruction, but the address then leads nowhere in particular,
// and callers look only for the exact start of a function or of a type's descriptor.

import (
	"bytes"
	"encoding/binary"
	"iter"
	"runtime"
)

// addressesIn yields each such instruction in some code, in order: where it is, and the address that it makes.
// It yields none on other processors than amd64 and arm64.
func addressesIn(code span) iter.Seq2[uintptr, uintptr] {
	return func(yield func(at, address uintptr) bool) {
		text := loaded(code.start, code.end-code.start)
		switch runtime.GOARCH {
		case "amd64":
			addressesInAMD64(text, code.start, yield)
		case "arm64":
			addressesInARM64(text, code.start, yield)
		}
	}
}

// addressesInAMD64 finds LEAQ offset(IP), which is a prefix, an opcode, a byte that names the register, and the offset
// from the next instruction.
func addressesInAMD64(text []byte, start uintptr, yield func(at, address uintptr) bool) {
	const (
		opcode   = 0x8d
		fromNext = 6 // bytes from the opcode to the next instruction
	)
	for i := 1; i+fromNext <= len(text); i++ {
		skip := bytes.IndexByte(text[i:len(text)-fromNext+1], opcode)
		if skip < 0 {
			return
		}
		i += skip

		hasPrefix := text[i-1] == 0x48 || text[i-1] == 0x4c
		isFromIP := text[i+1]&0xc7 == 0x05
		if !hasPrefix || !isFromIP {
			continue
		}
		offset := int32(binary.LittleEndian.Uint32(text[i+2:]))
		if !yield(start+uintptr(i-1), start+uintptr(i+fromNext)+uintptr(offset)) {
			return
		}
	}
}

// addressesInARM64 finds ADRP, which gives a page, with the ADD that follows it. It also finds ADR, which some linkers
// put in the place of those two.
func addressesInARM64(text []byte, start uintptr, yield func(at, address uintptr) bool) {
	const (
		pageSize       = 1 << 12
		registerMask   = 1<<5 - 1
		adr, adrp      = 0x10000000, 0x90000000
		adrMask        = 0x9f000000
		add, addMask   = 0x91000000, 0xffc00000
		instructionLen = 4
	)
	for i := 0; i+instructionLen <= len(text); i += instructionLen {
		first := binary.LittleEndian.Uint32(text[i:])
		if first&adrMask != adr && first&adrMask != adrp {
			continue
		}
		// The signed offset has its upper 19 bits from bit 5, and its lower two from bit 29.
		offset := uintptr(int32(first<<8)>>13<<2 | int32(first>>29&3))
		at := start + uintptr(i)
		address := at + offset

		if first&adrMask == adrp {
			if i+2*instructionLen > len(text) {
				return
			}
			second := binary.LittleEndian.Uint32(text[i+instructionLen:])
			if second&addMask != add || second>>5&registerMask != first&registerMask {
				continue
			}
			address = at&^(pageSize-1) + offset*pageSize + uintptr(second>>10&(pageSize-1))
		}
		if !yield(at, address) {
			return
		}
	}
}
