package sim_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/gpu/diag"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device/sim"
)

func TestLoopRunsEachIterationOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	shapes := [][2]int{{1, 0}, {0, 5}, {1, 1}, {1, 2}, {3, 1}, {7, 127}, {1, 100_003}, {1000, 3}, {3, 9000}}
	for _, shape := range shapes {
		rows, cols := shape[0], shape[1]
		calls := make([]int, rows*cols)
		err := errors.Join(
			sim.RunLoop(func(r, c int) { calls[r*cols:][:cols][c]++ }, rows, cols),
			sim.RunLoop(func(i int) { calls[i] += 10 }, 1, len(calls)),
		)
		wrong := slices.IndexFunc(calls, func(n int) bool { return n != 11 })
		if err != nil || wrong >= 0 {
			t.Errorf("%d by %d: error %v, first wrong iteration %d", rows, cols, err, wrong)
		}
	}
}

func TestLoopRefusals(t *testing.T) {
	if err := sim.RunLoop(func(r, c int) {}, math.MaxInt/2, 3); err == nil {
		t.Error("a loop whose count overflows has run")
	}
	if err := sim.RunLoop(func() {}, 1, 1); err == nil {
		t.Error("a func without an index has run")
	}
}

// A few long iterations must each get a core, which shows here in that they can wait for each other.
func TestShortLoopUsesAllCores(t *testing.T) {
	const cores = 6
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var started atomic.Int32
	deadline := time.Now().Add(time.Minute)
	err := sim.RunLoop(func(int) {
		started.Add(1)
		for started.Load() < cores {
			if time.Now().After(deadline) {
				panic("the others have not started")
			}
			runtime.Gosched()
		}
	}, 1, cores)
	if err != nil {
		t.Fatal(err)
	}
}

type table []int

func (t table) read(i int) { _ = t[i] }

func (t table) readAt(r, c int) { t.read(10*r + c) }

func exitAtZero(i int) {
	if i == 0 {
		runtime.Goexit()
	}
}

func assertSmall(i int) { diag.Assert(gpu.Thread{}, diag.AssertSafety, i < 3, "%d is large", i) }

func TestLoopPanics(t *testing.T) {
	data := make(table, 5432)
	const outOfRange = "index out of range [5432] with length 5432"
	cases := []struct {
		body       any
		rows, cols int
		want       string
	}{
		{data.read, 1, 100_000, outOfRange + " [5432] table.read"},
		{data.readAt, 10_000, 10, outOfRange + " [543 2] table.read table.readAt"},
		{exitAtZero, 1, 1, "runtime.Goexit was called [0] exitAtZero"},
		{exitAtZero, 1, 1000, "runtime.Goexit was called [0] exitAtZero"},
		{assertSmall, 1, 10, record.AssertionFailed + "3 is large [3] assertSmall"},
	}
	for _, c := range cases {
		err := sim.RunLoop(c.body, c.rows, c.cols)
		p, ok := errors.AsType[*record.Panic](err)
		if !ok {
			t.Fatalf("got %v, want %s", err, c.want)
		}
		got := fmt.Sprint(p.Message, " ", p.Index)
		for _, frame := range p.Stack {
			got += " " + strings.TrimPrefix(frame.Function, "github.com/weft-gpu/weft/internal/device/sim_test.")
		}
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAtomicsInALoop(t *testing.T) {
	const n = 10_000
	var sum float64
	var greatest int32
	err := sim.RunLoop(func(i int) {
		gpu.AtomicAdd(&sum, 0.5)
		gpu.AtomicMax(&greatest, int32(i))
	}, 1, n)
	if err != nil || sum != n/2 || greatest != n-1 {
		t.Errorf("error %v, sum %v, greatest %v", err, sum, greatest)
	}
}
