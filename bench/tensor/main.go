// Command tensor times algo.MatMul and the examples of package tile, beside cuBLAS and cuDNN. Its argument is the path
// of peers/tensor.py, which calls those through PyTorch. A second one is a regular expression that chooses cases.
//
// Inputs are random normal, or uniform for int8: zeros would draw less power, and so run faster. Ten calls are captured
// in a graph. After 0.3 s of rest and one replay, five more are timed by events, and a turn's time is a tenth of their
// median. The two sides take three turns each, and the table has the median of those. Checks are on.
//
//	main.go     the turns, and the table
//	cases.go    what is timed
//	work.go     Weft's side of each case, and a check of its result
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/weft-gpu/weft"
)

const (
	calls   = 10
	replays = 5
	turns   = 3
	rest    = 300 * time.Millisecond
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// capture returns a graph of some calls of queue.
func capture(dev *weft.Device, queue func(s *weft.Stream) error) *weft.Graph {
	return must(dev.Capture(func(s *weft.Stream) (err error) {
		for i := 0; i < calls && err == nil; i++ {
			err = queue(s)
		}
		return err
	}))
}

// timeGraph returns the milliseconds of one call.
func timeGraph(s *weft.Stream, graph *weft.Graph) float64 {
	marks := make([]*weft.Event, replays+1)
	for i := range marks {
		check(s.Replay(graph))
		marks[i] = must(s.Record())
	}
	check(s.Wait(context.Background()))

	times := make([]float64, replays)
	for i := range times {
		times[i] = must(marks[i+1].Since(marks[i])).Seconds() * 1000 / calls
	}
	return median(times)
}

// peer is the running script.
type peer struct {
	cases io.Writer
	times io.Reader
}

func startPeer(script string) peer {
	cmd := exec.Command("python3", script)
	cmd.Stderr = os.Stderr
	p := peer{must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	return p
}

func (p peer) time(c benchCase) (ms float64) {
	check(json.NewEncoder(p.cases).Encode(c))
	must(fmt.Fscanln(p.times, &ms))
	return ms
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: tensor PATH-OF-tensor.py [REGEXP]")
	}
	wanted := must(regexp.Compile(append(os.Args, "")[2]))
	other, dev := startPeer(os.Args[1]), must(weft.Default())
	s := must(dev.NewStream())
	fmt.Printf("%s. The first MatMul takes %.1f s.\n", dev, timeFirstProduct(dev).Seconds())

	for _, group := range groups {
		fmt.Printf("\n| %s | Peer, µs | Peer, TFLOP/s | Weft's speed over the peer's |\n|---|--:|--:|--:|\n",
			group.name)
		var logs []float64
		for _, c := range group.cases {
			if !wanted.MatchString(group.name + " " + c.String()) {
				continue
			}
			w := workFor(dev, c)
			graph := capture(dev, w.queue)
			var own, theirs []float64
			for range turns {
				theirs = append(theirs, other.time(c))
				time.Sleep(rest)
				own = append(own, timeGraph(s, graph))
			}
			check(w.verify())
			check(graph.Close())
			w.free()

			ms, ratio := median(theirs), median(theirs)/median(own)
			fmt.Printf("| %v | %.1f | %.0f | %.2f |\n", c, ms*1000, c.operations()/ms/1e9, ratio)
			logs = append(logs, math.Log(ratio))
		}
		if group.hasMean && logs != nil {
			var sum float64
			for _, x := range logs {
				sum += x
			}
			fmt.Printf("| **geometric mean** | | | **%.2f** |\n", math.Exp(sum/float64(len(logs))))
		}
	}
}
