// Command bench runs the kernel benchmark in CUDA C++, numba-cuda and Weft, compares their checksums,
// and prints each side's time over CUDA C++'s. It needs a GPU, nvcc, and python3 with numba-cuda.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var withNumba = flag.Bool("numba", true, "run the numba-cuda side")

// tolerance is how far a checksum may be from CUDA C++'s, relative to it.
const tolerance = 1e-4

type result struct {
	name                   string
	milliseconds, checksum float64
}

type side struct {
	name    string
	results []result
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := output("go", "list", "-f", "{{.Dir}}", "github.com/weft-gpu/weft/bench")
	if err != nil {
		return err
	}
	dir = strings.TrimSpace(dir)
	scratch, err := os.MkdirTemp("", "weft-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	native := filepath.Join(scratch, "kernels")
	if _, err := output("nvcc", "-O3", "-arch=native", filepath.Join(dir, "peers", "kernels.cu"), "-o", native); err != nil {
		return err
	}
	weft := []string{"go", "run", filepath.Join(dir, "kernels")}
	commands := [][]string{
		{"CUDA C++", native},
		append([]string{"Weft"}, weft...),
		append(append([]string{"Weft, no checks"}, weft...), "-checks=false"),
	}
	if *withNumba {
		commands = append(commands, []string{"numba-cuda", "python3", filepath.Join(dir, "peers", "kernels_numba.py")})
	}
	var sides []side
	for _, command := range commands {
		log.Printf("running %s", command[0])
		text, err := output(command[1], command[2:]...)
		if err != nil {
			return err
		}
		results, err := parse(text)
		if err != nil {
			return fmt.Errorf("%s: %w", command[0], err)
		}
		sides = append(sides, side{command[0], results})
	}
	table, err := compare(sides)
	fmt.Print(table)
	return err
}

func output(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	if cmd.Stderr = os.Stderr; !strings.HasPrefix(os.Getenv("WEFT_DEVICE"), "cuda") {
		cmd.Env = append(cmd.Environ(), "WEFT_DEVICE=cuda") // the simulator must not stand in
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w", cmd, err)
	}
	return string(out), nil
}

func parse(text string) (results []result, err error) {
	for line := range strings.Lines(text) {
		var r result
		if _, err := fmt.Sscan(line, &r.name, &r.milliseconds, &r.checksum); err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", line, err)
		}
		results = append(results, r)
	}
	return results, nil
}

// compare returns a Markdown table of each side's times over the first's, and an error if a checksum differs.
func compare(sides []side) (string, error) {
	var table strings.Builder
	var wrong []string
	base, others := sides[0], sides[1:]
	fmt.Fprintf(&table, "| Kernel | %s, ms |", base.name)
	for _, s := range others {
		if len(s.results) < len(base.results) {
			return "", fmt.Errorf("%s ran %d kernels, and %s ran %d", s.name, len(s.results), base.name, len(base.results))
		}
		fmt.Fprintf(&table, " %s |", s.name)
	}
	table.WriteString("\n|---|" + strings.Repeat("--:|", len(sides)) + "\n")
	logSums, worst := make([]float64, len(others)), 0.0
	for i, want := range base.results {
		fmt.Fprintf(&table, "| %s | %.3f |", want.name, want.milliseconds)
		for k, s := range others {
			got := s.results[i]
			difference := math.Abs(got.checksum/want.checksum - 1)
			if worst = max(worst, difference); got.name != want.name || !(difference <= tolerance) {
				wrong = append(wrong, fmt.Sprintf("%s gives %s %g, and %s gives %s %g", s.name, got.name, got.checksum, base.name, want.name, want.checksum))
			}
			logSums[k] += math.Log(got.milliseconds / want.milliseconds)
			fmt.Fprintf(&table, " %.2f |", got.milliseconds/want.milliseconds)
		}
		table.WriteString("\n")
	}
	table.WriteString("| **geometric mean** | |")
	for _, sum := range logSums {
		fmt.Fprintf(&table, " **%.2f** |", math.Exp(sum/float64(len(base.results))))
	}
	fmt.Fprintf(&table, "\n\nChecksums differ from %s's by at most %.1e.\n", base.name, worst)
	if wrong != nil {
		return table.String(), fmt.Errorf("checksums differ by more than %g:\n%s", tolerance, strings.Join(wrong, "\n"))
	}
	return table.String(), nil
}
