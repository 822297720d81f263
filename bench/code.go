package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/internal/host"
)

// codeArch is the GPU for which the part code compiles.
const codeArch = "sm_90"

// machineCode is what one compiler has made of a kernel.
type machineCode struct {
	registers, localBytes int
	listing               string
}

// instruction matches a line of nvdisasm such as "/*0040*/  @P0 EXIT ;", and captures its first word.
var instruction = regexp.MustCompile(`(?m)^\s*/\*[0-9a-f]{4,}\*/\s*([^\s;]+)`)

// instructions counts those of the listing, without the padding at its end.
func (c machineCode) instructions() (count int) {
	for _, match := range instruction.FindAllStringSubmatch(c.listing, -1) {
		if match[1] != "NOP" {
			count++
		}
	}
	return count
}

// code compares the machine code of each pair. It needs no GPU.
func (b *bench) code() error {
	fmt.Printf("Machine code for %s. Each figure is Weft's, and then nvcc's.\n\n", codeArch)
	const row = "| %-19s | %9s | %11s | %12s |\n"
	var errs []error
	for _, set := range b.sets {
		cubin, report, err := b.compileTwins(set, codeArch)
		if err != nil {
			return err
		}
		listings, err := output(tool("nvdisasm"), "--print-code", cubin)
		if err != nil {
			return err
		}

		fmt.Printf(row+"|---|--:|--:|--:|\n", set.Name, "Registers", "Local bytes", "Instructions")
		for _, p := range set.Pairs {
			own, checks, ownErr := weftCode(p)
			twin, twinErr := twinCode(p.Twin(), report, listings)
			if err := errors.Join(ownErr, twinErr); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", p.Name, err))
				continue
			}
			both := func(own, twin int) string { return fmt.Sprint(own, " / ", twin) }
			fmt.Printf(row, p.Name, both(own.registers, twin.registers), both(own.localBytes, twin.localBytes),
				both(own.instructions(), twin.instructions()))
			errs = append(errs,
				dump(p.Name+".weft.sass", own.listing),
				dump(p.Name+".nvcc.sass", twin.listing),
				dump(p.Name+".checks", checks))
		}
		fmt.Println()
	}
	return errors.Join(errs...)
}

// weftCode compiles the Go side of a pair, and lists the checks that remain in it.
//
// [weft.Inspect] knows no launch shape. So this makes a tiny launch on the simulator, which leaves the same variant
// as the benchmark's launch does on a GPU.
func weftCode(p pair.Pair) (compiled machineCode, checks string, err error) {
	var kernel *weft.Kernel
	(*host.Device)(weft.Simulator()).CrowdAll(true)
	err = p.Run(weft.Simulator(), pair.Tiny, func(job pair.Job) error {
		kernel = weft.JIT(job.Kernel, weft.Arch(codeArch), weft.BoundsChecks(*withChecks))
		return kernel.Launch(job.Shape.Grid(), job.Args...)
	})
	if err != nil {
		return machineCode{}, "", err
	}

	variant := kernel.Variants()[0]
	resources, err := variant.Resources()
	if err != nil {
		return machineCode{}, "", err
	}
	listing, listingErr := variant.SASS()
	checks, checksErr := variant.Checks()
	return machineCode{resources.Registers, resources.LocalBytes, listing}, checks, errors.Join(listingErr, checksErr)
}

// twinCode picks one kernel from the assembler's report on a cubin, and from the listings of all its kernels.
func twinCode(name, report, listings string) (machineCode, error) {
	const stackAndRegisters = `\s+(\d+) bytes stack frame.*\n.*Used (\d+) registers`
	usage := regexp.MustCompile("Function properties for " + name + stackAndRegisters)
	figures := usage.FindStringSubmatch(report)
	_, listing, listed := strings.Cut(listings, "\n.text."+name+":\n")
	if figures == nil || !listed {
		return machineCode{}, fmt.Errorf("nvcc has made no kernel %s", name)
	}
	listing, _, _ = strings.Cut(listing, "\n//------") // the heading of the next section
	localBytes, _ := strconv.Atoi(figures[1])          // the pattern allows only digits
	registers, _ := strconv.Atoi(figures[2])
	return machineCode{registers, localBytes, listing}, nil
}

// dump writes a file to the folder of the flag -dump, if that is given.
func dump(name, text string) error {
	if *dumpDir == "" {
		return nil
	}
	if err := os.MkdirAll(*dumpDir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*dumpDir, strings.ReplaceAll(name, "/", "-")), []byte(text), 0o644)
}
