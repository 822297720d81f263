package library_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash/crc32"
	"hash/crc64"
	"math/big"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var (
	squaresOnce sync.Once
	squares     []int

	cubes = sync.OnceValue(func() []int { return Fill(8, func(i int) int { return i * i * i }) })

	names struct {
		sync.Once
		all [2]string
	}

	scratch = sync.Pool{New: func() any { return new([4]int) }}
)

func fillSquares() { squares = Fill(8, func(i int) int { return i * i }) }

func TestLazyTablesPoolsAndLocks(t *testing.T) {
	sameText(t, 8, func(i int) string {
		squaresOnce.Do(fillSquares)
		names.Do(func() { names.all = [2]string{"even", "odd"} })
		room := scratch.Get().(*[4]int)
		defer scratch.Put(room)

		var own struct {
			sync.RWMutex
			once sync.Once
			n    int
		}
		own.RLock()
		free := own.TryLock()
		own.RUnlock()
		for range 2 {
			own.once.Do(func() { own.n++ })
		}
		room[0] = squares[i] + cubes()[i] + own.n
		return names.all[i%2] + strconv.Itoa(room[0]) + strconv.FormatBool(free)
	})
}

var (
	spoiltTable = sync.OnceValue(func() []int { return []int{1} })

	startedOnce sync.Once
	started     time.Time
)

func TestWhatOnlyTheHostCanGuardIsRefused(t *testing.T) {
	t.Parallel()
	spoiltTable()[0] = 2
	var mu sync.Mutex
	out := make([]int, 1)
	WantError(t, Host(t).Each(1, func(i int) { out[i] = spoiltTable()[0] }), "cannot compile")
	WantError(t, Host(t).Each(1, func(i int) {
		startedOnce.Do(func() { started = time.Now() })
		out[i] = started.Nanosecond()
	}), "cannot compile")
	WantError(t, Host(t).Each(1, func(i int) {
		mu.Lock()
		defer mu.Unlock()
		out[i]++
	}), "mu is a sync.Mutex of the host's")
}

func TestOnceOfTheHost(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		var lazy struct {
			once  sync.Once
			table []int
		}
		lookUp := func(i int) int {
			lazy.once.Do(func() { lazy.table = []int{5, 7} })
			return lazy.table[i]
		}
		out := make([]int, 2)
		body := func(i int) { out[i] = lookUp(i) }
		if dev != weft.Simulator() { // which runs the Go as it is
			WantError(t, dev.Each(len(out), body), "a sync.Once of the host has not run")
		}
		lookUp(0)
		OK(t, dev.Each(len(out), body))
		Same(t, out, []int{5, 7})

		WantError(t, dev.Each(len(out), func(i int) {
			type renamed sync.Once
			var own renamed
			(*sync.Once)(&own).Do(func() { out[i] = lookUp(i) })
		}), "lazy.once.m is a sync.Mutex of the host's")
	})
}

// The host's assembly keeps the round keys in another order than the Go code that a GPU runs.
func TestCiphersOfTheHost(t *testing.T) {
	key := func(i int) []byte { return Fill(16+8*(i%3), func(k int) byte { return byte(i / 3 * k) }) }
	blocks := Fill(9, func(i int) cipher.Block { return Must(aes.NewCipher(key(i)))(t) })
	sameText(t, len(blocks), func(i int) string {
		text := []byte("sixteen letters.and as many more")
		blocks[i].Encrypt(text, text)
		blocks[i].Decrypt(text[16:], text[16:])
		return string(text)
	})
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func TestHashesAndCiphers(t *testing.T) {
	data := []byte(strings.Repeat("the quick brown fox ", 10))
	sameText(t, len(data), func(i int) string {
		message := data[:i]
		streamed := sha256.Sum224(message)
		a, b, c := sha256.Sum256(message), sha512.Sum512(message), md5.Sum(message)
		block, err := aes.NewCipher(a[:32-4*(i%5)])
		if err != nil {
			return err.Error() + hex.EncodeToString(a[:])
		}
		block.Encrypt(c[:], c[:])
		sum := crc32.ChecksumIEEE(message) ^ crc32.Checksum(message, castagnoli)
		return hex.EncodeToString(append(append(b[:], c[:]...), streamed[:]...)) + strconv.Itoa(int(sum))
	})
}

func TestFurtherHashes(t *testing.T) {
	Slow(t)
	sameText(t, 3, func(i int) string {
		message := []byte("a b&c"[i:])
		mac := hmac.New(sha1.New, message)
		mac.Write(message)
		sum := crc64.Checksum(message, ecma) ^ rand.NewChaCha8([32]byte{byte(i)}).Uint64()
		sum ^= uint64(crc32.Checksum(message, crc32.MakeTable(crc32.Castagnoli)))
		return hex.EncodeToString(mac.Sum(nil)) + strconv.FormatUint(sum, 16) + url.QueryEscape(string(message))
	})
}

// Weft loses sight of the package's own table here, which must not count as a write to that.
var ecma = crc64.MakeTable(crc64.ECMA)

func TestSum256StaysInRegisters(t *testing.T) {
	t.Parallel()
	NeedToolkit(t)
	blocks, sums := make([][64]byte, 1), make([][32]byte, 1)
	code := Code(t, func(i int) { sums[i] = sha256.Sum256(blocks[i][:]) }, weft.Arch("sm_90"))
	Same(t, Must(code.Allocations())(t), "")
	Same(t, Must(code.Resources())(t).LocalBytes, 0)
}

func TestCalendar(t *testing.T) {
	start := time.Date(2024, time.February, 28, 23, 0, 0, 0, time.UTC)
	sameText(t, 8, func(i int) string {
		at := start.Add(time.Duration(i)*25*time.Hour).AddDate(i, 0, 0)
		other := time.Unix(int64(i)<<28, 0).UTC().Truncate(time.Hour)
		_, week := at.ISOWeek()
		return at.Weekday().String() + strconv.Itoa(at.YearDay()+week+other.Year()) + at.Sub(other).String()
	})
}

func TestLocalTimePanics(t *testing.T) {
	t.Parallel()
	hours := make([]int, 1)
	WantError(t, Host(t).Each(1, func(i int) { hours[i] = time.Unix(int64(i), 0).Hour() }), "local time zone")
}

func TestBigNumbers(t *testing.T) {
	Slow(t)
	modulus, _ := new(big.Int).SetString("340282366920938463463374607431768211297", 10)
	sameText(t, 4, func(i int) string {
		x := new(big.Int).Lsh(big.NewInt(int64(i)+3), 300)
		x.Mul(x, x).Sub(x, big.NewInt(1))
		return x.String() + " " + new(big.Int).Mod(x, modulus).Text(16)
	})
}

var word = regexp.MustCompile(`^[a-z]+[0-9]*$`)

func TestRegularExpressions(t *testing.T) {
	Slow(t)
	address := regexp.MustCompile(`(?i)(\w+)@(\w+)\.com`)
	lines := []string{"abc12", "write to Ann@example.COM today", "", "12abc"}
	sameText(t, len(lines), func(i int) string {
		return strconv.FormatBool(word.MatchString(lines[i])) + strings.Join(address.FindStringSubmatch(lines[i]), ",")
	})
}
