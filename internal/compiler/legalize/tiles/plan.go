package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/analysis"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Target is what a function of tiles is expanded for.
type Target struct {
	Arch      string
	Launch    abi.Launch
	MinBlocks int // that are to fit on a multiprocessor; 0 if any number will do
	Means

	// Portable asks for code that suits all later GPUs too.
	Portable bool
	// FixedRegisters keeps the threads from handing each other registers.
	FixedRegisters bool
	// Deadline makes a thread trap that waits too long. No right code does, so this serves only to test the compiler.
	Deadline bool
}

// Means says what may be used to make the code fast, where the GPU has it.
type Means struct {
	WarpProducts  bool // tensor cores, by mma.sync
	GroupProducts bool // tensor cores, by wgmma
	Fetchers      bool // threads that load tiles ahead of those that compute
	CopyEngine    bool // tensor maps, for loads by those and for stores
	Relay         bool // warpgroups that take turns between products
	Lag           bool // a product that runs on into the next trip of its loop
	Pairs         bool // clusters of two blocks, which share loads
	HoistedChecks bool // checks of an applied function that are made once for the tile
}

func (t *Target) has(arch string) bool { return intrinsic.Satisfies(t.Arch, arch) }

// isHopper reports whether the code may use what only sm_90a has.
func (t *Target) isHopper() bool { return (t.Arch == "sm_90" || t.Arch == "sm_90a") && !t.Portable }

// plan is all that is decided before any code is made.
type plan struct {
	Target
	module *ir.Module
	entry  *ir.Func

	forms    forms
	applied  map[*ir.Value]*applied
	order    ordering
	once     map[*ir.Value]bool // the scalar instructions that one thread runs for all
	waiting  map[*ir.Value]bool // the accesses before which the threads must meet
	products map[*ir.Value]*product
	layouts  map[*ir.Value]layout
	warps    int // that compute

	rings    []*ring
	ringOf   map[*ir.Value]*ring // by its loads
	releases releases
	lag      *lag                      // or nil
	pairing  *pairing                  // or nil
	relay    *relay                    // or nil
	users    map[*ir.Value]users       // of each load
	siblings map[*ir.Value][]*ir.Value // see [plan.areSiblings]
	boxed    map[*ir.Value]*boxStore

	// The function's blocks all end in one of these. The first leads to the second.
	failed, finished *ir.Block
}

// newPlan brings the entry into the form that is expanded, and plans that.
func newPlan(m *ir.Module, target Target) *plan {
	p := &plan{Target: target, module: m, entry: m.Entry}
	p.outlineWalks()
	p.order.noteFences(m)
	p.keepLoopsRolled()
	p.findOnce()
	p.joinExits()
	p.order.survey(p.entry)
	p.waiting = map[*ir.Value]bool{}
	for v := range p.order.accesses {
		p.waiting[v] = p.order.waits(v)
	}
	p.findWary()

	p.findRings()
	if len(p.rings) > 0 {
		roundScalarProducts(p.entry)
	}
	p.planProducts()
	p.assignLayouts()
	p.planBoxStores()
	p.findReleases()
	p.relay, p.lag, p.pairing = p.findRelay(), p.findLag(), p.findPairing()
	return p
}

// outlineWalks also notes the accesses, as pointers can be followed only until then.
func (p *plan) outlineWalks() {
	p.forms = findForms(p.entry)
	p.applied = map[*ir.Value]*applied{}
	p.order = ordering{accesses: map[*ir.Value]*access{}, distinct: p.Launch.Distinct}

	pointers := analysis.NewPointers(p.module)
	for v := range p.entry.Values {
		reads, writes := pointers.Touches(v)
		p.order.note(v, reads, writes)
	}
	p.once = map[*ir.Value]bool{}
	writesOwn := func(v *ir.Value) bool {
		_, writes := pointers.Touches(v)
		return len(writes.Allocas) > 0
	}
	for v := range p.entry.Values {
		p.once[v] = v.Op != ir.OpTile && !writesOwn(v) // until findOnce knows better
	}

	for _, w := range findWalks(p.entry) {
		shape := p.forms[w.start]
		result, a := w.outline()
		p.forms[result], p.applied[result] = shape, a
		for v := range w.values {
			if inner := p.order.accesses[v]; inner != nil {
				p.order.note(result, inner.reads, inner.writes)
				delete(p.order.accesses, v)
			}
		}
		if p.HoistedChecks && result.IsTile(ir.TileMap) {
			a.hoistChecks()
		}
		p.entry.Commit()
	}
	p.entry.Prune()
}

// keepLoopsRolled keeps NVIDIA's compiler from copying the body of a loop with a product, unless the program asks for
// that. Such a body is long already, though it has few instructions.
func (p *plan) keepLoopsRolled() {
	for _, l := range analysis.Loops(p.entry, p.entry.Dominators()) {
		if l.Header.Unroll == 0 && l.Contains(func(v *ir.Value) bool { return v.IsTile(ir.TileMulAdd) }) {
			l.Header.Unroll = 1
		}
	}
}

// findOnce picks the scalar instructions that must not be run by each thread: those with an effect outside it, and
// those whose result could differ between threads, which would then part ways.
func (p *plan) findOnce() {
	effects, candidates := findEffects(p.module), p.once
	p.once = map[*ir.Value]bool{}
	for v := range p.entry.Values {
		own := p.order.accesses[v]
		isUnsteady := own != nil && (own.writes.IsGiven() || p.order.mayChange(v) || v.Cooperates())
		if candidates[v] && (isUnsteady || effects.isOpaque(v)) {
			p.once[v] = true
		}
	}
}

// isAnswer reports whether v gives all threads a scalar that only some can know. The fetchers cannot follow past it.
func (p *plan) isAnswer(v *ir.Value) bool {
	mayFail := v.Op == ir.OpCall
	return v.IsTile(ir.TileAt) || p.once[v] && (v.Type != ir.Void || len(v.ResultTypes()) > 0 || mayFail)
}

// joinExits leads all returns and all panics to one place. No thread may leave by itself, as others would wait for it.
// So a panic ends only the work for this block of the grid.
func (p *plan) joinExits() {
	f := p.entry
	p.order.survey(f)

	body := slices.Clone(f.Blocks)
	p.failed, p.finished = f.NewBlock(), f.NewBlock()
	p.failed.Cold = true
	ir.At(p.failed, f.StartLoc()).Jump(p.finished)
	ir.At(p.finished, f.StartLoc()).Return()

	p.stopBeforeAnswers(body)

	body = slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return b == p.failed || b == p.finished })
	for _, b := range body {
		if b.Exit == ir.Return {
			ir.At(b, b.Loc).Jump(p.finished)
		}
	}
	ir.RoutePanics(body, p.failed)

	// A tile may have to be moved on its way to a phi, so each such edge needs a block of its own.
	for _, b := range slices.Clone(f.Blocks) {
		for i, succ := range b.Succs {
			if len(b.Succs) > 1 && len(succ.Preds) > 1 {
				b.SplitEdge(i)
			}
		}
	}
	f.Prune()
}

// kindOf returns what is assumed about the view of an access.
func (p *plan) kindOf(v *ir.Value) abi.MatrixKind {
	if matrix := v.Tile().Matrix; matrix > 0 {
		return p.Launch.Matrices.Of(matrix - 1)
	}
	return 0
}

// innerOf returns the axis along which the elements of an access are neighbours, or else a guess.
func (p *plan) innerOf(v *ir.Value) int {
	stride := v.Args[ir.TileViewStride:]
	if kind := p.kindOf(v); kind.Has(abi.ByCols) || kind == 0 && stride[down].Is(1) && !stride[across].Is(1) {
		return down
	}
	return across
}

// tileOps yields the operations of a kind.
func (p *plan) tileOps(kind ir.TileKind) func(yield func(*ir.Value) bool) {
	return func(yield func(*ir.Value) bool) {
		for v := range p.entry.Values {
			if v.IsTile(kind) && !yield(v) {
				return
			}
		}
	}
}
