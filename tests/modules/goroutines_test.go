package modules_test

import (
	"runtime"
	"sync"
	"testing"

	"example.com/spread"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

func TestGoroutinesThatALibraryWaitsFor(t *testing.T) {
	t.Parallel()
	rows, by := [][]int{}, 0
	body := func(i int) {
		row := rows[i]
		spread.InParts(len(row), func(from, to int) {
			for k := from; k < to; k++ {
				row[k] += k
			}
		})
		spread.Double(row)
		spread.Divide(row, by)
	}
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		rows, by = [][]int{{10, 20, 30}, {}, {7}}, 3
		OK(t, dev.Each(len(rows), body))
		Same(t, rows, [][]int{{6, 14, 21}, {}, {4}})

		if dev != weft.Simulator() { // where the goroutine is a real one, whose panic ends the program
			by = 0
			WantError(t, dev.Each(1, body), "integer divide by zero", "spread.Divide.func1")
		}
	})
}

func TestDeadlocksArePanics(t *testing.T) {
	t.Parallel()
	room, isDone := 0, false
	body := func(int) { spread.Stuck(room, isDone) }
	for name, device := range map[string]func(testing.TB) *weft.Device{"lli": Host, "gpu": GPU} {
		t.Run(name, func(t *testing.T) {
			dev := device(t)
			room, isDone = 1, true
			OK(t, dev.Each(1, body))
			room, isDone = 0, true
			WantError(t, dev.Each(1, body), "deadlock")
			room, isDone = 1, false
			WantError(t, dev.Each(1, body), "deadlock")
		})
	}
}

func TestVariablesKeepTheHostsProcessors(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		counts := make([]int, 2)
		OK(t, dev.Each(1, func(int) { counts[0], counts[1] = spread.ProcessorsAtStart(), spread.Processors() }))
		Same(t, counts[0], runtime.NumCPU())
	})
}

func TestOtherGoroutinesAreRefused(t *testing.T) {
	t.Parallel()
	x := []int{1, 2}
	var ofHost sync.WaitGroup
	for reason, body := range map[string]func(int){
		"channels need the Go scheduler": func(int) { spread.AfterSignal(x) },
		"uses locks or atomics":          func(int) { spread.AfterFlag(x) },
		"needs the Go runtime":           func(int) { spread.AfterGroup(x) },
		"a go statement needs":           func(int) { spread.Forever(x) },
		"statement needs the Go":         func(int) { spread.Lingering(x) },
		"WaitGroup).Wait needs":          func(int) { spread.Join(&ofHost) },
		"if a caller may recover": func(int) {
			defer func() { _ = recover() }()
			spread.Divide(x, 2)
		},
		"WaitGroup).Go needs": func(int) { // the program's own can be a plain call
			var wg sync.WaitGroup
			wg.Go(func() { x[0]++ })
			wg.Wait()
		},
	} {
		WantError(t, weft.Simulator().Each(1, body), "cannot compile", reason)
	}
}
