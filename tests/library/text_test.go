package library_test

import (
	"bytes"
	"container/heap"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"sort"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// sameText checks that a loop gets the texts from f that Go gets. They come back in arrays, since a string that an
// iteration makes ends with it.
func sameText(t *testing.T, n int, f func(i int) string) {
	t.Helper()
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		texts, lengths := make([][1024]byte, n), make([]int, n)
		OK(t, dev.Each(n, func(i int) { lengths[i] = copy(texts[i][:], f(i)) }))
		for i := range n {
			if got, want := string(texts[i][:lengths[i]]), f(i); got != want {
				t.Errorf("iteration %d:\n got %q\nwant %q", i, got, want)
			}
		}
	})
}

type codeError struct{ code int }

func (e codeError) Error() string { return "code " + strconv.Itoa(e.code) }

type listError []int

func (listError) Error() string { return "list" }

type wrapped struct{ error }

func (w *wrapped) Unwrap() error { return w.error }

func TestErrors(t *testing.T) {
	sameText(t, 6, func(i int) string {
		own := errors.New("own")
		all := []error{nil, own, io.EOF, codeError{i}, listError{i}, &wrapped{codeError{7}}}
		err := errors.Join(all[i], &wrapped{all[(i+1)%5+1]})
		var code codeError
		var wrapper interface{ Unwrap() error }
		var pointer *wrapped
		text := err.Error()
		for _, found := range []bool{
			errors.Is(err, own), errors.Is(err, io.EOF), errors.Is(err, codeError{7}), errors.Is(err, listError{i}),
			errors.As(err, &code), errors.As(all[i], &wrapper), errors.As(err, &pointer), errors.Unwrap(all[i]) == nil,
		} {
			text += " " + strconv.FormatBool(found)
		}
		return text + code.Error() + pointer.Error()
	})
}

func TestBuildingText(t *testing.T) {
	numbers := []string{
		"12", "-7", "1e3", "x", "0.1", "99999999999999999999", "1e999", "é\t世", "2.2250738585072011e-308",
	}
	sameText(t, len(numbers), func(i int) string {
		s := numbers[i]
		var b strings.Builder
		n, err := strconv.Atoi(s)
		if err != nil {
			b.WriteString(err.Error())
		}
		x, _ := strconv.ParseFloat(s, 64)
		b.WriteString(strconv.Itoa(n) + strconv.FormatFloat(x, 'g', -1, 64) + strconv.Quote(s))

		var buffer bytes.Buffer
		buffer.Write(bytes.Repeat([]byte(s), 3))
		buffer.WriteRune(unicode.ToUpper('é'))
		decoded, _ := hex.DecodeString(hex.EncodeToString(buffer.Bytes()))
		b.WriteString(base64.StdEncoding.EncodeToString(decoded))
		return strings.ToUpper(strings.Join(strings.Split(strings.ReplaceAll(b.String(), "9", "nine"), "e"), "-"))
	})
}

type queue []int

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i] < q[j] }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)        { *q = append(*q, x.(int)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func TestSorting(t *testing.T) {
	t.Parallel()
	type entry struct {
		key     int
		payload [40]int32 // too large for registers
	}
	arrange := func(row []entry) {
		q := new(queue)
		for _, e := range row {
			heap.Push(q, e.key)
		}
		sort.Slice(row, func(i, j int) bool { return row[i].key > row[j].key })
		for i := range row {
			row[i].payload[0] = int32(heap.Pop(q).(int))
		}
	}
	fill := func() [][]entry {
		return Fill(4, func(r int) []entry {
			return Fill(9*r, func(i int) entry { return entry{i * 37 % 11, [40]int32{39: int32(i)}} })
		})
	}
	want := fill()
	for _, row := range want {
		arrange(row)
	}
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		rows := fill()
		OK(t, dev.Each(len(rows), func(r int) { arrange(rows[r]) }))
		Same(t, rows, want)
	})
}

type (
	level   uint8
	label   string
	celsius float32
	custom  int
	failure int
)

func (c celsius) String() string { return fmt.Sprintf("%.1f°C", float32(c)) }

func (failure) Error() string { return "failure" }

func (custom) Format(s fmt.State, verb rune) {
	width, _ := s.Width()
	fmt.Fprint(s, string(verb), width, s.Flag('+'))
}

func TestFormatting(t *testing.T) {
	Slow(t)
	values := []any{
		nil, true, -42, int8(-128), uint64(math.MaxUint64), '世', level(3), 1234.5678, float32(0.1), math.Inf(-1), 1e21,
		complex64(1 - 2i), "hé\"llo", label("l"), []byte("ab"), []byte(nil), [2]level{1, 65}, []string{"a", "b"},
		[][]int{{1}, nil}, []any{1, "x", celsius(2)}, celsius(21.55), failure(3), custom(0),
	}
	var formats []string
	for _, flags := range []string{"", "+", "#", "-9", "09", " .2", "#+12.3"} {
		for _, verb := range "vTtbcdoOqxXUeEfFgGswz" {
			formats = append(formats, "%"+flags+string(verb))
		}
	}
	formats = append(formats, "", "%", "%d %d", "%[2]v", "%[1]v%[1]v%%", "%*d", "%.*f")

	sameText(t, len(values)*len(formats), func(i int) string {
		x, format := values[i%len(values)], formats[i/len(values)]
		var b strings.Builder
		fmt.Fprintf(&b, format, x)
		if i < len(values) {
			err := fmt.Errorf("%*d: %w", level(4), i, io.EOF)
			b.Write(fmt.Appendf(nil, "%v %v", err, errors.Is(err, io.EOF)))
			b.WriteString(fmt.Sprint(x, x, 1) + fmt.Sprintln(x, (*int)(nil)))
		}
		return b.String()
	})
}

type (
	point struct{ X, y int }
	inner struct{ Heat celsius }
	outer struct {
		inner
		Heat, cold celsius
		Err, err   error
		Any        any
		Bytes      []byte
		Next       *outer
		Table      map[label][]point
		_          [0]func()
	}
)

func TestFormattingParts(t *testing.T) {
	Slow(t)
	whole := outer{
		inner: inner{1}, Heat: 2, cold: 3, Err: failure(4), err: failure(5), Any: point{6, 7}, Bytes: []byte("ab"),
		Table: map[label][]point{"b": {{1, 2}}, "a": nil, "": {}},
	}
	values := []any{
		whole, &whole, outer{}, point{1, -2}, &[]point{{3, 4}}, struct{}{}, (*point)(nil), []any{nil, point{}},
		map[int8]bool{3: true, -1: false, 0: true}, map[float64]any{2.5: nil, -1: "x"}, map[bool]uint{true: 1, false: 2},
		map[string]int(nil), struct{ P *int }{}, (func())(nil),
	}
	formats := []string{"%v", "%+v", "%#v", "%d", "%s", "%x", "%6.1v", "%T", "%w"}
	rest := strings.Join([]string{"", "%v", "%p", "%p"}, " ") // of which go vet would not allow the last
	sameText(t, len(values)*len(formats), func(i int) string {
		format := formats[i/len(values)]
		own := map[point]*int{{i, 1}: nil}
		return fmt.Sprintf(format, values[i%len(values)]) + fmt.Sprintf(rest, own, []int(nil), i)
	})
}

func TestFormattingAStruct(t *testing.T) {
	sameText(t, 2, func(i int) string { return fmt.Sprintf("%+v", &point{i, 2}) })
}

type job struct {
	Name string
	Due  *time.Duration
	done chan bool
}

type service struct{ lock sync.Mutex }

func (*service) String() string { return "service" }

type broken struct{}

func (broken) String() string { panic("broken") }

func TestFormattingTheHostsData(t *testing.T) {
	Slow(t)
	idle, running, labels := &job{Name: "idle", done: nil}, &service{lock: sync.Mutex{}}, []any{&struct{ L label }{"a"}}
	sameText(t, 1, func(int) string {
		var own sync.Mutex
		own.Lock()
		defer own.Unlock()
		return fmt.Sprintf("%+v %v %T", idle, running, *idle) + fmt.Sprintf("%s", labels)
	})
}

// The host's fmt recovers it, and so the kernel's caller must not.
func TestPanicInAStringMethodEndsTheThread(t *testing.T) {
	Slow(t)
	t.Parallel()
	lengths := make([]int, 1)
	WantError(t, Host(t).Each(1, func(i int) {
		defer func() { _ = recover() }()
		lengths[i] = len(fmt.Sprint(broken{}))
	}), "broken")
}

func TestWhatFmtCannotFormatPanics(t *testing.T) {
	Slow(t)
	t.Parallel()
	lengths := make([]int, 1)
	err := Host(t).Each(1, func(i int) { lengths[i] = len(fmt.Sprint(map[point]int{{i, 1}: 1, {i, 2}: 2})) })
	WantError(t, err, "fmt: a GPU can sort a map only by")
}
