//go:build ignore

package fmt

import (
	"cmp"
	"slices"
)

// Package fmt itself reads the format, and lays out numbers and strings. This file takes the place of the part between
// those, which finds out by reflection what a value is.

// putValue calls the function below that is for the kind of x, and returns its answer: whether the verb suits that
// kind. So a kernel has code only for the kinds that it puts in interfaces.
func putValue(p *pp, x any, verb rune, at place) bool

// typeText returns the type of x as package reflect writes it.
func typeText(x any) string

// part returns field i of the struct x; or the key (0) or the value (1) of an entry of a map; or else, with an i of 0,
// an element of a slice or an array, or what a pointer leads to. It checks nothing.
func part(x any, i, entry int) any

// describePart says how such a part is declared. It gives the type only if that is an interface.
func describePart(x any, i int) (name, typ string, isExported, isEmbedded bool)

// entryAfter returns the number of the next entry of the map x, or 0. The first is the one after 0.
func entryAfter(x any, entry int) int

// addressOf returns the address in x, if that is of a kind which has one.
func addressOf(x any) (address uint64, ok bool)

// orderOf returns what a boolean, a number or a string is sorted by. Two of the three are zero.
func orderOf(x any) (bits uint64, number float64, text string, ok bool)

// integerOf returns the bits of x, if that is an integer of any type.
func integerOf(x any) (bits uint64, isSigned, ok bool)

// place says where a value lies within an argument. It is zero for the argument itself.
type place uint8

const (
	nested   place = 1 << iota // so a pointer is not followed
	hidden                     // in a field that is not exported, so no method is called
	embedded                   // the same, but that does not hold for its own fields
)

func newPrinter() *pp {
	p := new(pp)
	p.fmt.init(&p.buf)
	return p
}

func (p *pp) free() {}

func intFromArg(a []any, at int) (n int, ok bool, next int) {
	if at >= len(a) {
		return 0, false, at
	}
	bits, isSigned, ok := integerOf(a[at])
	n = int(bits)
	if !ok || n < 0 && !isSigned || tooLarge(n) {
		return 0, false, at + 1
	}
	return n, true, at + 1
}

//weft:noinline
func (p *pp) printArg(x any, verb rune) {
	_, isBytes := x.([]byte)
	switch {
	case x == nil && (verb == 'v' || verb == 'T'):
		p.fmt.padString("<nil>")
	case x == nil:
		p.startComplaint(verb)
		p.buf.writeString("<nil>)")
	case verb == 'T':
		p.fmt.fmtS(typeText(x))
	case verb == 'p':
		if address, ok := addressOf(x); ok {
			p.fmt0x64(address, !p.fmt.sharp)
		} else {
			p.complain(x, verb, 0)
		}
	case isBytes && p.fmt.sharpV && verb == 'v':
		b := x.([]byte)
		p.putInGoSyntax("[]byte", x, len(b), b == nil, verb, 0)
	default:
		p.put(x, verb, 0)
	}
}

// put formats x, which is not nil.
//
//weft:noinline
func (p *pp) put(x any, verb rune, at place) {
	_, isError := x.(error)
	_, isBytes := x.([]byte) // of which each element gets a complaint of its own
	hasMethods := at&(hidden|embedded) == 0 && !p.erroring
	suits := verb != 'w' || isError && p.wrapErrs || isBytes
	if suits && hasMethods && p.putByMethod(x, verb) {
		return
	}
	if !suits || !putValue(p, x, verb, at) {
		p.complain(x, verb, at)
	}
}

// complain writes a text such as %!d(string=five), for a verb that does not suit x.
//
//weft:noinline
func (p *pp) complain(x any, verb rune, at place) {
	p.startComplaint(verb)
	p.buf.writeString(typeText(x))
	p.buf.writeByte('=')
	p.erroring = true
	putValue(p, x, 'v', at&^nested)
	p.erroring = false
	p.buf.writeByte(')')
}

func (p *pp) startComplaint(verb rune) {
	p.buf.writeString("%!")
	p.buf.writeRune(verb)
	p.buf.writeByte('(')
}

// putByMethod lets x format itself, and reports whether it has a method for this verb.
func (p *pp) putByMethod(x any, verb rune) bool {
	if verb == 'w' {
		verb = 'v'
	}
	if own, ok := x.(Formatter); ok {
		if !p.putIfNil(x, formatMethod) {
			own.Format(p, verb)
		}
		return true
	}
	if p.fmt.sharpV {
		own, ok := x.(GoStringer)
		if ok && !p.putIfNil(x, goStringMethod) {
			p.fmt.fmtS(own.GoString())
		}
		return ok
	}
	if verb != 'v' && !isForText(verb) {
		return false
	}
	if own, ok := x.(error); ok {
		return p.putIfNil(x, errorMethod) || putString(p, own.Error(), verb)
	}
	own, ok := x.(Stringer)
	return ok && (p.putIfNil(x, stringMethod) || putString(p, own.String(), verb))
}

const (
	formatMethod = iota
	goStringMethod
	errorMethod
	stringMethod
)

// callsThroughNil reports whether x is a nil pointer, and that method takes the value that it should point to.
func callsThroughNil(x any, method int) bool

// putIfNil writes what the host does when it has recovered from such a call, and reports whether it is one.
func (p *pp) putIfNil(x any, method int) bool {
	fails := callsThroughNil(x, method)
	if fails {
		p.buf.writeString("<nil>")
	}
	return fails
}

func isForText(verb rune) bool { return verb == 's' || verb == 'q' || verb == 'x' || verb == 'X' }

func digitsFor(verb rune) string {
	if verb == 'X' {
		return udigits
	}
	return ldigits
}

func putBool(p *pp, b bool, verb rune) bool {
	if verb != 'v' && verb != 't' {
		return false
	}
	p.fmt.fmtBoolean(b)
	return true
}

//weft:noinline
func putInteger(p *pp, bits uint64, isSigned bool, verb rune) bool {
	base := 10
	sharp := p.fmt.sharp
	switch verb {
	case 'c':
		p.fmt.fmtC(bits)
		return true
	case 'q':
		p.fmt.fmtQc(bits)
		return true
	case 'U':
		p.fmt.fmtUnicode(bits)
		return true
	case 'b':
		base = 2
	case 'o', 'O':
		base = 8
	case 'x', 'X':
		base = 16
	case 'd':
	case 'v':
		if p.fmt.sharpV && !isSigned {
			base = 16
			p.fmt.sharp = true
		}
	default:
		return false
	}
	p.fmt.fmtInteger(bits, base, isSigned, verb, digitsFor(verb))
	p.fmt.sharp = sharp
	return true
}

// floatStyle returns the letter that strconv has for a verb, or 0, and the precision if the format gives none.
func floatStyle(verb rune) (letter rune, precision int) {
	const shortest = -1
	switch verb {
	case 'e', 'E', 'f':
		return verb, 6
	case 'F':
		return 'f', 6
	case 'b', 'g', 'G', 'x', 'X':
		return verb, shortest
	case 'v':
		return 'g', shortest
	}
	return 0, 0
}

//weft:noinline
func putFloat(p *pp, x float64, bits int, verb rune) bool {
	letter, precision := floatStyle(verb)
	if letter != 0 {
		p.fmt.fmtFloat(x, bits, letter, precision)
	}
	return letter != 0
}

func putComplex(p *pp, re, im float64, bits int, verb rune) bool {
	if letter, _ := floatStyle(verb); letter == 0 {
		return false
	}
	plus := p.fmt.plus
	p.buf.writeByte('(')
	putFloat(p, re, bits, verb)
	p.fmt.plus = true
	putFloat(p, im, bits, verb)
	p.fmt.plus = plus
	p.buf.writeString("i)")
	return true
}

//weft:noinline
func putString(p *pp, s string, verb rune) bool {
	switch {
	case verb == 'q' || verb == 'v' && p.fmt.sharpV:
		p.fmt.fmtQ(s)
	case verb == 's' || verb == 'v':
		p.fmt.fmtS(s)
	case verb == 'x' || verb == 'X':
		p.fmt.fmtSx(s, digitsFor(verb))
	default:
		return false
	}
	return true
}

// putList formats a slice or an array of n elements.
func putList(p *pp, x any, n int, isNil, ofBytes bool, verb rune, at place) bool {
	switch {
	case ofBytes && isForText(verb):
		text := make([]byte, n)
		for i := range text {
			bits, _, _ := integerOf(part(x, 0, i))
			text[i] = byte(bits)
		}
		putString(p, string(text), verb)
	case p.fmt.sharpV:
		p.putInGoSyntax(typeText(x), x, n, isNil, verb, at)
	default:
		p.putElements("[", "]", x, n, verb, at)
	}
	return true
}

func (p *pp) putInGoSyntax(typ string, x any, n int, isNil bool, verb rune, at place) {
	p.buf.writeString(typ)
	if isNil {
		p.buf.writeString("(nil)")
	} else {
		p.putElements("{", "}", x, n, verb, at)
	}
}

//weft:noinline
func (p *pp) putElements(before, after string, x any, n int, verb rune, at place) {
	p.buf.writeString(before)
	for i := range n {
		p.separate(i)
		p.putPart(x, 0, i, verb, at.ofElements())
	}
	p.buf.writeString(after)
}

func (at place) ofElements() place {
	if at&embedded != 0 {
		return nested | hidden
	}
	return at | nested
}

// separate writes what comes before item number i of a list.
func (p *pp) separate(i int) {
	if i > 0 && p.fmt.sharpV {
		p.buf.writeString(", ")
	} else if i > 0 {
		p.buf.writeByte(' ')
	}
}

// putPart formats part(x, i, entry), which has that place.
//
//weft:noinline
func (p *pp) putPart(x any, i, entry int, verb rune, at place) {
	switch value := part(x, i, entry); {
	case value != nil:
		p.put(value, verb, at)
	case p.fmt.sharpV:
		_, typ, _, _ := describePart(x, i)
		p.buf.writeString(typ)
		p.buf.writeString("(nil)")
	default:
		p.buf.writeString("<nil>")
	}
}

// putStruct formats a struct of n fields.
//
//weft:noinline
func putStruct(p *pp, x any, n int, verb rune, at place) bool {
	if p.fmt.sharpV {
		p.buf.writeString(typeText(x))
	}
	p.buf.writeByte('{')
	for i := range n {
		p.separate(i)
		name, interfaceType, isExported, isEmbedded := describePart(x, i)
		if p.fmt.sharpV || p.fmt.plusV {
			p.buf.writeString(name)
			p.buf.writeByte(':')
		}
		inner := at&hidden | nested
		if !isExported && isEmbedded && interfaceType == "" {
			inner |= embedded
		} else if !isExported {
			inner |= hidden
		}
		p.putPart(x, i, 0, verb, inner)
	}
	p.buf.writeByte('}')
	return true
}

//weft:noinline
func putMap(p *pp, x any, isNil bool, verb rune, at place) bool {
	before, after := "map[", "]"
	if p.fmt.sharpV {
		p.buf.writeString(typeText(x))
		before, after = "{", "}"
		if isNil {
			before, after = "(nil", ")"
		}
	}

	var entries []int
	for entry := entryAfter(x, 0); entry != 0; entry = entryAfter(x, entry) {
		at, _ := slices.BinarySearchFunc(entries, entry, func(a, b int) int { return compareKeys(x, a, b) })
		entries = append(entries, 0)
		copy(entries[at+1:], entries[at:])
		entries[at] = entry
	}

	p.buf.writeString(before)
	for i, entry := range entries {
		p.separate(i)
		p.putPart(x, 0, entry, verb, at.ofElements())
		p.buf.writeByte(':')
		p.putPart(x, 1, entry, verb, at.ofElements())
	}
	p.buf.writeString(after)
	return true
}

// compareKeys orders two entries of a map.
func compareKeys(x any, a, b int) int {
	aBits, aNumber, aText, ok := orderOf(part(x, 0, a))
	bBits, bNumber, bText, _ := orderOf(part(x, 0, b))
	if _, interfaceType, _, _ := describePart(x, 0); !ok || interfaceType != "" {
		fatal("fmt: a GPU can sort a map only by keys that are booleans, numbers or strings")
	}
	return cmp.Or(cmp.Compare(aBits, bBits), cmp.Compare(aNumber, bNumber), cmp.Compare(aText, bText))
}

// putPointer formats a pointer, a func or a channel.
//
//weft:noinline
func putPointer(p *pp, x any, leadsToParts bool, verb rune, at place) bool {
	address, _ := addressOf(x)
	switch {
	case leadsToParts && address != 0 && at&nested == 0:
		target := part(x, 0, 0)
		if target == nil {
			return putOther(p)
		}
		p.buf.writeByte('&')
		p.put(target, verb, at|nested)
	case verb == 'v' && p.fmt.sharpV:
		p.buf.writeString("(" + typeText(x) + ")(")
		if address == 0 {
			p.buf.writeString("nil")
		} else {
			p.fmt0x64(address, true)
		}
		p.buf.writeByte(')')
	case verb == 'v' && address == 0:
		p.fmt.padString("<nil>")
	case verb == 'v':
		p.fmt0x64(address, !p.fmt.sharp)
	default:
		isForAddress := verb == 'b' || verb == 'o' || verb == 'd' || verb == 'x' || verb == 'X'
		return isForAddress && putInteger(p, address, false, verb)
	}
	return true
}

// putOther is for the structs and maps that the compiler has not expected here.
func putOther(*pp) bool {
	fatal("fmt: a GPU can format the fields of this value only in a call that shows its type and a constant format")
	return false
}

// fatal panics in a way that cannot be recovered, since the host would not have panicked.
func fatal(string)
