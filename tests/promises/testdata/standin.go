// Tests add this file to internal/host for one build. It gives the program a device that passes for a
// GPU, and so must find generated code. That writes down each launch of package algo, and simulates all others. It also
// writes down those that get the extras of a guard, as every bundle does. A launch with linked data is only written
// down, since the Go function cannot read the device's copy of that.

package host

import (
	"encoding/binary"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/device/sim"
)

func init() {
	backend := &standIn{Device: sim.New()}
	backend.properties = *backend.Device.Properties()
	backend.properties.Simulated = false

	devices := []*Device{NewDevice(backend)}
	gpus = func() ([]*Device, error) { return devices, nil }
}

type standIn struct {
	device.Device
	properties device.Properties
}

func (d *standIn) Properties() *device.Properties { return &d.properties }

func (d *standIn) Load(_ *abi.Info, code device.Compiled) (device.Kernel, error) {
	_, err := code.Binary()
	return standInKernel{}, err
}

type standInKernel struct{}

func (standInKernel) MaxThreads() int { return 1024 }

func (d *standIn) NewQueue() (device.Queue, error) {
	q, err := d.Device.NewQueue()
	return standInQueue{q}, err
}

type standInQueue struct{ device.Queue }

// Launch writes the grid, and the arguments that are integers or slices, with the lengths of those.
func (q standInQueue) Launch(l *device.Launch) error {
	if plan := l.Info.Reach; plan != nil {
		line := fmt.Sprintf("launch %s: %v blocks of %v, a frame of %d", l.Info.Name, l.Grid, l.Block, len(l.Frame))
		for _, closure := range plan.Funcs {
			if closure.Found == 0 {
				line += ", bound to " + closure.Name
			}
		}
		_, err := fmt.Fprintln(os.Stderr, line)
		return err
	}
	if !strings.HasPrefix(l.Info.Name, "algo.") {
		if len(l.Extras) > 0 {
			fmt.Fprintf(os.Stderr, "launch %s: %v blocks of %v, extras %v\n", l.Info.Name, l.Grid, l.Block, l.Extras)
		}
		return q.Queue.Launch(l)
	}

	line := fmt.Sprintf("launch %s: %v blocks of %v, %d shared;", l.Info.Name, l.Grid, l.Block, l.Shared)
	for i, param := range abi.PlanOf(abi.TypeOf(l.Func.Type())).Params {
		switch t := l.Func.Type().In(i + 1); t.Kind() {
		case reflect.Int:
			line += fmt.Sprint(" ", binary.NativeEndian.Uint64(l.Frame[param.Offset:]))
		case reflect.Slice:
			line += fmt.Sprintf(" [%d]%v", binary.NativeEndian.Uint64(l.Frame[param.Offset+8:]), t.Elem())
		}
	}
	_, err := fmt.Fprintln(os.Stderr, line)
	return err
}
