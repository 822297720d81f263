// Command bench runs the kernel benchmark in CUDA C++, numba-cuda and Weft, compares their checksums,
// and prints each side's time over CUDA C++'s. It also measures launches, compiling, copies, the simulator and package algo.
// It needs a GPU, nvcc, and python3 with numba-cuda.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	withNumba = flag.Bool("numba", true, "run the numba-cuda side")
	parts     = flag.String("parts", "kernels,host,algo", "what to measure, with commas")
	chart     = flag.String("chart", "", "write the kernels' ratios to this SVG `file`")
)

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
	b := &bench{dir, scratch}
	for part := range strings.SplitSeq(*parts, ",") {
		measure := map[string]func() error{"kernels": b.kernels, "host": b.host, "algo": b.algo}[part]
		if measure == nil {
			return fmt.Errorf("-parts has %q, which is no part", part)
		}
		if err := measure(); err != nil {
			return err
		}
	}
	return nil
}

type bench struct{ dir, scratch string }

// peer compiles a program of CUDA C++, and returns its path.
func (b *bench) peer(name string, flags ...string) (string, error) {
	path := filepath.Join(b.scratch, name+"-cuda")
	_, err := output("nvcc", append([]string{"-O3", "-arch=native", filepath.Join(b.dir, "peers", name+".cu"), "-o", path}, flags...)...)
	return path, err
}

// own builds a program of Go, and returns its path.
func (b *bench) own(name string) (string, error) {
	path := filepath.Join(b.scratch, name)
	_, err := output("go", "build", "-o", path, filepath.Join(b.dir, name))
	return path, err
}

func (b *bench) kernels() error {
	native, nativeErr := b.peer("kernels")
	weft, weftErr := b.own("kernels")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	commands := [][]string{{"CUDA C++", native}, {"Weft", weft, "-views"}, {"Weft, no checks", weft, "-checks=false"}}
	if *withNumba {
		commands = append(commands, []string{"numba-cuda", "python3", filepath.Join(b.dir, "peers", "kernels_numba.py")})
	}
	sides, err := runSides(commands)
	if err != nil {
		return err
	}
	table, err := compare(sides)
	forms, formsErr := compareForms(sides[1].results)
	fmt.Print(table, "\n", forms, "\n")
	if err = errors.Join(err, formsErr); err == nil && *chart != "" {
		err = os.WriteFile(*chart, []byte(drawChart(sides)), 0o644)
	}
	return err
}

func (b *bench) algo() error {
	native, nativeErr := b.peer("algo", "-std=c++17")
	weft, weftErr := b.own("algo")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	sides, err := runSides([][]string{{"NVIDIA", native}, {"Weft", weft}})
	if err != nil {
		return err
	}
	table, err := compare(sides)
	fmt.Print(table)
	return err
}

// runSides runs commands, each after the name of its side.
func runSides(commands [][]string) (sides []side, err error) {
	for _, command := range commands {
		log.Printf("running %s", command[0])
		text, err := output(command[1], command[2:]...)
		if err != nil {
			return nil, err
		}
		results, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", command[0], err)
		}
		sides = append(sides, side{command[0], results})
	}
	return sides, nil
}

// compareForms returns a table of the times of results such as "stencil/view" over that of "stencil".
func compareForms(results []result) (table string, err error) {
	table = "| Form | ms | Over the slice form |\n|---|--:|--:|\n"
	for _, r := range results {
		if name, _, isForm := strings.Cut(r.name, "/"); isForm {
			base := results[slices.IndexFunc(results, func(other result) bool { return other.name == name })]
			table += fmt.Sprintf("| %s | %.3f | %.2f |\n", r.name, r.milliseconds, r.milliseconds/base.milliseconds)
			if !(math.Abs(r.checksum/base.checksum-1) <= tolerance) {
				err = errors.Join(err, fmt.Errorf("%s gives %g, and %s gives %g", r.name, r.checksum, name, base.checksum))
			}
		}
	}
	return table, err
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
