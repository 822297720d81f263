// Command bench measures Weft beside CUDA C++ and numba-cuda, and prints tables in Markdown. It has these parts:
//
//	part      measures                                   Weft     peers
//	kernels   the time of each kernel                    sets/    sets/*/kernels.cu, peers/kernels_numba.py
//	code      their registers and instructions           sets/    sets/*/kernels.cu
//	host      launches, compiling, copies, simulating    host/    peers/host.cu, peers/host_numba.py
//	algo      package algo                               algo/    peers/algo.cu
//	each      weft.Each, and what it costs               each/    the kernels of sets/, and plain Go
//	libraries the heap, and the standard library         libraries/  peers/libraries.cu, and plain Go
//	tensor    algo.MatMul, and functions of tiles        tensor/  peers/tensor.py
//
// The part code needs nvcc and nvdisasm, and no GPU. The part each needs only a GPU; its second half is also the
// part each-costs, which measures what it can without one. The part tensor needs a GPU, and python3 with PyTorch.
// The others need a GPU, nvcc, and python3 with numba-cuda.
//
// The kernels of sets/ run in this process, and package pair says how they are described. Each other side is a
// program of its own, which prints a line for each measurement.
//
//	main.go      the flags, the sets, and the parts algo, libraries and tensor
//	kernels.go   the part kernels
//	timing.go    comparing and timing the sides of one pair
//	twins.go     compiling and launching the kernels in CUDA C++
//	summary.go   the means of the sets
//	code.go      the part code
//	host.go      the part host
//	each.go      the parts each and each-costs
//	program.go   building and running the sides that are programs
//	compare.go   reading their results, and the table of ratios
//	chart.go     that table as a picture
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/bench/sets/classic"
	"github.com/weft-gpu/weft/bench/sets/everyday"
	"github.com/weft-gpu/weft/bench/sets/fields"
	"github.com/weft-gpu/weft/bench/sets/textbook"
)

var allSets = []pair.Set{classic.Set, everyday.Set, fields.Set, textbook.Set}

var (
	parts      = flag.String("parts", "kernels,host,algo", "of kernels,code,host,algo,each,each-costs,libraries,tensor")
	only       = flag.String("only", "", "take only the kernels whose names, or whose sets' names, match this `regexp`")
	withNumba  = flag.Bool("numba", true, "run the numba-cuda side")
	chart      = flag.String("chart", "", "write the classic set's ratios to this SVG `file`")
	withChecks = flag.Bool("checks", true, "in the part code, compile with bounds checks")
	dumpDir    = flag.String("dump", "", "in the part code, write both listings and Weft's checks to this `folder`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	sets, err := choose(allSets, *only)
	if err != nil {
		return err
	}
	dir, err := output("go", "list", "-f", "{{.Dir}}", "github.com/weft-gpu/weft/bench")
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "weft-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	b := &bench{dir: strings.TrimSpace(dir), scratch: scratch, sets: sets}
	measures := map[string]func() error{
		"kernels": b.kernels, "code": b.code, "host": b.host, "algo": b.algo, "each": b.each, "each-costs": b.eachCosts,
		"libraries": b.libraries, "tensor": b.tensor,
	}
	var errs []error
	for part := range strings.SplitSeq(*parts, ",") {
		measure := measures[part]
		if measure == nil {
			return fmt.Errorf("-parts has %q, which is no part", part)
		}
		errs = append(errs, measure())
	}
	return errors.Join(errs...)
}

// choose returns the sets with only those pairs whose name, or whose set's name, matches a regular expression.
func choose(sets []pair.Set, pattern string) ([]pair.Set, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	var chosen []pair.Set
	for _, set := range sets {
		var pairs []pair.Pair
		for _, p := range set.Pairs {
			if wanted.MatchString(p.Name) || wanted.MatchString(set.Name) {
				pairs = append(pairs, p)
			}
		}
		if pairs != nil {
			chosen = append(chosen, pair.Set{Name: set.Name, Pairs: pairs})
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("-only: no kernel or set matches %q", pattern)
	}
	return chosen, nil
}

// algo times package algo beside NVIDIA's own libraries.
func (b *bench) algo() error {
	native, nativeErr := b.peer("algo", "-std=c++17")
	weft, weftErr := b.own("algo")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	return printSides([]contender{{"NVIDIA", []string{native}}, {"Weft", []string{weft}}})
}

// libraries times the heap and a hash beside CUDA C++, and the standard library beside the host.
func (b *bench) libraries() error {
	native, nativeErr := b.peer("libraries")
	weft, weftErr := b.own("libraries")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	peersErr := printSides([]contender{{"CUDA C++", []string{native}}, {"Weft", []string{weft, "peers"}}})
	return errors.Join(peersErr, show(exec.Command(weft, "host")))
}

// tensor times tensor cores beside cuBLAS and cuDNN. The disk cache starts empty, as the first call is timed too.
func (b *bench) tensor() error {
	weft, err := b.own("tensor")
	if err != nil {
		return err
	}
	return show(exec.Command(weft, b.peerFile("tensor.py")), "WEFT_CACHE="+filepath.Join(b.scratch, "cache"))
}

// show runs a program that prints its own tables, with some more environment variables.
func show(run *exec.Cmd, variables ...string) error {
	run.Env = append(append(run.Environ(), "WEFT_DEVICE=cuda"), variables...)
	run.Stdout, run.Stderr = os.Stdout, os.Stderr
	return run.Run()
}

// printSides runs the contenders, and prints the table of their ratios.
func printSides(contenders []contender) error {
	sides, err := runSides(contenders)
	if err != nil {
		return err
	}
	table, err := compare(sides)
	fmt.Print(table)
	return err
}
