package loops_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestReslicingWithoutChecks(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		all := count(10)
		start := all[:2]
		each(1, func(int) { start[:8][7] = start[:8][6] })
		return all
	}, weft.BoundsChecks(false))
}

type tree struct{ left *tree }

var leaf = &tree{}

//weft:noinline
func endsIn(from, end *tree) bool { return from == end || from != nil && endsIn(from.left, end) }

func TestComparedWithPackageVariable(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		errs, trees, same := []error{io.EOF, errors.New("EOF")}, []*tree{{left: leaf}, {}}, make([]bool, 2)
		//nolint:errorlint // the comparison is what is tested
		OK(t, dev.Each(2, func(i int) { same[i] = errs[i] == io.EOF && endsIn(trees[i], leaf) }))
		Same(t, same, []bool{true, false})

		clear(same)
		eof, end := io.EOF, leaf
		//nolint:errorlint // likewise
		OK(t, dev.Each(2, func(i int) { same[i] = errs[i] == eof && endsIn(trees[i], end) }))
		Same(t, same, []bool{true, false})
	})
}

type setter interface{ set(v int) }

type single [1]*int

func (s single) set(v int) { *s[0] = v }

type padded struct {
	p *int
	_ struct{}
}

func (s padded) set(v int) { *s.p = v }

func TestOnePointerInInterface(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		x := make([]int, 2)
		for _, s := range []setter{single{&x[0]}, padded{p: &x[1]}} {
			each(1, func(int) { s.set(7) })
		}
		return x
	})
}

func TestUntouchedAtomicPointer(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		servers := make([]struct {
			load   int
			routes atomic.Pointer[map[string]int]
			queues [2]atomic.Pointer[chan int]
		}, 2)
		servers[0].routes.Store(&map[string]int{})
		each(2, func(i int) { servers[i].load = i + 1 })
		return servers[1].load
	})
}

func TestUnnamedTypesInInterfaces(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		values := []any{
			map[string]any{"a": 1}, map[int]int{}, []map[int]bool{nil}, make(chan int), make(<-chan int),
			[]any{1}, []error{nil, nil}, func(...int) {}, func([]int) {},
		}
		kinds, moved := make([]int, len(values)), make([]any, len(values))
		each(len(values), func(i int) {
			moved[i] = values[i]
			switch v := values[i].(type) {
			case map[int]int:
				kinds[i] = -1
			case <-chan int:
				kinds[i] = -2
			case func(...int):
				kinds[i] = -3
			case []error:
				kinds[i] = len(v)
			}
		})
		return []any{kinds, fmt.Sprintf("%v %T %T", moved[0], moved[4], moved[6])}
	})
}

func TestUsedMapInInterface(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		values, out := []any{map[int]int{0: 1}}, make([]int, 1)
		each(1, func(i int) { out[i] = values[i].(map[int]int)[0] })
		return out
	})
}

// Each loop reaches all rows, and by their type may write them. It must bring back only its own, and the race detector
// must not mind the lock that it carries along.
func TestRowsOfOtherGoroutines(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		const cols, rounds = 1 << 15, 4
		var table struct {
			sync.Mutex
			steps [2]int32
		}
		table.steps = [2]int32{1, 2}
		rows := [][]int32{make([]int32, cols), make([]int32, cols)}
		var group sync.WaitGroup
		for k := range rows {
			own := dev
			if t.Name() == "TestRowsOfOtherGoroutines/lli" { // which serves one goroutine
				own = Host(t)
			}
			group.Go(func() {
				for range rounds {
					if err := own.Each(2, func(i int) { rows[k][i*(cols-1)] += table.steps[i] }); err != nil {
						t.Error(err)
					}
					table.Lock()
					runtime.Gosched()
					table.Unlock()
				}
			})
		}
		group.Wait()
		for _, row := range rows {
			Same(t, []int32{row[0], row[1], row[cols-1]}, []int32{rounds, 0, 2 * rounds})
		}
	})
}

func TestQueuedLoopKeepsItsBuffer(t *testing.T) {
	dev := weft.Simulator()
	s, whole := newStream(t, dev), upload(t, dev, count(4))
	release := make(chan bool)
	OK(t, s.Callback(func() { <-release }))

	parts := []*weft.Buffer[float32]{whole.Slice(2, 4)}
	part := weak.Make(parts[0])
	OK(t, s.Each(1, func(i int) { parts[i].Elems()[0] = 7 }))
	parts[0] = nil
	runtime.GC()
	Same(t, part.Value() != nil, true)

	close(release)
	OK(t, s.Wait(t.Context()))
	Same(t, Must(whole.Download())(t), []float32{0, 1, 7, 3})
}

type ignorer struct{}

func (ignorer) set(int) {}

func unchanged(x float32) float32 { return x }

// Until it is compiled for what the data holds, each of these loops has no use for reading that.
func TestOnlyTheDataHasOtherCases(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		values, isShape := []any{square{3}, 3, nil}, make([]bool, 3)
		each(3, func(i int) { _, isShape[i] = values[i].(shape) })

		setters, funcs := []setter{single{new(0)}}, []func(float32) float32{scaled(3)}
		x := []float32{2}
		each(1, func(i int) {
			s, f := setter(ignorer{}), unchanged
			if setters[i] != nil {
				s = setters[i]
			}
			if funcs[i] != nil {
				f = funcs[i]
			}
			s.set(4)
			x[i] = f(x[i])
		})
		return []any{isShape, *setters[0].(single)[0], x}
	})
}

func boxed[T any](v T) any {
	type box struct{ v T }
	return box{v}
}

func TestTypeOfGenericFunction(t *testing.T) {
	values, isNil := []any{boxed(3)}, make([]bool, 1)
	err := weft.Simulator().Each(1, func(i int) { isNil[i] = values[i] == nil })
	WantError(t, err, "values[]", "loops_test.box; declare it outside generic functions")
}

func TestLiteralInUnrelatedMirror(t *testing.T) {
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s, y, name := newStream(t, dev), upload(t, dev, make([]byte, 2)), "ab"
		m := Must(weft.NewMirror(dev, []string{name}))(t)
		graph := Must(dev.Capture(func(s *weft.Stream) error {
			return s.Each(2, func(i int) { y.Elems()[i] = name[i] })
		}))(t)
		OK(t, m.Free())
		OK(t, s.Replay(graph))
		Same(t, Must(y.Download())(t), []byte("ab"))
		OK(t, graph.Close())
	})
}

type labelled struct {
	label string
	next  *labelled
}

// libNVVM takes the two loads of rows[i] for different memory if it is told too much of the label's bytes.
func TestStoredArgumentHidesNoStore(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		rows, label := make([][]labelled, 40), fmt.Sprint("row", 1)
		for i := range rows {
			rows[i] = make([]labelled, 1+i%7)
			for k := range rows[i] {
				rows[i][k].next = &labelled{label: fmt.Sprint(i, k)}
			}
		}
		each(len(rows), func(i int) {
			if row := rows[i]; len(row) > 0 {
				pivot := int(uint32(i) % uint32(len(row)))
				whole := rows[i][:cap(rows[i])]
				for k := range whole {
					row[pivot].next, whole[k].next = whole[k].next, row[pivot].next
				}
			}
			row := rows[i]
			for k := range row {
				row[k].label = label
			}
		})
		return rows
	})
}
