package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// figures holds, by name, each number that the runs of some programs have printed.
type figures map[string][]float64

// run runs a program that prints a name and a number on each line. The prefix tells its names from those of others.
func (f figures) run(prefix string, command ...string) error {
	text, err := output(command[0], command[1:]...)
	for line := range strings.Lines(text) {
		var name string
		var number float64
		if _, err := fmt.Sscan(line, &name, &number); err != nil {
			return fmt.Errorf("cannot read %q: %w", line, err)
		}
		f[prefix+name] = append(f[prefix+name], number)
	}
	return err
}

// median returns the middle one of the numbers of that name, or NaN if the side was left out.
func (f figures) median(name string) float64 {
	if len(f[name]) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(f[name]))[len(f[name])/2]
}

// host measures what happens around kernels: launching, compiling, copying and simulating.
func (b *bench) host() error {
	native, nativeErr := b.peer("host", "-lcuda")
	weft, weftErr := b.own("host")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	f := figures{}
	numba := b.peerFile("host_numba.py")
	var errs []error
	run := func(prefix string, command ...string) { errs = append(errs, f.run(prefix, command...)) }

	run("cuda ", native, "copy")
	run("", weft, "copy")
	run("", weft, "simulator")
	for range 9 { // a launch's cost differs by a tenth from one process to the next
		run("cuda ", native, "launch")
		run("", weft, "launch")
	}

	// Each round starts with an empty cache, which its first run fills for its second.
	const rounds = 3
	for round := range rounds {
		log.Printf("measuring the host, round %d of %d", round+1, rounds)
		cache := "WEFT_CACHE=" + filepath.Join(b.scratch, fmt.Sprint("cache", round))
		run("", "env", cache, weft, "first")
		run("cached ", "env", cache, weft, "first")
		if *withNumba {
			run("numba ", "env", "CUDA_CACHE_DISABLE=1", "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0",
				"python3", numba, "first")
		}
	}
	if *withNumba {
		run("numba ", "env", "NUMBA_ENABLE_CUDASIM=1", "python3", numba, "simulator")
	}

	errs = append(errs, b.afterAnEdit(f))

	f.printTable()
	return errors.Join(errs...)
}

// afterAnEdit times the first launch of a copy of the program host: with an empty cache, and again once the copy has
// been edited and rebuilt. The edit is to host code in the kernel's file, and moves the kernel's lines.
func (b *bench) afterAnEdit(f figures) error {
	module := filepath.Join(b.scratch, "edited")
	text, readErr := os.ReadFile(filepath.Join(b.dir, "host", "main.go"))
	if err := errors.Join(readErr, b.makeModule(module)); err != nil {
		return err
	}

	const rounds = 5
	program := filepath.Join(module, "host")
	for round := range rounds {
		log.Printf("measuring a first launch after an edit, round %d of %d", round+1, rounds)
		cache := filepath.Join(module, fmt.Sprint("cache", round))
		for edits, prefix := range []string{"unedited ", "edited "} {
			// The time makes it a program that the go command has not built before.
			line := fmt.Sprintf("var _ = os.Getenv(%q)\n", time.Now())
			edited := strings.Replace(string(text), "func saxpy", strings.Repeat(line, edits+1)+"func saxpy", 1)
			if err := os.WriteFile(filepath.Join(module, "src", "main.go"), []byte(edited), 0o644); err != nil {
				return err
			}
			if _, err := output("env", "GOWORK=off", "go", "build", "-C", module, "-o", program, "./src"); err != nil {
				return err
			}
			if err := f.run(prefix, "env", "GOWORK=off", "WEFT_CACHE="+cache, program, "first"); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeModule makes a module with an empty folder src, which gets Weft from this checkout.
func (b *bench) makeModule(dir string) error {
	const weft = "github.com/weft-gpu/weft"
	checkout := filepath.Dir(b.dir)
	goMod, modErr := os.ReadFile(filepath.Join(checkout, "go.mod"))
	goSum, sumErr := os.ReadFile(filepath.Join(checkout, "go.sum"))
	own := strings.Replace(string(goMod), weft, "example.com/edited", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", weft, checkout)
	return errors.Join(modErr, sumErr,
		os.MkdirAll(filepath.Join(dir, "src"), 0o755),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(own), 0o644),
		os.WriteFile(filepath.Join(dir, "go.sum"), goSum, 0o644))
}

// printTable prints each of Weft's figures beside its peer's.
func (f figures) printTable() {
	rows := []struct{ title, own, peer string }{
		{"Queued launch, µs (CUDA C++)", "launch", "cuda launch"},
		{"First compile and launch, ms (numba-cuda)", "first", "numba first"},
		{"The same from the disk cache, ms", "cached first", "numba first"},
		{"The same after an edit to host code, ms (Weft with an empty cache)", "edited first", "unedited first"},
		{"Copy of 1 GiB to the GPU, ms (the driver's plain copy)", "upload", "cuda upload"},
		{"Copy of 1 GiB from the GPU, ms (the same)", "download", "cuda download"},
		{"Simulator, ns for each thread of saxpy (numba-cuda's)", "simulator", "numba simulator"},
		{"The same on one core", "simulator1", "numba simulator"},
	}
	fmt.Print("| Measure | Weft | Peer | Weft over peer |\n|---|--:|--:|--:|\n")
	for _, row := range rows {
		own, peer := f.median(row.own), f.median(row.peer)
		fmt.Printf("| %s | %.4g | %.6g | %.3g |\n", row.title, own, peer, own/peer)
	}
	fmt.Printf("\nThe simulator allocates %.0f KiB for 2^16 threads, and %.0f KiB for 2^24.\n\n",
		f.median("smallgrid"), f.median("largegrid"))
}
