package lower

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/compiler/uses"
)

// This file makes the plan by which a launch gets the host's data to the kernel. It depends on what the code touches.
// And what is touched may hold funcs, which are more code. So lowering and planning take turns until neither adds any.

// Found is a func that the host has found in the data.
type Found struct {
	Static string // the text of the type of the variable or field that holds it
	Func   FuncFinder
}

// hostData holds what is known of the host's data.
type hostData struct {
	entry        *entryBuilder // nil for a device function
	plan         reach.Plan    // as far as the entry function decides it
	links        []frameLink
	funcRoots    []reach.Entry // the closures that a launch puts in the frame
	hostClosures []*hostClosure
	hostTypes    []types.Type // that the host's interfaces hold
	touched      uses.Touched

	bodies []*ssa.Function        // those that were lowered from their Go
	unseen map[*ssa.Function]bool // those that are called other than by name

	writtenThrough []types.Type // by the dispatches of reflect.go
	rawTargets     []types.Type // the pointers that the code has as unsafe.Pointers; see rawvariable.go
	takesLocks     bool
}

// frameLink is a link that the entry function has as a parameter.
type frameLink struct {
	typ        types.Type
	in         abi.Holder
	dynamic    types.Type // what an interface is known to hold
	offset     int64
	path       string
	isArgument bool // the launch puts it there, and no step
}

// addHostType notes that the host's interfaces may hold a type.
func (l *lowerer) addHostType(t types.Type) {
	if l.typeKeys.At(t) == nil {
		l.typeKeys.Set(t, reach.Key(gotypes.HeldText(t)))
	}
	l.noteBoxed(t)
	if !containsType(l.hostTypes, t) {
		l.hostTypes = append(l.hostTypes, t)
	}
}

func containsType(list []types.Type, t types.Type) bool {
	return slices.ContainsFunc(list, func(known types.Type) bool { return types.Identical(known, t) })
}

// addFoundTypes comes before any code, which would give the types other keys.
func (l *lowerer) addFoundTypes() error {
	var errs []error
	for _, find := range l.Types {
		t, err := find(l.prog)
		if errs = append(errs, err); err == nil {
			l.addHostType(t)
		}
	}
	return errors.Join(errs...)
}

// planner makes the plan for the code that has been lowered so far.
type planner struct {
	*lowerer
	abi.Shaper
	root *ssa.Function

	typePaths map[int]string // a path to each of hostTypes that is reached, by its index
	meetsOnce bool           // the code would lock a sync.Once of the host's
	problems  []ir.Problem
	err       error

	overrunsSlices bool // see [ir.Kernel]
}

// planReach returns the plan, or nil if the kernel needs none. If it leaves bodies pending, it must be called again.
func (l *lowerer) planReach(root *ssa.Function) *planner {
	p := &planner{lowerer: l, root: root, typePaths: map[int]string{}}
	if len(l.links) == 0 && len(l.plan.Steps) == 0 {
		return p
	}
	plan := l.plan
	plan.Roots = slices.Clone(l.funcRoots)
	found := uses.Find(uses.Code{
		Bodies: l.bodies, Unseen: l.unseen, Touched: &l.touched, IsLive: l.isLive,
		Written: slices.Concat(l.writtenThrough, l.rawTargets),
	})
	p.overrunsSlices = found.OverrunsSlices
	p.Shaper = abi.Shaper{Plan: &plan, Use: found.Of, Meet: p.meet}

	for _, link := range l.links {
		entry := p.entry(link)
		plan.Entries = append(plan.Entries, entry)
		if link.isArgument {
			plan.Roots = append(plan.Roots, entry)
		}
	}
	for i := 0; i < len(l.hostClosures); i++ { // a record may lead to more
		c := l.hostClosures[i]
		c.Record = p.addRecord(c)
		plan.Funcs = append(plan.Funcs, c.Closure)
	}

	p.refuseHostOnly(found)

	// What follows is not reached from the host's data, but the kernel may store it there.
	p.Meet = func(abi.Type, string) {}
	for _, t := range l.boxed {
		plan.Types = append(plan.Types, reach.Dynamic{
			Text:     gotypes.HeldText(t),
			Key:      l.typeKey(t),
			Shape:    p.Shape(gotypes.TypeOf(t), ""),
			Direct:   l.heldDirectly(t),
			FromHost: containsType(l.hostTypes, t),
		})
	}
	return p
}

// entry describes a link in the frame. The passes later find out what the kernel does with it.
func (p *planner) entry(link frameLink) reach.Entry {
	entry := reach.Entry{Link: p.Links(gotypes.TypeOf(link.typ), link.in, link.path)[0]}
	entry.Offset = link.offset

	target := entry.Link
	if link.dynamic != nil && p.heldDirectly(link.dynamic) {
		target = p.Links(gotypes.TypeOf(link.dynamic), abi.Holder{}, link.path)[0]
	} else if link.dynamic != nil {
		target = reach.Link{Kind: reach.Pointer, Elem: p.Shape(gotypes.TypeOf(link.dynamic), link.path)}
	}
	if target.Kind == reach.Pointer || target.Kind == reach.Buffer {
		entry.Target = &target
	}
	return entry
}

// addRecord adds the shape of a closure as a launch puts it on the device, and returns its index.
func (p *planner) addRecord(c *hostClosure) int {
	record := reach.Shape{Name: c.Name, Size: abi.WordSize, Align: abi.WordSize}
	for i, v := range c.Variables {
		address := gotypes.TypeOf(types.NewPointer(c.variableType(i)))
		link := p.Links(address, abi.Holder{}, joinPath(c.path, v.Name))[0]
		link.Offset, link.Path = record.Size, "."+v.Name
		link.Written = link.Written && !isMethodValue(c.fn)
		record.Links = append(record.Links, link)
		record.Size += abi.WordSize
	}
	p.Plan.Shapes = append(p.Plan.Shapes, record)
	return len(p.Plan.Shapes) - 1
}

// meet deals with a touched link whose type does not say what it leads to.
func (p *planner) meet(described abi.Type, path string) {
	t := gotypes.Source(described)
	switch u := t.Underlying().(type) {
	case *types.Interface:
		p.expectUnlisted()
		for i, held := range p.hostTypes {
			if u.Empty() && p.noteGivenAsAny(held) && p.needsOpened {
				p.pending = append(p.pending, func() {}) // so that the queries are answered for it
			}
			if _, isReached := p.typePaths[i]; !isReached && implements(held, t) {
				p.typePaths[i] = fmt.Sprintf("%s.(%s)", path, typeName(held))
				p.Shape(gotypes.TypeOf(held), p.typePaths[i])
			}
		}
	case *types.Signature:
		p.expectUnlisted()
		p.addFoundFuncs(u, gotypes.TypeText(t), path)
	default:
		if _, isChannel := u.(*types.Chan); isChannel && p.excusesProblems() {
			return // whatever uses it panics
		}
		if !p.isOnlyCarried(t) {
			p.addProblem(p.root, "a kernel can carry it in a field that it never touches", "%s is %s", path, whyNoForm(t))
		}
	}
}

// isOnlyCarried reports whether t is a map or a channel that an interface of the host holds, by itself or as elements.
// That an interface is touched does not mean that its value is, and any use of one of these is refused where it stands.
func (p *planner) isOnlyCarried(t types.Type) bool {
	if types.Identical(t.Underlying(), rawPointer) {
		return false
	}
	for _, held := range p.hostTypes {
		var seen []types.Type // a named slice may be its own element
		for !containsType(seen, held) {
			seen = append(seen, held)
			if outer, ok := held.Underlying().(interface{ Elem() types.Type }); ok {
				held = outer.Elem()
			}
		}
		if containsType(seen, t) {
			return true
		}
	}
	return false
}

// whyNoForm says what a type is if its values mean nothing on a device, and is otherwise "".
func whyNoForm(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Chan:
		return "a channel"
	}
	if types.Identical(t.Underlying(), rawPointer) {
		return "an unsafe.Pointer, which does not tell what it points to"
	}
	return ""
}

// addFoundFuncs lets the funcs of a type call those that the host has found in them.
func (p *planner) addFoundFuncs(sig *types.Signature, static, path string) {
	for i, found := range p.Funcs {
		isAdded := slices.ContainsFunc(p.hostClosures, func(c *hostClosure) bool { return c.Found == i+1 })
		if isAdded || found.Static != static {
			continue
		}
		if err := p.addFoundFunc(i, sig, path); err != nil {
			p.err = errors.Join(p.err, within(path, err))
		}
	}
}

func (p *planner) addFoundFunc(i int, sig *types.Signature, path string) error {
	fn, err := p.Funcs[i].Func(p.prog, sig)
	if err != nil {
		return err
	}
	c, err := p.newHostClosure(fn, path)
	c.Found = i + 1
	if captures(fn) {
		c.Key = p.keyOf(callee{fn: fn, record: c})
	} else {
		c.Key = p.closureKey(fn)
	}
	p.pending = append(p.pending, func() {}) // so that the queries are answered for it
	return err
}

// within says where in the data a func or a type is that cannot be found in source.
func within(path string, err error) error {
	if bad, ok := errors.AsType[*source.ValueError](err); ok {
		return &source.ValueError{Pos: bad.Pos, Reason: path + " cannot run: " + bad.Reason, Advice: bad.Advice}
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (p *planner) addProblem(at *ssa.Function, advice, format string, args ...any) {
	refusal := ir.Refusal{Reason: fmt.Sprintf(format, args...), Advice: advice}
	p.problems = append(p.problems, ir.Problem{Refusal: refusal, Pos: p.origin(at).Pos})
}

// explain names the paths to the funcs and types of the data that are to blame for some refusal.
func (p *planner) explain(m *ir.Module) {
	running := m.Funcs()
	isRefused := func(fn *ssa.Function) bool {
		hasRefusal := func(f *ir.Func) bool { return f.Contains(func(v *ir.Value) bool { return v.Refusal() != nil }) }
		return slices.Contains(running, p.funcs[fn]) && slices.ContainsFunc(ir.Reachable(p.funcs[fn]), hasRefusal)
	}
	const advice = "put something else there, or leave it untouched"
	for _, c := range p.hostClosures {
		if c.path != "" && !c.isArgument && isRefused(c.fn) {
			p.addProblem(p.root, advice, "%s is %s, which cannot run on a GPU", c.path, abi.ShortName(c.Name))
		}
	}
	for i, t := range p.hostTypes {
		for _, method := range p.methodsCalled[p.typeKey(t)] {
			if path, isReached := p.typePaths[i]; isReached && isRefused(method) {
				p.addProblem(p.root, advice, "%s.%s cannot run on a GPU", path, method.Name())
			}
		}
	}
}
