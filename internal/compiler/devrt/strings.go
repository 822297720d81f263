package devrt

import "unsafe"

// CompareStrings returns a number below, at or above zero, as a sorts before, with or after b.
func CompareStrings(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// UTF-8 spreads the bits of a rune over one to four bytes:
//
//	from 0          0xxxxxxx
//	from 0x80       110xxxxx 10xxxxxx
//	from 0x800      1110xxxx 10xxxxxx 10xxxxxx
//	from 0x10000    11110xxx 10xxxxxx 10xxxxxx 10xxxxxx
const (
	// The least rune that takes so many bytes.
	leastOfTwo   = 0x80
	leastOfThree = 0x800
	leastOfFour  = 0x10000

	// The parts of each byte after the first.
	followerMark     = 0b1000_0000
	followerMarkMask = 0b1100_0000
	followerMask     = 0b0011_1111
	followerBits     = 6

	// No rune is above maxRune, or among the surrogates, which only UTF-16 has a use for.
	maxRune        = 0x10FFFF
	firstSurrogate = 0xD800
	lastSurrogate  = 0xDFFF

	// replacement stands for whatever is not valid.
	replacement = '\uFFFD'
)

// DecodeRune returns the rune at s[i] and the index of the next one, as a range loop does. If the bytes there are not
// valid UTF-8, it gives the replacement character and skips just one of them.
func DecodeRune(s string, i int) (rune, int) {
	first := rune(s[i])
	var followers int // stays 0 if no rune can start with that byte
	var least rune    // a rune below this must be written with fewer bytes
	switch {
	case first < leastOfTwo:
		return first, i + 1
	case first&0b1110_0000 == 0b1100_0000:
		followers, least = 1, leastOfTwo
	case first&0b1111_0000 == 0b1110_0000:
		followers, least = 2, leastOfThree
	case first&0b1111_1000 == 0b1111_0000:
		followers, least = 3, leastOfFour
	}
	if followers == 0 || i+followers >= len(s) {
		return replacement, i + 1
	}

	r := first & (followerMask >> uint(followers)) // each follower leaves the first byte one bit less
	for k := 1; k <= followers; k++ {
		if s[i+k]&followerMarkMask != followerMark {
			return replacement, i + 1
		}
		r = r<<followerBits | rune(s[i+k]&followerMask)
	}
	if r < least || r > maxRune || firstSurrogate <= r && r <= lastSurrogate {
		return replacement, i + 1
	}
	return r, i + followers + 1
}

// EncodeRune writes the bytes of string(r) to p, and returns their number. R may come from any integer type, and if it
// was negative, it is above every rune here.
func EncodeRune(p *[4]byte, r uint64) int {
	if r < leastOfTwo {
		p[0] = byte(r)
		return 1
	}
	if r > maxRune || firstSurrogate <= r && r <= lastSurrogate {
		r = replacement
	}
	size := 2
	if r >= leastOfFour {
		size = 4
	} else if r >= leastOfThree {
		size = 3
	}

	for k := size - 1; k > 0; k-- {
		p[k], r = followerMark|byte(r&followerMask), r>>followerBits
	}
	p[0] = ^(byte(0xFF) >> uint(size)) | byte(r) // it starts with as many ones as there are bytes
	return size
}

// RunesOfString returns []rune(s).
func RunesOfString(s string) []rune {
	n := 0
	for range s {
		n++
	}
	runes := make([]rune, n)
	n = 0
	for _, r := range s {
		runes[n] = r
		n++
	}
	return runes
}

// StringOfRunes returns string(runes).
func StringOfRunes(runes []rune) string {
	var one [4]byte
	size := 0
	for _, r := range runes {
		size += EncodeRune(&one, uint64(r))
	}
	text := make([]byte, size)
	size = 0
	for _, r := range runes {
		size += copy(text[size:], one[:EncodeRune(&one, uint64(r))])
	}
	return unsafe.String(unsafe.SliceData(text), size)
}
