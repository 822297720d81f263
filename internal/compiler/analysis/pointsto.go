package analysis

import (
	"slices"

	"golang.org/x/tools/container/intsets"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// An object is a piece of memory, and is known within one function by its number.
//
// A function does not know its caller's memory, so each parameter stands for two objects: the direct one that it
// points to, and a deep one for all that can be reached from there. Globals count as one more
// parameter: its direct object is those that point at most to string constants, and its deep one the others.
// String constants themselves are left out. The thread's devrt.Local counts as another parameter, and all that the
// function allocates on the heap as the direct object of a last one. The function's allocas follow.

// objects is a set of such numbers.
type objects = intsets.Sparse

func directObject(param int) int { return 2 * param }
func deepObject(param int) int   { return 2*param + 1 }

// Pointers says where the pointers of each function may point.
type Pointers map[*ir.Func]*pointsTo

// pointsTo is that for one function. It ignores the order of instructions: what may hold anywhere is taken to hold
// everywhere. What it says of the parameters' objects is also the summary that callers use.
type pointsTo struct {
	f       *ir.Func
	allocas []*ir.Value

	targets  map[*ir.Value]*objects // what each value may point into
	contents []*objects             // by object: what the pointers in it may point into
	written  objects
	returned objects // what the results may point into
	exposed  objects // those whose address has been made an integer

	linksRead    objects // those from which a pointer may be read
	linksWritten objects // those to which one may be written
	rearranged   objects // those of a parameter to which a pointer into its own deep object may be written

	compared map[int]*objects // by object: what the pointers may point into that are compared with one into it

	// These are for a kernel's entry. Any two pointers to the host's linked data may lead to the same object, so
	// what is stored through one may be loaded through every other.
	linked    objects // the objects that are such data
	published objects // what the pointers that are stored there may point into

	copied objects                   // all that its plan brings from the host, plain data too
	mixed  map[*ir.Value]*ir.Refusal // the instructions that compare pointers into that and into globals

	changed bool // the current step has added to one of the sets
}

// NewPointers analyses a module that has no dispatch left. The sets only grow, so it repeats until none does.
func NewPointers(m *ir.Module) Pointers {
	funcs := m.Funcs()
	all := Pointers{}
	for _, f := range funcs {
		all[f] = newPointsTo(f)
	}
	for changed := true; changed; {
		changed = false
		for _, f := range slices.Backward(funcs) { // callees first, so that only recursion needs another round
			for all[f].step(all) {
				changed = true
			}
		}
	}

	// An object's fields are not told apart here, so one that points both to the host's data and to the thread's, as the
	// state of a regexp's search does, seems to mix them. The types may show that it cannot.
	if kernel := m.Entry.Kernel; kernel != nil && kernel.Reach != nil && !kernel.Reach.MayOverwriteLinks() {
		all[m.Entry].published.Clear()
	}
	return all
}

func newPointsTo(f *ir.Func) *pointsTo {
	p := &pointsTo{
		f: f, targets: map[*ir.Value]*objects{}, compared: map[int]*objects{}, mixed: map[*ir.Value]*ir.Refusal{},
	}
	newObject := func() int {
		p.contents = append(p.contents, new(objects))
		return len(p.contents) - 1
	}
	for i, param := range f.Params {
		direct, deep := newObject(), newObject()
		if param.Type == ir.Ptr {
			p.of(param).Insert(direct)
		}
		isLinked := f.Kernel != nil && f.Kernel.LeadsToLinks(i)
		if f.Kernel == nil || isLinked {
			p.contents[direct].Insert(deep)
			p.contents[deep].Insert(deep)
		}
		if isLinked {
			p.linked.Insert(direct)
			p.linked.Insert(deep)
		}
		if f.Kernel != nil && f.Kernel.Entry(i) != nil {
			p.copied.Insert(direct)
			p.copied.Insert(deep)
		}
	}

	simple, pointing := newObject(), newObject()
	p.contents[pointing].Insert(pointing)
	local, behindLocal := newObject(), newObject()
	if f.Kernel == nil {
		p.contents[local].Insert(behindLocal)
		p.contents[behindLocal].Insert(behindLocal)
	}
	heap, _ := newObject(), newObject()
	for v := range f.Operands {
		switch {
		case v.Op != ir.OpGlobal || v.Global().IsText:
		case pointsOnlyToText(v.Global()):
			p.of(v).Insert(simple)
		default:
			p.of(v).Insert(pointing)
		}
	}
	for v := range f.Values {
		switch v.Op {
		case ir.OpAlloca:
			p.allocas = append(p.allocas, v)
			p.of(v).Insert(newObject())
		case ir.OpLocal:
			p.of(v).Insert(local)
		case ir.OpAllocate:
			p.of(v).Insert(heap)
		}
	}
	return p
}

func pointsOnlyToText(g *ir.Global) bool {
	for _, target := range g.Pointers {
		if !target.Global.IsText {
			return false
		}
	}
	return true
}

// globals returns the number of the parameter that stands for them.
func (p *pointsTo) globals() int { return len(p.f.Params) }

// These return the numbers of the parameters that stand for the thread's Local, and for the heap.

func (p *pointsTo) local() int { return p.globals() + 1 }
func (p *pointsTo) heap() int  { return p.globals() + 2 }

func only(o int) *objects {
	set := new(objects)
	set.Insert(o)
	return set
}

// firstAlloca returns the number of the first object that is not the caller's.
func (p *pointsTo) firstAlloca() int { return directObject(p.heap() + 1) }

// alloca returns the instruction that makes object o, or nil if o is the caller's.
func (p *pointsTo) alloca(o int) *ir.Value {
	if o < p.firstAlloca() {
		return nil
	}
	return p.allocas[o-p.firstAlloca()]
}

// of returns what v may point into. For a call or an intrinsic, that covers all of its results.
func (p *pointsTo) of(v *ir.Value) *objects {
	if p.targets[v] == nil {
		p.targets[v] = new(objects)
	}
	return p.targets[v]
}

func (p *pointsTo) add(to, from *objects) {
	if !from.SubsetOf(to) {
		to.UnionWith(from)
		p.changed = true
	}
}

// loaded returns what a pointer that is read from the given memory may point into.
func (p *pointsTo) loaded(from *objects) *objects {
	found := new(objects)
	for _, o := range from.AppendTo(nil) {
		found.UnionWith(p.contents[o])
	}
	if from.Intersects(&p.linked) {
		found.UnionWith(&p.published)
	}
	return found
}

// store notes that pointers into some objects are written to the given memory.
func (p *pointsTo) store(to, pointers *objects) {
	for _, o := range to.AppendTo(nil) {
		p.add(p.contents[o], pointers)
		if o < p.firstAlloca() && pointers.Has(deepObject(o/2)) && p.rearranged.Insert(o) {
			p.changed = true
		}
	}
	if to.Intersects(&p.linked) {
		p.add(&p.published, pointers)
	}
}

// reach returns from, and all that can be reached from it. It does not look inside the objects for which opaque,
// which may be nil, holds.
func (p *pointsTo) reach(from *objects, opaque func(o int) bool) *objects {
	reached := new(objects)
	for work := from.AppendTo(nil); len(work) > 0; work = work[1:] {
		o := work[0]
		isNew := reached.Insert(o)
		if isNew && (opaque == nil || !opaque(o)) {
			work = p.contents[o].AppendTo(work)
		}
	}
	return reached
}

// step applies every instruction once, and reports whether that taught anything.
func (p *pointsTo) step(all Pointers) bool {
	p.changed = false
	for _, b := range p.f.Blocks {
		for _, v := range b.Values {
			p.apply(v, all)
		}
		for _, a := range b.Args {
			if a.Type == ir.Ptr { // only a return has such arguments
				p.add(&p.returned, p.of(a))
			}
		}
	}
	return p.changed
}

func (p *pointsTo) apply(v *ir.Value, all Pointers) {
	if v.Op.IsEquality() && v.Args[0].Type == ir.Ptr {
		p.compare(v, p.of(v.Args[0]), p.of(v.Args[1]))
	}
	switch v.Op {
	case ir.OpPhi, ir.OpSelect, ir.OpOffset, ir.OpResult:
		if v.Type == ir.Ptr {
			for _, a := range v.Args {
				p.add(p.of(v), p.of(a))
			}
		}
	case ir.OpPtrToInt:
		p.add(&p.exposed, p.of(v.Args[0]))
	case ir.OpIntToPtr:
		p.add(p.of(v), &p.exposed)
	case ir.OpLoad:
		if v.Type == ir.Ptr {
			p.add(p.of(v), p.loaded(p.of(v.Args[0])))
			p.add(&p.linksRead, p.of(v.Args[0]))
		}
	case ir.OpStore, ir.OpZero, ir.OpAtomic:
		p.applyWrite(v)
	case ir.OpMove:
		p.applyMove(v)
	case ir.OpIntrinsic:
		p.applyIntrinsic(v)
	case ir.OpTile:
		if v.Tile().Kind.Writes() {
			p.add(&p.written, p.of(v.Args[ir.TileViewData]))
		}
	case ir.OpCall:
		p.applyCall(v, all[v.Callee()])
	}
}

func (p *pointsTo) applyWrite(v *ir.Value) {
	to := p.of(v.Args[0])
	onlyReads := v.Op == ir.OpAtomic && v.Atomic().Kind == ir.AtomicLoad
	if !onlyReads {
		p.add(&p.written, to)
	}
	if v.Type == ir.Ptr { // an atomic gives the old value
		p.add(p.of(v), p.loaded(to))
		p.add(&p.linksRead, to)
	}
	for _, a := range v.Args[1:] {
		if a.Type == ir.Ptr {
			p.store(to, p.of(a))
			p.add(&p.linksWritten, to)
		}
	}
}

func (p *pointsTo) applyMove(move *ir.Value) {
	to, from := p.of(move.Args[0]), p.of(move.Args[1])
	p.add(&p.written, to)
	if !move.PlainData {
		p.store(to, p.loaded(from))
		p.add(&p.linksRead, from)
		p.add(&p.linksWritten, to)
	}
}

// applyIntrinsic cannot see inside, so it takes the intrinsic to touch all that its arguments lead to.
func (p *pointsTo) applyIntrinsic(v *ir.Value) {
	touched := p.of(v)
	in := v.Intrinsic()
	for i, a := range v.Args {
		if a.Type != ir.Ptr {
			continue
		}
		reached := p.reach(p.of(a), nil)
		p.add(touched, reached)
		if in.Effect.MayWrite() && !in.OperandsFor(v.Args)[i].OnlyRead {
			p.add(&p.written, reached)
		}
	}
	p.add(&p.linksRead, touched)
}

// applyCall does to the caller's objects what the callee's summary says of its parameters' objects.
func (p *pointsTo) applyCall(call *ir.Value, callee *pointsTo) {
	actual := make([]*objects, callee.firstAlloca()) // our objects for each of those
	pass := func(i int, pointer *objects) {
		actual[directObject(i)] = pointer
		actual[deepObject(i)] = p.reach(p.loaded(pointer), nil)
		if actual[deepObject(i)].Intersects(&p.linked) {
			actual[deepObject(i)].UnionWith(p.reach(&p.published, nil))
		}
	}
	for i, a := range call.Args {
		pass(i, p.of(a))
	}
	pass(callee.local(), only(directObject(p.local())))
	for _, object := range [...]func(int) int{directObject, deepObject} {
		actual[object(callee.globals())] = only(object(p.globals()))
		actual[object(callee.heap())] = only(object(p.heap()))
	}
	isOurs := func(theirs int) bool { return theirs < len(actual) }
	translate := func(theirs *objects) *objects {
		ours := new(objects)
		for _, o := range theirs.AppendTo(nil) {
			if isOurs(o) {
				ours.UnionWith(actual[o])
			}
		}
		return ours
	}

	p.add(&p.written, translate(&callee.written))
	p.add(&p.exposed, translate(&callee.exposed))
	p.add(&p.linksRead, translate(&callee.linksRead))
	p.add(&p.linksWritten, translate(&callee.linksWritten))
	p.add(p.of(call), translate(callee.reach(&callee.returned, isOurs)))
	for o, others := range callee.compared {
		if isOurs(o) {
			p.compare(call, actual[o], translate(others))
		}
	}
	for i := range callee.heap() + 1 {
		if i == callee.globals() {
			continue
		}
		for _, o := range [...]int{directObject(i), deepObject(i)} {
			var stored objects
			stored.Copy(callee.contents[o])
			if !callee.rearranged.Has(o) { // as by n.next = n.next.next
				stored.Remove(deepObject(i)) // that was there before the call
			}
			p.store(actual[o], translate(&stored))

			// It may have been moved within, and the host's data may have other ways to where it is now.
			if callee.linksWritten.Has(o) && actual[o].Intersects(&p.linked) {
				var moved objects
				moved.Intersection(actual[deepObject(i)], &p.linked)
				p.add(&p.published, &moved)
			}
		}
	}
}
