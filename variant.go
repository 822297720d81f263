package weft

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/backend"
	"github.com/weft-gpu/weft/internal/program"
)

// instance is a kernel with its func and interface arguments fixed.
type instance struct {
	kernel *Kernel
	once   sync.Once
	front  *frontEnd
	err    error
	info   *program.Info

	compiling sync.Mutex
	variants  atomic.Pointer[[]*variant]
}

// variant is an instance, loaded on a device for one kind of launch.
type variant struct {
	device  *Device
	assumes program.Launch
	eager   bool // Compile made it, so it serves every launch that it can
	loaded  backend.Kernel
}

// maxVariants is how many kinds of launch get code of their own, on each device. Others share what fits.
const maxVariants = 8

// instance runs the front end for the functions and types among the arguments, once.
// The simulator can do without source, though it then checks nothing.
func (k *Kernel) instance(a *arguments, simulated bool) (*instance, error) {
	key := a.key()
	k.mutex.RLock()
	in := k.instances[key]
	k.mutex.RUnlock()
	if in == nil {
		k.mutex.Lock()
		in = cmp.Or(k.instances[key], &instance{kernel: k, info: new(program.Info)})
		k.instances[key] = in
		k.mutex.Unlock()
	}
	in.once.Do(func() {
		if in.front, in.err = analyse(k, a.bindings, !simulated); in.err == nil {
			in.info = &in.front.Info
		}
	})
	if in.err != nil && simulated && errors.Is(in.err, errNoSource) {
		return in, nil
	}
	return in, in.err
}

// find returns the variant for a launch, or else what to compile for it.
func (in *instance) find(d *Device, launch program.Launch) (*variant, program.Launch) {
	var fitting *variant
	count := 0
	if all := in.variants.Load(); all != nil {
		for _, v := range *all {
			if v.device != d {
				continue
			}
			if count++; v.assumes == launch || d.properties.Simulated {
				return v, launch
			}
			if v.assumes.Allows(launch) && v.loaded.MaxThreads() >= launch.Block[0]*launch.Block[1]*launch.Block[2] && (fitting == nil || v.eager) {
				fitting = v
			}
		}
	}
	if count < maxVariants && (fitting == nil || !fitting.eager) {
		return nil, launch
	}
	return fitting, program.Launch{}
}

func (in *instance) variant(d *Device, launch program.Launch, eager bool) (backend.Kernel, error) {
	o, _ := in.kernel.options() // checked before
	if !o.Optimize {
		launch = program.Launch{}
	}
	if v, _ := in.find(d, launch); v != nil {
		return v.loaded, nil
	}
	in.compiling.Lock()
	defer in.compiling.Unlock()
	v, assumes := in.find(d, launch)
	if v != nil {
		return v.loaded, nil
	}
	v = &variant{device: d, assumes: assumes, eager: eager}
	code := newCode(in, assumes, cmp.Or(o.arch, d.properties.Arch))
	var err error
	if v.loaded, err = d.backend.Load(in.info, compiled{code}); err != nil {
		return nil, err
	}
	all := []*variant{v}
	if old := in.variants.Load(); old != nil {
		all = append((*old)[:len(*old):len(*old)], v)
	}
	in.variants.Store(&all)
	in.kernel.mutex.Lock()
	defer in.kernel.mutex.Unlock()
	in.kernel.compiled = append(in.kernel.compiled, code)
	return v.loaded, nil
}
