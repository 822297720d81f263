package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// figures runs programs that print a name and a number on each line, and keeps the median of each.
type figures map[string][]float64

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

func (f figures) median(name string) float64 {
	if len(f[name]) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(f[name]))[len(f[name])/2]
}

func (b *bench) host() error {
	native, nativeErr := b.peer("host", "-lcuda")
	weft, weftErr := b.own("host")
	if err := errors.Join(nativeErr, weftErr); err != nil {
		return err
	}
	f, numba := figures{}, filepath.Join(b.dir, "peers", "host_numba.py")
	errs := []error{f.run("cuda ", native, "copy"), f.run("", weft, "copy"), f.run("", weft, "simulator")}
	for range 9 { // a launch's cost differs by a tenth from one process to the next
		errs = append(errs, f.run("cuda ", native, "launch"), f.run("", weft, "launch"))
	}
	for round := range 3 {
		log.Printf("measuring the host, round %d of 3", round+1)
		cache := "WEFT_CACHE=" + filepath.Join(b.scratch, fmt.Sprint("cache", round))
		errs = append(errs, f.run("", "env", cache, weft, "first"), f.run("cached ", "env", cache, weft, "first"))
		if *withNumba {
			errs = append(errs, f.run("numba ", "env", "CUDA_CACHE_DISABLE=1", "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0", "python3", numba, "first"))
		}
	}
	if *withNumba {
		errs = append(errs, f.run("numba ", "env", "NUMBA_ENABLE_CUDASIM=1", "python3", numba, "simulator"))
	}
	fmt.Print("| Measure | Weft | Peer | Weft over peer |\n|---|--:|--:|--:|\n")
	for _, row := range [][3]string{
		{"Queued launch, µs (CUDA C++)", "launch", "cuda launch"},
		{"First compile and launch, ms (numba-cuda)", "first", "numba first"},
		{"The same from the disk cache, ms", "cached first", "numba first"},
		{"Copy of 1 GiB to the GPU, ms (the driver's plain copy)", "upload", "cuda upload"},
		{"Copy of 1 GiB from the GPU, ms (the same)", "download", "cuda download"},
		{"Simulator, ns for each thread of saxpy (numba-cuda's)", "simulator", "numba simulator"},
		{"The same on one core", "simulator1", "numba simulator"},
	} {
		own, peer := f.median(row[1]), f.median(row[2])
		fmt.Printf("| %s | %.4g | %.6g | %.3g |\n", row[0], own, peer, own/peer)
	}
	fmt.Printf("\nThe simulator allocates %.0f KiB for 2^16 threads, and %.0f KiB for 2^24.\n\n", f.median("smallgrid"), f.median("largegrid"))
	return errors.Join(errs...)
}
