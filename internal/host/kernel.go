package host

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/device"
)

// Kernel is a function that can be launched.
//
// Its code is specialised in two steps. It has an [instance] for each choice of the functions and types that are
// passed to it, and each instance has a [variant] for each device and kind of launch.
type Kernel struct {
	fn        reflect.Value // not set for a loop, whose launches each bring their own
	loop      record.Loop   // zero for a kernel
	ofTiles   bool          // it is a function of tiles
	name      string        // for errors
	params    []parameter   // after the thread
	frameSize int64         // the bytes that those take

	// options resolves the options when it is first called. If the function is no kernel, it says so instead.
	options func() (*settings.Settings, error)

	public   PublicTypes
	compiler Compiler

	// autotuner is set in a kernel from [Autotune]. That has no instances, and hands its work to other kernels.
	autotuner *autotuner

	tracingPaused atomic.Bool

	// only is the one instance of a kernel that has no func or interface parameter, once the compiler has accepted
	// it. It saves most launches the lock and the map.
	only atomic.Pointer[instance]

	// unchecked is set for a loop that the simulator is to run without asking the compiler.
	unchecked *instance

	otherTunings sync.Map // what OtherTuning has answered, by tunedKey

	mutex     sync.RWMutex         // guards the fields below
	instances map[string]*instance // by the key of their arguments
	compiled  []*Code              // of the variants of all instances, oldest first
}

// Definition is what package weft makes a kernel from.
type Definition struct {
	Func     any                                // whatever the program has passed, which may be no function at all
	Options  func() (*settings.Settings, error) // called once, at the kernel's first use
	Public   PublicTypes
	Compiler Compiler
}

// NewKernel returns a kernel. Nothing is compiled yet, and any error is kept for its first use.
func NewKernel(def Definition) *Kernel {
	k := newFunction(def)
	if err := k.checkKernel(); err != nil {
		k.options = func() (*settings.Settings, error) { return nil, err }
	}
	return k
}

// newFunction is [NewKernel] for any function, since [Inspect] also takes those that cannot be launched.
func newFunction(def Definition) *Kernel {
	k := &Kernel{
		fn:        reflect.ValueOf(def.Func),
		name:      "a kernel",
		options:   sync.OnceValues(def.Options),
		public:    def.Public,
		compiler:  def.Compiler,
		instances: map[string]*instance{},
	}
	if k.checkFunction() == nil {
		k.name = abi.ShortName(runtime.FuncForPC(k.fn.Pointer()).Name())
	}
	if k.checkKernel() == nil {
		plan := abi.PlanOf(abi.TypeOf(k.fn.Type()))
		k.params = parametersOf(plan)
		k.frameSize = plan.Size
		k.ofTiles = abi.IsOfTiles(abi.TypeOf(k.fn.Type()))
	}
	return k
}

// checkFunction makes sure that the program has passed a function.
func (k *Kernel) checkFunction() error {
	switch {
	case !k.fn.IsValid():
		return errors.New("nil is not a function")
	case k.fn.Kind() != reflect.Func:
		return fmt.Errorf("a value of type %v is not a function", k.fn.Type())
	case k.fn.IsNil():
		return errors.New("the function is nil")
	}
	return nil
}

// checkKernel makes sure that the program has passed a function with the signature of a kernel.
func (k *Kernel) checkKernel() error {
	if err := k.checkFunction(); err != nil {
		return err
	}
	return abi.CheckKernel(abi.TypeOf(k.fn.Type()))
}

// valid reports whether k was made by [NewKernel], and is neither nil nor the zero value.
func (k *Kernel) valid() bool { return k != nil && k.options != nil }

// SetTracing pauses or resumes the tracing that has been compiled in, for later launches.
func (k *Kernel) SetTracing(on bool) { k.plain().tracingPaused.Store(!on) }

// Variants returns what has been compiled so far.
func (k *Kernel) Variants() []*Code {
	if k.autotuner != nil {
		return k.autotuner.variants()
	}
	k.mutex.RLock()
	defer k.mutex.RUnlock()
	return slices.Clone(k.compiled)
}

// Compile compiles the kernel for a device now, for launches with arguments like those of the example.
func (k *Kernel) Compile(d *Device, example []any) error {
	if err := k.checkCompilable(d); err != nil {
		return err
	}
	k = k.plain()
	in, known, err := k.instanceForExample(example, d)
	if err == nil {
		_, err = in.variant(d, &known, aheadOfLaunch)
	}
	if errors.Is(err, errGaveWay) {
		return k.Compile(d, example)
	}
	return k.failure(err, "compiling")
}

// checkCompilable refuses a kernel or a device that is not a real one.
func (k *Kernel) checkCompilable(d *Device) error {
	if !k.valid() {
		return failure(errNoKernel, "compiling")
	}
	if d == nil {
		return failure(errNoDevice, "compiling", k.name)
	}
	return nil
}

// Occupancy returns how many of a grid's blocks one multiprocessor of a device holds at a time.
func (k *Kernel) Occupancy(d *Device, g *Grid, example []any) (int, error) {
	if err := k.checkCompilable(d); err != nil {
		return 0, err
	}
	blocks, err := k.plain().residentBlocks(d, g, example)
	if errors.Is(err, errGaveWay) {
		return k.Occupancy(d, g, example)
	}
	return blocks, k.failure(err, "finding the occupancy of")
}

// residentBlocks prepares a launch far enough to ask the device about it. The answer depends on the variant's
// registers, so that is compiled.
func (k *Kernel) residentBlocks(d *Device, g *Grid, example []any) (int, error) {
	in, known, err := k.instanceForExample(example, d)
	if err != nil {
		return 0, err
	}

	l := device.Launch{Info: in.info}
	if k.ofTiles {
		err = g.shapeTiles(&l)
	} else {
		err = g.shape(&l, d.properties, in.options.MaxThreads)
		known.Block = l.Block
		known.GridAxes = g.sizes.dimensions
	}
	if err != nil {
		return 0, err
	}

	l.Kernel, err = in.variant(d, &known, forLaunch)
	if err != nil {
		return 0, err
	}
	if err := checkShared(&l, d.properties); err != nil {
		return 0, err
	}
	return d.backend.ResidentBlocks(&l)
}

// instanceForExample returns the instance that a launch with these arguments would use, and what its variant could
// assume about them. Without arguments that is the usual launch. D is nil if the code will not be run.
func (k *Kernel) instanceForExample(example []any, d *Device) (*instance, abi.Launch, error) {
	if _, err := k.options(); err != nil {
		return nil, abi.Launch{}, err
	}

	l := new(launchState)
	defer l.release()
	a := &l.args
	a.self, a.frame = k.fn, make([]byte, k.frameSize)
	if len(example) > 0 {
		if err := k.bind(a, example); err != nil {
			return nil, abi.Launch{}, err
		}
	}
	in, err := k.instance(a, d)
	known := in.info.Usual()
	switch {
	case err != nil:
	case in.table != nil:
		in, err = l.describeExample(&known, in, d, len(example) > 0 || len(k.params) == 0)
	case len(example) > 0:
		a.planStaging() // it gives host slices the alignment that their copies would have
		a.describe(&known, in.info)
	}
	return in, known, err
}

// bind lays out args in a. The caller must call a.release, whatever the result.
func (k *Kernel) bind(a *arguments, args []any) error {
	if len(args) != len(k.params) {
		return argumentCountError(len(args))
	}
	a.public, a.self = k.public, k.fn
	return a.bind(k.params, k.frameSize, args)
}

// argumentCountError is a launch with too few or too many arguments. Its value is how many were given.
// [Kernel.failure] gives it its full text.
type argumentCountError int

func (argumentCountError) Error() string { return "wrong number of arguments" }

// failure is the package's [failure], with the names of the kernel and of its parameters. Those of parameters are
// only in the source, so they are not looked for until an error needs them.
func (k *Kernel) failure(err error, doing string) error {
	if given, ok := errors.AsType[argumentCountError](err); ok {
		err = fmt.Errorf("it takes %d arguments (%s), and %d are given", len(k.params), k.paramList(), int(given))
	} else if bad, ok := errors.AsType[*argumentError](err); ok {
		err = k.nameArgument(bad)
	}
	return failure(err, doing, k.name)
}

// nameArgument gives the error of an argument its subject, as in "parameter p.Pos[2] has type float32, and ...".
func (k *Kernel) nameArgument(bad *argumentError) error {
	if bad.param == unknownParam {
		return fmt.Errorf("an argument %w", bad.error)
	}
	return fmt.Errorf("parameter %s%s %w", k.paramNames()[bad.param], bad.path, bad.error)
}

// paramList returns the parameters after the thread, as in "a float32, x []float32".
func (k *Kernel) paramList() string {
	var list []string
	for i, name := range k.paramNames() {
		list = append(list, fmt.Sprint(name, " ", k.fn.Type().In(i+1)))
	}
	return strings.Join(list, ", ")
}

// paramNames returns a name for each parameter after the thread. One that has none, or whose source is not at hand,
// goes by its position: #1, #2 and so on.
func (k *Kernel) paramNames() []string {
	names := make([]string, len(k.params))
	copy(names, k.compiler.ParamNames(k.fn))
	for i, name := range names {
		if name == "" || name == "_" {
			names[i] = fmt.Sprint("#", i+1)
		}
	}
	return names
}
