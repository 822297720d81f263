package lli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/device/sim"
)

// ErrNeedsGPU means that a kernel has an instruction with no stand-in, such as a barrier.
var ErrNeedsGPU = errors.New("lli has no stand-in")

// oldestLLVM is the first major version that has all that the stand-ins use.
const oldestLLVM = 20

// Available reports why LLVM's tools cannot be used, or nil.
func Available() error {
	out, err := exec.Command("lli", "--version").Output()
	if err != nil {
		return err
	}
	var major int
	_, version, _ := strings.Cut(string(out), "LLVM version ")
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil || major < oldestLLVM {
		return fmt.Errorf("lli is older than LLVM %d", oldestLLVM)
	}
	return nil
}

// Device does each piece of work at once, so all its queues are one. It is for one goroutine.
type Device struct {
	device.Device // the simulator, for what runs no kernel

	dir     string
	memory  []byte             // appears at the address base in the process that runs a kernel
	texts   []byte             // the string constants of the last kernel; see text.go
	ends    map[device.Ptr]int // where in memory each allocation ends that has not been freed
	failure error              // the panic that has yet to be collected
}

// New returns a device that keeps its files in dir.
func New(dir string) *Device {
	return &Device{Device: sim.New(), dir: dir, memory: make([]byte, firstFree), ends: map[device.Ptr]int{}}
}

// Properties implements [device.Device].
func (d *Device) Properties() *device.Properties {
	p := *d.Device.Properties()
	p.Name = "lli"
	p.Simulated = false
	p.Memory = 256 << 20 // all of it is copied for each launch, so a heap should be small
	return &p
}

// residentThreads is how many threads a multiprocessor is said to hold. Only blocks of 64 or fewer can fill it.
const residentThreads = 31 * 64

// ResidentBlocks implements [device.Device]. It makes small blocks fit best, so that the host splits all that it may.
func (d *Device) ResidentBlocks(l *device.Launch) (int, error) {
	return residentThreads / l.BlockThreads(), nil
}

// NewQueue implements [device.Device].
func (d *Device) NewQueue() (device.Queue, error) {
	return queue{Device: d, Refuser: device.Refuser{Err: errors.ErrUnsupported}}, nil
}

// kernel is a program that runs all threads of a launch.
type kernel struct {
	path  string // of its bitcode
	table *record.Table
}

func (*kernel) MaxThreads() int { return 1024 }

// Load implements [device.Device].
func (d *Device) Load(info *abi.Info, code device.Compiled) (device.Kernel, error) {
	text, entry, table, err := code.IR()
	if err != nil {
		return nil, err
	}
	module, err := forHost(text)
	if err != nil {
		return nil, err
	}
	texts := textWriter(module, info.Reach != nil && info.Reach.MovesLinks)
	path, err := d.optimise(checkAlignment(module) + texts + mainFunction(module, entry, info.Params))
	if err != nil {
		return nil, err
	}
	return &kernel{path: path, table: table}, nil
}

// optimise compiles a program to a file of bitcode, and returns its path. The point is not speed: the optimiser
// acts on any wrong promise in the IR, such as noalias, as libNVVM would.
func (d *Device) optimise(program string) (string, error) {
	out, err := os.CreateTemp(d.dir, "*.bc")
	if err != nil {
		return "", err
	}
	var log bytes.Buffer
	opt := exec.Command("opt", "-O2")
	opt.Stdin = strings.NewReader(program)
	opt.Stdout = out
	opt.Stderr = &log
	if err := errors.Join(opt.Run(), out.Close()); err != nil {
		return "", fmt.Errorf("opt: %w\n%s", err, &log)
	}
	return out.Name(), nil
}
