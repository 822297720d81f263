package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/each"
)

// each times weft.Each beside the kernels, and then, unless only some of those are asked for, what else it costs.
func (b *bench) each() error {
	dev, err := weft.Default()
	if err != nil {
		return err
	}
	if dev == weft.Simulator() {
		return errors.New("timing loops needs a GPU; -parts each-costs needs none")
	}

	program, names, err := b.buildLoops()
	if err != nil {
		return err
	}
	run := exec.Command(program, names...)
	run.Stdout, run.Stderr = os.Stdout, os.Stderr
	if err = run.Run(); err != nil {
		err = fmt.Errorf("comparing loops with kernels: %w", err)
	}
	if *only != "" {
		return err
	}
	return errors.Join(err, b.eachCosts())
}

func (b *bench) eachCosts() error {
	dev, err := weft.Default()
	if err != nil {
		return err
	}
	return each.Costs(dev)
}

// buildLoops builds the program that has the kernels' loop forms. It returns its path, and the chosen pairs.
func (b *bench) buildLoops() (program string, names []string, err error) {
	var sets []string
	for _, set := range b.sets {
		sets = append(sets, set.Name)
		for _, p := range set.Pairs {
			names = append(names, p.Name)
		}
	}

	dir := filepath.Join(b.scratch, "loops")
	if err := each.WriteProgram(dir, filepath.Dir(b.dir), sets); err != nil {
		return "", nil, err
	}
	program = filepath.Join(dir, "loops.exe") // Windows needs the ending, and the others do not mind it
	build := exec.Command("go", "build", "-C", dir, "-o", program)
	build.Env = append(build.Environ(), "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("building the loops: %w\n%s", err, out)
	}
	return program, names, nil
}
