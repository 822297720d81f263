package host

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/host/pack"
)

// substitute is the compiled instance to which one from generated code gives way, on the devices that cannot run
// that code: those that it was not made for, and those whose driver is older than the toolkit that made it.
//
// It is a whole instance, and not just other machine code. Another release of Weft may have made the generated code,
// and what that has found out about the kernel, such as the entry function's parameters, holds only for its own code.
type substitute struct {
	get     func() *instance // makes it at the first call
	devices sync.Map         // the set of each *Device that it serves
}

// errGaveWay says that an instance has given way to its substitute. Whoever asked it for a variant must start again.
var errGaveWay = errors.New("the generated code has given way")

func newSubstitute(generated *instance) *substitute {
	describe := func() *instance {
		in := &instance{kernel: generated.kernel, options: generated.options, subject: generated.subject, front: generated.front}
		in.cached = newCacheEntry(in.kernel, &in.subject, in.options)
		if in.info, in.err = in.cached.info(in.front); in.err == nil {
			in.makeTable()
		}
		return in
	}
	return &substitute{get: sync.OnceValue(describe)}
}

// on returns the instance that serves a device: this one, or its substitute.
func (in *instance) on(d *Device) *instance {
	if in.hasGivenWay.Load() {
		if _, ok := in.substitute.devices.Load(d); ok {
			return in.substitute.get()
		}
	}
	return in
}

// loadGenerated hands a device the generated code for a new variant. If it has none that the device can run, and the
// compiler accepts the kernel, the error is [errGaveWay].
func (in *instance) loadGenerated(v *variant, sizes *guard.Sizes, arch string) (code *Code, err error) {
	d := v.device
	if d.properties.Simulated { // which runs the Go function, in the program's own grid
		sizes = nil
	}
	switch generated := in.shipped.Choose(v.assumes, sizes, arch); {
	case generated != nil:
		terms := &generated.Terms
		v.sizes, v.bundle = newSizeTest(&terms.Guard), terms.Bundle
		code = newCode(in, generated.Assumes, arch)
		if !terms.Guard.IsEmpty() {
			code = newGuardedCode(in, generated.Assumes, arch, 0, &terms.Sample)
		}
		code.binary = func() (*abi.Binary, error) { return &generated.Binary, nil }
	case d.properties.Simulated: // which asks for no code
		code = newCode(in, v.assumes, arch)
	default:
		return nil, in.giveWay(d, fmt.Errorf("weft gen has made no code for %s; add that to its -arch", arch))
	}

	v.loaded, err = d.load(in.info, code)
	if refused, ok := errors.AsType[device.ImageError](err); ok {
		err = in.giveWay(d, fmt.Errorf("the driver refuses it: %w; "+
			"upgrade the driver, or run weft gen with a toolkit that is no newer", refused))
	}
	return code, err
}

// giveWay has the substitute serve a device from now on, or says why neither it nor the generated code can.
func (in *instance) giveWay(d *Device, why error) error {
	if err := in.substitute.get().err; err != nil {
		return errors.Join(fmt.Errorf("cannot use the generated code: %w", why), err)
	}
	if _, known := in.substitute.devices.LoadOrStore(d, true); !known {
		log.Printf("weft: not using the generated code for %s: %v", in.kernel.name, why)
	}
	in.hasGivenWay.Store(true)
	return errGaveWay
}

// lackOfGeneratedCode is the error for data that generated code was not made for, if that cannot be compiled either.
func lackOfGeneratedCode(p *pack.Packer, noSource error) error {
	var names []string
	for _, t := range p.MissingTypes {
		names = append(names, t.String())
	}
	for _, found := range p.MissingFuncs {
		names = append(names, abi.ShortName(found.Func.Name))
	}
	return fmt.Errorf("the data holds %s, first at %s, which weft gen has left out: "+
		"it cannot run on a GPU, or the source does not show it\n%w", strings.Join(names, ", "), p.MissingPath, noSource)
}
