package host

import (
	"errors"
	"log"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// instance is a kernel with its func and interface arguments fixed. Only then is all of its code known, and so what
// it does: which arguments it writes, how much shared memory it has, and so on.
type instance struct {
	kernel  *Kernel
	options *settings.Settings // the kernel's

	once sync.Once // its first use sets info, err and the three sources of code
	info *abi.Info // what holds for all variants; empty, but not nil, if there is an error
	err  error

	// Its code comes from the first of these that is set.
	shipped *shipped.Kernel           // what weft gen has put in the program, or nil
	cached  *cacheEntry               // what an earlier run has left on disk, or nil
	front   func() (abi.Front, error) // the compiler's front end, which runs at the first call

	substitute  *substitute // set with shipped
	hasGivenWay atomic.Bool // the substitute serves some device

	// Launches read the variants without a lock, so the list is replaced and never changed.
	compiling sync.Mutex // held while a variant is made
	variants  atomic.Pointer[[]*variant]
	recent    atomic.Pointer[variant] // the last one made, which a launch tries first
}

// instance returns the kernel for the functions and types among the arguments. D is nil if it will not be run.
// The caller has made sure that the kernel's options have no error.
func (k *Kernel) instance(a *arguments, d *Device) (*instance, error) {
	if in := k.only.Load(); in != nil {
		return in.on(d), nil
	}

	key := a.key()
	in := k.findOrAddInstance(key)
	in.once.Do(func() {
		in.err = in.describe(slices.Clone(a.bindings), d) // the next launch reuses a
	})

	if in.err != nil {
		// The simulator calls the Go function itself. So it can do without source, though it then checks nothing.
		if d != nil && d.properties.Simulated && errors.Is(in.err, abi.ErrNoSource) {
			return in, nil
		}
		return in, in.err
	}
	if key == "" {
		k.only.Store(in)
	}
	return in.on(d), nil
}

func (k *Kernel) findOrAddInstance(key string) *instance {
	k.mutex.RLock()
	in := k.instances[key]
	k.mutex.RUnlock()
	if in != nil {
		return in
	}

	options, _ := k.options()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.instances[key] == nil { // another goroutine may have added it between the two locks
		k.instances[key] = &instance{kernel: k, options: options, info: new(abi.Info)}
	}
	return k.instances[key]
}

// describe finds out what holds for all variants. It runs the front end only if neither the generated code nor the
// disk cache can tell.
func (in *instance) describe(bindings []abi.Binding, d *Device) error {
	k := in.kernel
	willRun := d != nil
	needsCode := !willRun || !d.properties.Simulated

	job := Job{Func: k.fn, Name: k.name, Bindings: bindings, Settings: in.options, NeedsToolkit: needsCode}
	in.front = sync.OnceValues(func() (abi.Front, error) { return k.compiler.Analyse(job) })

	// Code that is only inspected always comes from the source.
	var unusable error // why generated code that the program has cannot be used
	if willRun {
		in.shipped, unusable = shipped.Find(k.fn, bindings, in.options)
		if in.shipped != nil {
			in.info = &in.shipped.Info
			in.substitute = newSubstitute(in, bindings)
			return nil
		}
		if needsCode {
			in.cached = newCacheEntry(k, bindings, in.options)
		}
	}

	info, err := in.cached.info(in.front)

	// If the launch may go on without the generated code, no error will tell the program about it.
	if unusable != nil && (err == nil || !needsCode) {
		log.Printf("weft: not using the generated code for %s: %v", k.name, unusable)
	}
	if err != nil {
		return errors.Join(unusable, err)
	}
	in.info = info
	return nil
}
