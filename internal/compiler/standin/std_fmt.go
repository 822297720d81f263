//go:build ignore

package fmt

// Package fmt itself reads the format, and lays out numbers and strings. This file takes the place of the part between
// those, which finds out by reflection what a value is.

// putValue calls the function below that is for the kind of x, and returns its answer: whether the verb suits that
// kind. So a kernel has code only for the kinds that it puts in interfaces.
func putValue(p *pp, x any, verb rune) bool

// typeText returns the type of x as package reflect writes it.
func typeText(x any) string

// element returns an element of the slice or array x. It does not check the index.
func element(x any, i int) any

// integerOf returns the bits of x, if that is an integer of any type.
func integerOf(x any) (bits uint64, isSigned, ok bool)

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
		fatal("fmt: a GPU cannot format with %p")
	case isBytes && p.fmt.sharpV && verb == 'v':
		b := x.([]byte)
		p.putInGoSyntax("[]byte", x, len(b), b == nil, verb)
	default:
		p.put(x, verb)
	}
}

// put formats x, which is not nil. If the verb does not suit it, the text is a complaint such as %!d(string=five).
//
//weft:noinline
func (p *pp) put(x any, verb rune) {
	_, isError := x.(error)
	_, isBytes := x.([]byte) // of which each element gets a complaint of its own
	suits := verb != 'w' || isError && p.wrapErrs || isBytes
	if suits && !p.erroring && p.putByMethod(x, verb) {
		return
	}
	if suits && putValue(p, x, verb) {
		return
	}
	p.startComplaint(verb)
	p.buf.writeString(typeText(x))
	p.buf.writeByte('=')
	p.erroring = true
	putValue(p, x, 'v')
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
		own.Format(p, verb)
		return true
	}
	if p.fmt.sharpV {
		own, ok := x.(GoStringer)
		if ok {
			p.fmt.fmtS(own.GoString())
		}
		return ok
	}
	if verb != 'v' && !isForText(verb) {
		return false
	}
	if own, ok := x.(error); ok {
		return putString(p, own.Error(), verb)
	}
	own, ok := x.(Stringer)
	return ok && putString(p, own.String(), verb)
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
func putList(p *pp, x any, n int, isNil, ofBytes bool, verb rune) bool {
	switch {
	case ofBytes && isForText(verb):
		text := make([]byte, n)
		for i := range text {
			bits, _, _ := integerOf(element(x, i))
			text[i] = byte(bits)
		}
		putString(p, string(text), verb)
	case p.fmt.sharpV:
		p.putInGoSyntax(typeText(x), x, n, isNil, verb)
	default:
		p.putElements("[", " ", "]", x, n, verb)
	}
	return true
}

func (p *pp) putInGoSyntax(typ string, x any, n int, isNil bool, verb rune) {
	p.buf.writeString(typ)
	if isNil {
		p.buf.writeString("(nil)")
	} else {
		p.putElements("{", ", ", "}", x, n, verb)
	}
}

//weft:noinline
func (p *pp) putElements(before, between, after string, x any, n int, verb rune) {
	p.buf.writeString(before)
	for i := range n {
		if i > 0 {
			p.buf.writeString(between)
		}
		switch each := element(x, i); {
		case each != nil:
			p.put(each, verb)
		case p.fmt.sharpV:
			fatal("fmt: a GPU cannot format a nil element with %#v")
		default:
			p.buf.writeString("<nil>")
		}
	}
	p.buf.writeString(after)
}

// putOther is for all other kinds.
func putOther(p *pp, isNilPointer bool, verb rune) bool {
	if !isNilPointer || verb != 'v' || p.fmt.sharpV {
		fatal("fmt: a GPU can format only booleans, numbers, strings, errors, Stringers, and slices and arrays of those")
	}
	p.fmt.padString("<nil>")
	return true
}

// fatal panics in a way that cannot be recovered, since the host would not have panicked.
func fatal(string)
