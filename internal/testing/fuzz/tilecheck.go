package fuzz

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// TileKernel is a function of tiles, and what it takes.
type TileKernel struct {
	Seed   int
	Kernel any
	Sites  int // the places that can be asked to panic
	Views  []TileView
}

// tileTable is long enough for an index along any axis.
var tileTable = kerneltest.Fill(1<<15+4, func(i int) int32 { return int32(i*i>>3) % 4 })

// tileCheck compares devices with the simulator.
type tileCheck struct {
	*session
	assembles                 bool
	launches, panics, refused int
}

// CheckTiles is [Check] for functions of tiles. Its first argument may also be "emulated", for each architecture that
// gets other code; "assembled", which then has NVIDIA's tools compile what has run; or one architecture.
func CheckTiles(kernels []TileKernel) {
	c := &tileCheck{session: newSession(), assembles: os.Args[1] == "assembled"}
	devices := c.devices(os.Args[1])
	for _, k := range kernels {
		kernel := weft.JIT(k.Kernel)
		for round := range c.rounds {
			c.compare(k, kernel, round, devices)
		}
		if c.assembles {
			c.assemble(k, kernel)
		}
	}
	fmt.Printf("%d kernels on %v, %d launches, %d of them panic, %d are too large, %d differences\n",
		len(kernels), devices, c.launches, c.panics, c.refused, c.differences)
	if c.refused > c.launches/4 { // then too little is tested
		c.differences++
	}
	c.exit()
}

func (c *tileCheck) devices(leg string) (devices []*weft.Device) {
	archs := []string{"sm_75", "sm_80", "sm_90", "sm_120"}
	switch {
	case c.device != nil:
		return []*weft.Device{c.device}
	case c.assembles:
		archs = append(archs, "sm_100")
	case leg != "emulated":
		archs = []string{leg}
	}
	for _, arch := range archs {
		devices = append(devices, kerneltest.Emulated(arch))
	}
	return devices
}

func (c *tileCheck) compare(k TileKernel, kernel *weft.Kernel, round int, devices []*weft.Device) {
	want, wantErr := k.run(weft.Simulator(), kernel, round)
	for _, dev := range devices {
		got, err := k.run(dev, kernel, round)
		c.launches++
		difference := ""
		switch _, panics := errors.AsType[*weft.PanicError](err); {
		case isTooLarge(err):
			c.refused++
		case err == nil && wantErr == nil:
			difference = kerneltest.Diff(got, want, 0)
		case panics && describePanic(err) == describePanic(wantErr):
			c.panics++
		default:
			difference = fmt.Sprintf("got %s, want %s", describePanic(err), describePanic(wantErr))
		}
		if difference != "" {
			c.differences++
			fmt.Printf("kernel%d, round %d on %s: %s\n", k.Seed, round, dev, difference)
		}
	}
}

func (c *tileCheck) assemble(k TileKernel, kernel *weft.Kernel) {
	for _, variant := range kernel.Variants() {
		if _, err := variant.Resources(); err != nil && !isTooLarge(err) {
			c.differences++
			fmt.Printf("kernel%d: %v\n", k.Seed, err)
		}
	}
}

func isTooLarge(err error) bool {
	refusal, isRefused := errors.AsType[*weft.CompileError](err)
	return isRefused && !slices.ContainsFunc(refusal.Problems, func(p weft.Problem) bool {
		return !strings.Contains(p.Reason, "bytes of shared memory")
	})
}

// describePanic returns what must be the same on all devices.
func describePanic(err error) string {
	p, isPanic := errors.AsType[*weft.PanicError](err)
	if !isPanic {
		return fmt.Sprint(err)
	}
	text := fmt.Sprintf("%q in block %v", p.Message, p.Block)
	for _, frame := range p.Stack {
		text += fmt.Sprint(" < ", frame.Line)
	}
	return text
}

// run returns all memory after a launch. Every second round may panic. Two rounds have the same views, and so one
// variant of the kernel, which thus runs again after its panic.
func (k TileKernel) run(dev *weft.Device, kernel *weft.Kernel, round int) (memory []any, err error) {
	l := &tileLaunch{Rand: newRandom(k.Seed, tileInputStream+uint64(round/2))}
	grid := [][3]int{{3, 1, 1}, {1, 2, 1}, {2, 1, 2}, {5, 1, 1}}[l.IntN(4)]
	l.blocks, l.isTidy = grid[0]*grid[1]*grid[2], l.IntN(2) == 0
	own := kerneltest.Fill(ownCells*(l.blocks+1), func(int) int { return l.IntN(4) })
	for _, add := range k.Views {
		add(l)
	}

	n, site := []int{l.IntN(5), 1 + l.IntN(4)}[round%2], 0
	if round%2 == 0 && k.Sites > 0 {
		site = 1 + l.IntN(k.Sites)
	}
	args := append([]any{n, site, tileTable, own}, l.args...)
	return append(l.memory, own), dev.Launch(kernel, weft.Blocks(grid[0], grid[1], grid[2]), args...)
}
