// Package pretend has a device that asks for machine code as a GPU does, so that the disk cache can be tested
// without one. Unlike kerneltest it changes no setting, and so suits the programs that tests build.
//
// It may import the root package, host, device and abi.
package pretend

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/device/sim"
	"github.com/weft-gpu/weft/internal/host"
)

// GPU returns such a device, which cannot launch. It shows inspect the outcome of each compilation.
func GPU(inspect func(binary *abi.Binary, err error)) *weft.Device {
	return (*weft.Device)(host.NewDevice(gpu{sim.New(), inspect}))
}

type gpu struct {
	device.Device
	inspect func(binary *abi.Binary, err error)
}

func (d gpu) Properties() *device.Properties {
	properties := *d.Device.Properties()
	properties.Simulated = false
	return &properties
}

func (d gpu) Load(_ *abi.Info, code device.Compiled) (device.Kernel, error) {
	binary, err := code.Binary()
	d.inspect(binary, err)
	return nil, err
}
