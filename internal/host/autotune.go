package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/device"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// Candidate is a kernel and a way to get its grid from that of a launch. Package weft documents the fields.
type Candidate struct {
	Kernel    *Kernel
	Threads   []int
	Grid      func(extent [3]int) Grid
	Tolerance float64

	block      [3]int // what the autotuner has put in the place of the default block, or zero
	maxThreads int    // the limit that the default block is made for; set with block
}

// gridFor returns the candidate's grid for a launch that asks for g.
func (c *Candidate) gridFor(g Grid) Grid {
	if c.Grid != nil {
		g = c.Grid(g.sizes.extent)
	}
	if c.Threads != nil {
		g.SetThreads(c.Threads)
	}
	if c.block[0] != 0 {
		g.regroup(c.block, c.maxThreads)
	}
	return g
}

// regroup puts the very threads that g has into other blocks. It leaves g as it is if they do not fill those, or if
// the program has chosen its blocks.
//
// Over(300) has 512 threads in blocks of 256, and would have 320 in blocks of 64. A kernel that seeds a generator
// for each thread and then strides would notice. So it becomes Over(512).Threads(64).
func (g *Grid) regroup(block [3]int, maxThreads int) {
	sizes := g.sizes
	if g.err != nil || sizes.dimensions == 0 || sizes.inBlocks || sizes.threads[0] != 0 || sizes.cooperative {
		return
	}
	for axis, size := range sizes.defaultBlock(maxThreads) {
		threads := (sizes.extent[axis] + size - 1) / size * size
		if threads <= 0 || threads%block[axis] != 0 {
			return
		}
		sizes.extent[axis] = threads
	}
	sizes.threads = block
	g.sizes = sizes
}

// autotuner turns each launch into an ordinary launch of one candidate.
type autotuner struct {
	listed []Candidate // the default, and then the user's; each has a Kernel

	// Launches read the winners without a lock, so the map is replaced and never changed.
	winners atomic.Pointer[map[class]*Candidate]

	choosing sync.Mutex             // held while a choice is made; guards derived
	derived  map[derivation]*Kernel // so that another size class need not compile them again

	mutex   sync.Mutex // guards choices, and the replacing of winners
	choices []Choice
}

// Choice is a stored choice, and where this run has it from.
type Choice struct {
	shipped.Choice
	Source string
	Note   string // why nothing was timed
}

// Autotune returns a kernel that launches the fastest of k and some candidates. Any error is kept for its first use.
func Autotune(k *Kernel, candidates []Candidate) *Kernel {
	if !k.valid() {
		return nil // which each use refuses, as it would k
	}
	tuned := &Kernel{fn: k.fn, name: k.name, params: k.params, compiler: k.compiler, options: k.options}

	listed, err := listCandidates(k, candidates)
	if err != nil {
		tuned.options = func() (*settings.Settings, error) { return nil, fmt.Errorf("Autotune: %w", err) }
		return tuned
	}
	tuned.autotuner = &autotuner{listed: listed, derived: map[derivation]*Kernel{}}
	tuned.autotuner.winners.Store(&map[class]*Candidate{})
	return tuned
}

// listCandidates checks the user's candidates, and returns them after the default.
func listCandidates(k *Kernel, candidates []Candidate) ([]Candidate, error) {
	if k.autotuner != nil {
		return nil, errors.New("the kernel comes from Autotune; give all candidates to one call")
	}
	if err := k.checkKernel(); err != nil {
		return nil, err
	}

	listed := []Candidate{{Kernel: k}}
	for i, c := range candidates {
		c.Kernel = cmp.Or(c.Kernel, k)
		c.Threads = slices.Clone(c.Threads)
		if err := c.check(k); err != nil {
			return nil, fmt.Errorf("candidate %d: %w", i+1, err)
		}

		if isDefault := c.Kernel == k && c.Threads == nil && c.Grid == nil; isDefault {
			listed[0].Tolerance = c.Tolerance
		} else {
			listed = append(listed, c)
		}
	}
	return listed, nil
}

// check refuses a candidate that could stand for k in no launch, on any device.
func (c *Candidate) check(k *Kernel) error {
	if !c.Kernel.valid() {
		return errNoKernel
	}
	if c.Kernel.autotuner != nil {
		return errors.New("its kernel comes from Autotune; give all candidates to one call")
	}
	if err := c.Kernel.checkKernel(); err != nil {
		return err
	}
	if own, wanted := c.Kernel.fn.Type(), k.fn.Type(); !own.ConvertibleTo(wanted) {
		return fmt.Errorf("%s is a %v, and must be a %v", c.Kernel.name, own, wanted)
	}
	if isFraction := c.Tolerance >= 0 && c.Tolerance < 1; !isFraction {
		return fmt.Errorf("its Tolerance is %v, and must be at least 0 and below 1", c.Tolerance)
	}
	if c.Threads != nil && k.ofTiles {
		return errors.New("it has Threads, and the compiler chooses those for a function of tiles")
	}

	var g Grid
	if c.Threads != nil {
		g.SetThreads(c.Threads)
	}
	return g.err
}

// plain returns the default of a kernel from [Autotune], and any other kernel as it is.
func (k *Kernel) plain() *Kernel {
	if k.autotuner != nil {
		return k.autotuner.listed[0].Kernel
	}
	return k
}

// Choices returns the choices that launches have used so far.
func (k *Kernel) Choices() []Choice {
	if !k.valid() || k.autotuner == nil {
		return nil
	}
	k.autotuner.mutex.Lock()
	defer k.autotuner.mutex.Unlock()
	return slices.Clone(k.autotuner.choices)
}

// variants returns what has been compiled for the default, and then for the winners.
func (t *autotuner) variants() []*Code {
	kernels := []*Kernel{t.listed[0].Kernel}
	for _, winner := range *t.winners.Load() {
		if !slices.Contains(kernels, winner.Kernel) {
			kernels = append(kernels, winner.Kernel)
		}
	}
	var all []*Code
	for _, k := range kernels {
		all = append(all, k.Variants()...)
	}
	return all
}

// launch is [Kernel.launch] for a kernel from [Autotune].
func (t *autotuner) launch(d *Device, s *Stream, g *Grid, args []any) error {
	byDefault := &t.listed[0]
	winner, err := t.winnerFor(d, s, g, args)
	if err != nil {
		return byDefault.Kernel.failure(err, "launching")
	}

	if winner != byDefault {
		grid := winner.gridFor(*g)
		err := winner.Kernel.launch(d, s, &grid, args)

		// The winner may not suit every launch of its class: one may need more of its blocks than a grid can have.
		// It has then done nothing, and the default takes over.
		if err == nil || canPrepare(winner.Kernel, d, s, grid, args) {
			return err
		}
	}
	return byDefault.Kernel.launch(d, s, g, args)
}

// winnerFor returns the candidate for a launch. Once that is known for the launch's class, it allocates nothing.
func (t *autotuner) winnerFor(d *Device, s *Stream, g *Grid, args []any) (*Candidate, error) {
	byDefault := &t.listed[0]
	l := launchStates.Get().(*launchState)
	defer launchStates.Put(l)
	defer l.args.release()

	err := byDefault.Kernel.bind(&l.args, args)
	if err == nil {
		d, err = l.args.device(d)
	}
	if err != nil || g.err != nil || slices.Contains(g.sizes.extent[:], 0) {
		return byDefault, nil // whose launch reports the mistake, or has nothing to do
	}

	var room [128]byte
	size := appendSizeClass(room[:0], &g.sizes, l.args.regions)
	bindings := l.args.key()
	if winner := (*t.winners.Load())[class{d, bindings, string(size)}]; winner != nil {
		return winner, nil
	}

	// The copies keep the caller's grid and arguments from escaping to the heap, in the launches of all kernels.
	contest := &contest{
		tuner:  t,
		class:  class{d, bindings, string(size)},
		stream: s,
		grid:   *g,
		args:   slices.Clone(args),
	}
	return t.choose(contest)
}

// choose returns the candidate for the first launch of a class. Other first launches wait meanwhile.
func (t *autotuner) choose(c *contest) (*Candidate, error) {
	t.choosing.Lock()
	defer t.choosing.Unlock()
	if winner := (*t.winners.Load())[c.class]; winner != nil {
		return winner, nil
	}

	defer c.release()
	choice, err := c.decide()
	if choice == nil {
		return &t.listed[0], err
	}
	winner := c.winnerOf(&choice.Choice)

	t.mutex.Lock()
	defer t.mutex.Unlock()
	winners := maps.Clone(*t.winners.Load())
	winners[c.class] = winner
	t.winners.Store(&winners)
	t.choices = append(t.choices, *choice)
	return winner, nil
}

// prepare takes a launch as far as the device's call, and so compiles its variant. Nothing is copied or launched.
// The caller must release the arguments, whatever the result.
func prepare(k *Kernel, d *Device, s *Stream, g Grid, args []any) (*launchState, error) {
	l := &launchState{onlyPrepare: true}
	run := func() error {
		if _, err := k.options(); err != nil {
			return err
		}
		if err := k.bind(&l.args, args); err != nil {
			return err
		}
		return l.run(k, d, s, &g)
	}
	err := run()
	if errors.Is(err, errGaveWay) {
		l.args.release()
		err = run()
	}

	if loaded := l.launch.Kernel; err == nil && loaded != nil && l.launch.BlockThreads() > loaded.MaxThreads() {
		err = fmt.Errorf("a block has %d threads, and its registers allow %d",
			l.launch.BlockThreads(), loaded.MaxThreads())
	}
	if err == nil && l.launch.Cooperative && l.launch.Kernel != nil {
		err = l.checkResident(d)
	}
	return l, err
}

// checkResident refuses a cooperative launch whose blocks do not all fit on its device.
func (l *launchState) checkResident(d *Device) error {
	d, err := l.args.device(d)
	if err != nil {
		return err
	}
	blocks, err := d.backend.ResidentBlocks(&l.launch)
	if err != nil {
		return err
	}
	return device.CheckResident(&l.launch, blocks*d.properties.Multiprocessors)
}

// canPrepare reports whether a launch gets as far as the device.
func canPrepare(k *Kernel, d *Device, s *Stream, g Grid, args []any) bool {
	l, err := prepare(k, d, s, g, args)
	l.args.release()
	return err == nil
}
