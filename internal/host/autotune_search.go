package host

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/progress"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// contest is the making of one choice, for the first launch of a class.
//
// It has three heats: the user's candidates, then other blocks for the winner so far, then limits on the registers of
// that winner. To try every combination would take a compilation for each.
type contest struct {
	tuner *autotuner
	class

	// The launch.
	stream *Stream
	grid   Grid
	args   []any

	instances []*instance // of each of the tuner's listed candidates; nil for one that cannot be compiled
	entrants  []*entrant  // all that have been tried, the default first

	copies  *argumentCopies
	results *results
}

// entrant is a candidate in a contest.
type entrant struct {
	Candidate
	name string

	// It is made from one of the listed candidates, perhaps with another block or a limit.
	listed       int
	maxRegisters int

	prepared *launchState
	rejected error
	times    []time.Duration // of its latest heat, in ascending order
}

// decide returns the choice for the class. It is nil if this launch takes the default, and the next tries again.
func (c *contest) decide() (*Choice, error) {
	file, off, err := autotuneSetting()
	switch {
	case err != nil:
		return nil, err
	case off:
		return c.uncontested("WEFT_AUTOTUNE is off"), nil
	case c.device.properties.Simulated:
		return c.uncontested("the simulator times nothing"), nil
	}

	byDefault := c.enter(0, [3]int{}, 0)
	c.prepareAll(c.entrants)
	if errors.Is(byDefault.rejected, errHasLinks) {
		return c.uncontested(errHasLinks.Error()), nil
	}
	if byDefault.rejected != nil {
		return nil, nil // its launch says why
	}
	in := c.instanceOf(byDefault.Kernel)
	if in.shipped != nil && file == "" {
		return c.generatedChoice(in.shipped), nil
	}
	if why := whyNotRepeatable(byDefault.prepared); why != nil {
		return c.uncontested(why.Error()), nil
	}

	c.findInstances()
	if file == "" {
		if kept := c.cachedChoice(); kept != nil {
			return kept, nil
		}
	}

	// The arguments of a graph do not hold yet what its launches will see.
	if c.stream != nil && c.stream.capture != nil || currentCapture() != nil {
		return nil, nil
	}

	winner, err := c.run()
	if _, panicked := errors.AsType[*record.Panic](err); panicked {
		return nil, nil // other arguments may do better
	}
	if err != nil {
		return c.uncontested(err.Error()), nil
	}
	choice := c.describe(winner)
	if err := c.keep(&choice.Choice, file); err != nil {
		return nil, err
	}
	return choice, nil
}

// uncontested returns the choice of the default, for a reason other than its speed.
func (c *contest) uncontested(why string) *Choice {
	return &Choice{Choice: shipped.Choice{Device: c.device.properties.Name, Size: c.size}, Note: why}
}

// whyNotRepeatable says why runs of a launch on copies of its arguments could be noticed or never end, or returns nil.
func whyNotRepeatable(l *launchState) error {
	isShared := func(a *allocation) bool { return a.reserved != nil }
	switch info := l.launch.Info; {
	case info.Prints:
		return errors.New("the kernel may print")
	case info.HeapParam() != nil:
		return errors.New("the kernel allocates")
	case !info.WritesKnown:
		return errors.New("the kernel may write more than its arguments, by linked code or through a raw address")
	case info.Fences && slices.ContainsFunc(l.args.uses, isShared):
		return errors.New("the kernel may wait for the host or another process")
	}
	return nil
}

// instanceOf returns the instance of k that the launch would use, or nil if there is none.
func (c *contest) instanceOf(k *Kernel) *instance {
	if _, err := k.options(); err != nil {
		return nil
	}
	in, err := k.instance(&arguments{self: k.fn, bindings: c.entrants[0].prepared.args.bindings}, c.device)
	if err != nil {
		return nil
	}
	return in
}

// findInstances sets c.instances. It may run the front end for each, and makes no machine code.
func (c *contest) findInstances() {
	c.instances = make([]*instance, len(c.tuner.listed))
	sideBySide(len(c.instances), func(i int) { c.instances[i] = c.instanceOf(c.tuner.listed[i].Kernel) })
}

// sideBySide calls work for each number below n, on all cores.
func sideBySide(n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // there are no errors
}

// run holds the heats, and returns the winner. An error means that the default cannot be timed.
func (c *contest) run() (winner *entrant, err error) {
	defer progress.Start("autotuning %s for %s", c.entrants[0].Kernel.name, c.size)()

	winner = c.entrants[0]
	for i := 1; i < len(c.tuner.listed); i++ {
		c.enter(i, [3]int{}, 0)
	}
	listed := slices.Clone(c.entrants[1:])
	c.prepareAll(listed)

	// The contest has a queue of its own, so a candidate's panic does not stop the program's stream.
	err = c.device.wait(winner.prepared.args.uses, func(q device.Queue) (err error) {
		if c.stream != nil { // which others may have queued work on, if it is wrapped
			if _, err := c.stream.backlog.precede(q); err != nil {
				return err
			}
		}

		c.copies = newArgumentCopies(q, c.device, c.entrants)
		defer func() { err = errors.Join(err, c.copies.free()) }()
		if err := c.copies.allocate(); err != nil {
			return fmt.Errorf("there is no room for copies of the arguments: %w", err)
		}
		if err := c.runDefault(); err != nil {
			return err
		}

		asListed := func(*entrant) []*entrant { return listed }
		for _, challengers := range []func(*entrant) []*entrant{asListed, c.otherBlocks, c.registerLimits} {
			if winner, err = c.heat(q, winner, challengers(winner)); err != nil {
				return err
			}
		}
		return nil
	})
	return winner, err
}

// runDefault gets the results that all others must match, and makes sure that the default matches them itself.
func (c *contest) runDefault() (err error) {
	byDefault := c.entrants[0]
	if c.results, err = newResults(c.copies, byDefault); err != nil {
		return err
	}

	loosest := slices.MaxFunc(c.tuner.listed, func(a, b Candidate) int { return cmp.Compare(a.Tolerance, b.Tolerance) })
	err = c.results.check(byDefault, loosest.Tolerance)
	if _, differs := errors.AsType[*difference](err); differs {
		return fmt.Errorf("its results vary from run to run, by more than any Tolerance: %w", err)
	}
	return err
}

// heat returns the fastest of the winner so far and of the challengers whose results are right.
func (c *contest) heat(q device.Queue, winner *entrant, challengers []*entrant) (*entrant, error) {
	field := []*entrant{winner}
	for _, e := range challengers {
		if e.rejected == nil {
			e.rejected = c.results.check(e, e.Tolerance)
		}
		if e.rejected == nil {
			field = append(field, e)
		}
	}
	if len(field) == 1 && winner.times != nil {
		return winner, nil
	}

	if err := timeInTurns(q, c.copies, field); err != nil {
		// Not wrapped: each has run well once, so a panic is no reason to try again at every launch.
		return nil, errors.New("a candidate has failed while it was timed: " + failureText(err, "launching"))
	}
	return fastest(field), nil
}

// blockShapes holds the blocks to try, for a grid of one, two and three axes.
var blockShapes = [...][][3]int{
	{{64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {512, 1, 1}, {1024, 1, 1}},
	{{8, 32, 1}, {16, 8, 1}, {16, 16, 1}, {32, 4, 1}, {32, 8, 1}, {32, 16, 1}, {64, 4, 1}, {128, 2, 1}, {256, 1, 1}},
	{{8, 8, 4}, {16, 4, 4}, {32, 2, 2}, {32, 4, 2}, {32, 4, 4}, {32, 8, 1}, {64, 2, 2}, {128, 2, 1}},
}

// otherBlocks enters e with other blocks, if neither its grid nor its code cares which it has.
func (c *contest) otherBlocks(e *entrant) []*entrant {
	launch := &e.prepared.launch
	if !launch.Info.IgnoresBlocks {
		return nil
	}

	var others []*entrant
	grid, limit := e.gridFor(c.grid), c.maxThreads(e.Kernel)
	for _, block := range blockShapes[grid.sizes.dimensions-1] {
		regrouped := grid
		regrouped.regroup(block, limit)
		if regrouped.sizes != grid.sizes && block != launch.Block && block[0]*block[1]*block[2] <= limit {
			others = append(others, c.enter(e.listed, block, 0))
		}
	}
	c.prepareAll(others)
	return others
}

// maxThreads returns the size of the largest block for a kernel.
func (c *contest) maxThreads(k *Kernel) int {
	options, _ := k.options() // the kernel has been launched or prepared
	return cmp.Or(options.MaxThreads, c.device.properties.MaxThreads)
}

// registerSteps are the numbers of registers at which more warps fit on a multiprocessor. At 32, all do.
var registerSteps = []int{168, 128, 96, 80, 64, 56, 48, 40, 32}

// maxLimits is how many steps are tried. Further down, spills cost more than the warps gain.
const maxLimits = 3

// registerLimits enters e with fewer registers than it takes, unless the user has limited them. For a function of tiles
// the compiler has chosen them together with the threads.
func (c *contest) registerLimits(e *entrant) []*entrant {
	if options := e.prepared.launch.Options; options.MaxRegisters > 0 || options.MinBlocks > 0 || e.Kernel.ofTiles {
		return nil
	}
	variants := e.Kernel.Variants()
	resources, err := variants[len(variants)-1].Resources()
	if err != nil {
		return nil
	}

	var others []*entrant
	for _, limit := range registerSteps {
		if limit < resources.Registers && len(others) < maxLimits {
			others = append(others, c.enter(e.listed, e.block, limit))
		}
	}
	c.prepareAll(others)
	return others
}

// enter adds one of the listed candidates to the contest, with a block and a limit unless those are zero.
func (c *contest) enter(listed int, block [3]int, maxRegisters int) *entrant {
	e := &entrant{
		Candidate:    *c.derive(listed, block, maxRegisters),
		name:         "default",
		listed:       listed,
		maxRegisters: maxRegisters,
	}
	if listed > 0 {
		e.name = fmt.Sprintf("%d: %s", listed, e.Kernel.name)
	}
	if sizes := e.gridFor(c.grid).sizes; sizes.threads != c.grid.sizes.threads {
		axes := fmt.Sprint(sizes.threads[:min(sizes.dimensions, len(sizes.threads))])
		e.name += ", Threads(" + strings.ReplaceAll(strings.Trim(axes, "[]"), " ", ", ") + ")"
	}
	if maxRegisters > 0 {
		e.name += fmt.Sprintf(", MaxRegisters(%d)", maxRegisters)
	}
	c.entrants = append(c.entrants, e)
	return e
}

// prepareAll compiles entrants side by side, and rejects those that cannot be launched.
func (c *contest) prepareAll(entrants []*entrant) {
	var grids []Grid
	for _, e := range entrants {
		grids = append(grids, e.gridFor(c.grid)) // here, so that a panic in the user's func reaches the caller
	}
	sideBySide(len(entrants), func(i int) {
		e := entrants[i]
		e.prepared, e.rejected = prepare(e.Kernel, c.device, c.stream, grids[i], c.args)
		switch {
		case e.rejected != nil || e == c.entrants[0]:
		case e.prepared.launch.Kernel == nil:
			e.rejected = errors.New("its grid is empty")
		default:
			e.rejected = whyNotRepeatable(e.prepared)
		}
	})
}

// release lets go of the buffers.
func (c *contest) release() {
	for _, e := range c.entrants {
		if e.prepared != nil {
			e.prepared.args.release()
		}
	}
}

// derivation is what a kernel that the autotuner has made differs by.
type derivation struct {
	listed       int
	bindings     string
	block        [3]int
	maxRegisters int
}

// derive returns one of the listed candidates, with a block and a limit unless those are zero.
//
// Each block gets a kernel of its own. An instance compiles one variant at a time and has room for few, and those
// are the user's.
func (c *contest) derive(listed int, block [3]int, maxRegisters int) *Candidate {
	t := c.tuner
	if block[0] == 0 && maxRegisters == 0 {
		return &t.listed[listed]
	}

	derived := t.listed[listed]
	derived.block = block
	derived.maxThreads = c.maxThreads(derived.Kernel)
	key := derivation{listed: listed, bindings: c.bindings, block: block, maxRegisters: maxRegisters}
	if t.derived[key] == nil {
		t.derived[key] = c.copyKernel(derived.Kernel, maxRegisters)
	}
	derived.Kernel = t.derived[key]
	return &derived
}

// copyKernel returns a new kernel of k's function for the launch's bindings, with a limit unless that is zero.
func (c *contest) copyKernel(k *Kernel, maxRegisters int) *Kernel {
	compiler := k.compiler
	if in := c.instanceOf(k); in != nil && maxRegisters == 0 {
		compiler = sameFront{Compiler: compiler, front: in.front}
	}
	options := func() (*settings.Settings, error) {
		given, err := k.options()
		if err != nil || maxRegisters == 0 {
			return given, err
		}
		limited := *given
		limited.MaxRegisters = maxRegisters
		return &limited, nil
	}
	return NewKernel(Definition{Func: k.fn.Interface(), Options: options, Public: k.public, Compiler: compiler})
}

// sameFront is the compiler of a kernel that differs from another only in its launches, and so need not be analysed.
type sameFront struct {
	Compiler
	front func() (abi.Front, error)
}

func (s sameFront) Analyse(Job) (abi.Front, error) { return s.front() }
