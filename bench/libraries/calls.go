package main

import (
	"crypto/aes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"
	"unicode"
)

// call uses a library once, on input that follows from i, and returns a digest of the result.
type call struct {
	name  string
	times int
	do    func(i int) uint64
}

func allCalls() []call {
	const many, fewer = 1 << 22, 1 << 18
	address := regexp.MustCompile(`^[0-9a-f]*(ab|cd)[0-9]+[a-f]`)

	return []call{
		{"sha256.Sum256", many, func(i int) uint64 { m := message(i); sum := sha256.Sum256(m[:]); return word(sum[:]) }},
		{"sha512.Sum512", many, func(i int) uint64 { m := message(i); sum := sha512.Sum512(m[:]); return word(sum[:]) }},
		{"md5.Sum", many, func(i int) uint64 { m := message(i); sum := md5.Sum(m[:]); return word(sum[:]) }},
		{"aes.NewCipher, Encrypt", fewer, func(i int) uint64 {
			m := message(i)
			own, _ := aes.NewCipher(m[16:32]) // the key has a valid length
			own.Encrypt(m[:16], m[:16])
			return word(m[:])
		}},
		{"crc32.ChecksumIEEE", many, func(i int) uint64 { m := message(i); return uint64(crc32.ChecksumIEEE(m[:])) }},
		{"strconv.Atoi", many, func(i int) uint64 {
			n, _ := strconv.Atoi(strconv.Itoa(i * 7919)) // a failure shows in the result
			return uint64(n)
		}},
		{"strconv.ParseFloat", many, func(i int) uint64 {
			x, _ := strconv.ParseFloat(strconv.Itoa(i*7919)+".25e-3", 64)
			return math.Float64bits(x)
		}},
		{"time.AddDate", many, func(i int) uint64 {
			later := time.Unix(int64(i)*977, 0).UTC().AddDate(0, 7, 40)
			return uint64(later.Unix()) + uint64(later.YearDay())
		}},
		{"big.Exp", fewer, func(i int) uint64 {
			m := message(i)
			base, modulus := new(big.Int).SetBytes(m[:32]), new(big.Int).SetBytes(m[32:])
			return base.Exp(base, big.NewInt(65537), modulus.SetBit(modulus, 0, 1)).Uint64()
		}},
		{"regexp.Match", fewer, func(i int) uint64 {
			m := message(i)
			if address.MatchString(hex.EncodeToString(m[:16])) {
				return 1
			}
			return 0
		}},
		{"unicode.ToUpper", many, func(i int) uint64 {
			if r := rune(i % 0x20000); unicode.IsLetter(r) {
				return uint64(unicode.ToUpper(r))
			}
			return 0
		}},
		{"hex.EncodeToString", many, func(i int) uint64 { m := message(i); return digest(hex.EncodeToString(m[:])) }},
		{"base64.EncodeToString", many, func(i int) uint64 {
			m := message(i)
			return digest(base64.StdEncoding.EncodeToString(m[:]))
		}},
	}
}

// message returns 64 bytes that differ for each i.
func message(i int) (m [64]byte) {
	x := uint64(i) + 1
	for at := 0; at < len(m); at += 8 {
		x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
		binary.LittleEndian.PutUint64(m[at:], x)
	}
	return m
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func digest(text string) (sum uint64) {
	for i := range len(text) {
		sum = sum*31 + uint64(text[i])
	}
	return sum
}
