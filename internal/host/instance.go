package host

import (
	"errors"
	"log"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// instance is a kernel with its func and interface arguments fixed. Only then is all of its code known, and so what
// it does: which arguments it writes, how much shared memory it has, and so on.
type instance struct {
	kernel  *Kernel
	options *settings.Settings // the kernel's
	subject abi.Subject

	data // set if it reaches more than plain arguments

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
	if k.unchecked != nil && d != nil && d.properties.Simulated {
		return k.unchecked, nil
	}
	if in := k.only.Load(); in != nil {
		return in.on(d), nil
	}

	key := a.appendKey(a.keyText[:0], nil)
	a.keyText = key
	in := k.findOrAddInstance(key)
	in.once.Do(func() {
		in.subject.Func = executable.FuncOf(a.self)
		a.appendKey(nil, &in.subject)
		in.err = in.describe(a, d)
	})

	if in.err != nil {
		// The simulator calls the Go function itself. So it can do without source, though it then checks nothing.
		if d != nil && d.properties.Simulated && errors.Is(in.err, abi.ErrNoSource) {
			return in, nil
		}
		if len(in.subject.Inner) == 0 {
			return in, in.err
		}
		// A func that the kernel is bound to has no address on the host, so a kernel that stores it is refused.
		unbound := in.derive(a, d, "unbound", func(other *instance) { other.subject.Inner = nil })
		if unbound.err != nil || !unbound.info.Reach.MovesLinks {
			return in, in.err
		}
		return unbound.on(d), nil
	}
	if len(key) == 0 {
		k.only.Store(in)
	}
	return in.on(d), nil
}

func (k *Kernel) findOrAddInstance(text []byte) *instance {
	k.mutex.RLock()
	in := k.instances[string(text)]
	k.mutex.RUnlock()
	if in != nil {
		return in
	}

	key := string(text)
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
func (in *instance) describe(a *arguments, d *Device) error {
	k := in.kernel
	willRun := d != nil
	needsCode := !willRun || !d.properties.Simulated

	job := Job{Subject: in.subject, Name: k.name, Settings: in.options, NeedsToolkit: needsCode}
	in.front = sync.OnceValues(func() (abi.Front, error) { return k.compiler.Analyse(job) })

	// Code that is only inspected always comes from the source.
	var unusable error // why generated code that the program has cannot be used
	if willRun {
		if len(in.subject.Types)+len(in.subject.Funcs) == 0 { // those are what the generated code has lacked
			in.shipped, unusable = shipped.Find(&in.subject, in.options)
		}
		if in.shipped != nil {
			in.info = &in.shipped.Info
			in.substitute = newSubstitute(in)
			in.makeTable()
			return nil
		}
		if needsCode {
			in.cached = newCacheEntry(k, &in.subject, in.options)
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
	in.makeTable()
	return nil
}
