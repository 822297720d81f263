package host

import (
	"cmp"
	"sync"
	"time"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/guard"
	"github.com/weft-gpu/weft/internal/abi/progress"
	"github.com/weft-gpu/weft/internal/abi/record"
)

// Code is a function as compiled for one GPU architecture and one kind of launch. It implements device.Compiled.
//
// Each stage is made when it is first asked for. So the simulator, which asks for none, costs no compilation, and a
// binary from the disk cache needs no unit.
type Code struct {
	name     string
	compiler Compiler
	linked   bool

	stored func() *abi.Binary          // what the disk cache has, or nil
	unit   func() (abi.Unit, error)    // the variant, from which the compiler makes the later stages
	binary func() (*abi.Binary, error) // its machine code
}

// newCode returns the code that serves all sizes.
func newCode(in *instance, assumes abi.Launch, arch string) *Code {
	return newGuardedCode(in, assumes, arch, unguarded, nil)
}

// newGuardedCode returns the code of a slot: what the disk cache has there, or else that for the sample.
func newGuardedCode(in *instance, assumes abi.Launch, arch string, slot int, sample *guard.Sizes) *Code {
	c := &Code{
		name:     cmp.Or(in.info.Name, in.kernel.name), // only the first has type arguments, but it needs source
		compiler: in.kernel.compiler,
		linked:   len(in.options.Links) > 0,
	}
	key := binaryKey{assumes: assumes, arch: arch, slot: slot}

	// The disk is asked only once. Another process may fill the slot later, with code that has other terms.
	c.stored = sync.OnceValue(func() *abi.Binary { return in.cached.binary(key) })
	c.unit = sync.OnceValues(func() (abi.Unit, error) {
		front, err := in.front()
		if err != nil {
			return nil, err
		}
		madeFor := sample
		if sample != nil && c.stored() != nil { // a listing must show the code that runs
			madeFor = &c.stored().Terms.Sample
		}
		unit, err := front.Variant(assumes, madeFor, arch)
		return unit, c.compiler.Explain(c.name, err)
	})
	c.binary = sync.OnceValues(func() (*abi.Binary, error) {
		if binary := c.stored(); binary != nil {
			return binary, nil
		}
		return in.cached.keep(key, c.link)
	})
	return c
}

// terms returns what the host must do to launch the code. It does not run NVIDIA's compiler.
func (c *Code) terms() (*abi.Terms, error) {
	if binary := c.stored(); binary != nil {
		return &binary.Terms, nil
	}
	unit, err := c.unit()
	if err != nil {
		return nil, err
	}
	terms := unit.Terms()
	return &terms, nil
}

const (
	// longWait is when a user may start to take a compilation for a hang.
	longWait       = 15 * time.Second
	longWaitAdvice = "a very large kernel can take minutes, and //weft:noinline on its large functions may help"
)

// link has the compiler make the machine code.
func (c *Code) link(memo abi.Memo) (*abi.Binary, error) {
	defer progress.Start("making machine code for %s", c.name)()

	unit, err := c.unit()
	if err != nil {
		return nil, err
	}
	defer progress.Remind(longWait, "NVIDIA's compiler is still at work on %s; %s", c.name, longWaitAdvice)()
	binary, err := unit.Link(memo)
	return binary, c.compiler.Explain(c.name, err)
}

// Inspect returns the code of a kernel, or of any function that a kernel could call, with no device.
// DefaultArch applies if the options name no architecture.
func Inspect(def Definition, defaultArch string) (*Code, error) {
	k := newFunction(def)
	if k.checkFunction() == nil {
		k.inspectAsLoop()
	}
	options, optionsErr := k.options()
	if err := cmp.Or(k.checkFunction(), optionsErr); err != nil {
		return nil, failure(err, "inspecting")
	}

	var example []any
	if len(options.Examples) > 0 {
		example = options.Examples[0]
	}
	in, known, err := k.instanceForExample(example, nil)
	if err != nil {
		return nil, k.failure(err, "inspecting")
	}
	if loop := in.info.Loop; loop.IsSet() {
		known.Block, known.GridAxes = loop.Block(), loop.Axes()
	}
	return newCode(in, known, cmp.Or(options.Arch, defaultArch)), nil
}

// Name returns the function's name.
func (c *Code) Name() string { return c.name }

// Text returns one of the compiler's listings, which stage makes from the unit.
func (c *Code) Text(stage func(unit abi.Unit) (string, error)) (string, error) {
	var text string
	unit, err := c.unit()
	if err == nil {
		text, err = stage(unit)
	}
	return text, failure(c.compiler.Explain(c.name, err), "compiling", c.name)
}

// Resources assembles a kernel, and returns what it takes of a GPU.
func (c *Code) Resources() (abi.Resources, error) {
	binary, err := c.binary()
	if err != nil {
		return abi.Resources{}, failure(err, "compiling", c.name)
	}
	return binary.Resources, nil
}

// IR implements device.Compiled.
func (c *Code) IR() (text, entry string, table *record.Table, err error) {
	unit, err := c.unit()
	if err != nil {
		return "", "", nil, err
	}
	text, entry, table = unit.IR()
	return text, entry, table, nil
}

// Binary implements device.Compiled.
func (c *Code) Binary() (*abi.Binary, error) { return c.binary() }

// IsLinked implements device.Compiled.
func (c *Code) IsLinked() bool { return c.linked }
