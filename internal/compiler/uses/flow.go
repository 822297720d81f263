package uses

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
)

// Code is what a kernel is made of.
type Code struct {
	Bodies  []*ssa.Function        // those whose Go runs; any other may write through its arguments
	Unseen  map[*ssa.Function]bool // those that a launch calls, or a func value or an interface
	Written []types.Type           // links that interfaces hold, and that code without Go writes through
	Touched *Touched
	IsLive  func(*ssa.Global) bool // the variable is among the host's data
}

func (c Code) eachInstruction(visit func(ssa.Instruction)) {
	for _, fn := range c.Bodies {
		for _, b := range fn.Blocks {
			for _, instr := range b.Instrs {
				visit(instr)
			}
		}
	}
}

// pool is the links of one type, where their way is not followed.
type pool struct {
	loose   cell        // those that are in no field
	exposed []*cell     // fields whose address is taken, and which may so be read as if they were loose
	values  []ssa.Value // what is stored anywhere, or is passed to or returned by a func value or a method of an interface
	marks   mark        // that those have been given
}

// flow is the state of [Find].
type flow struct {
	*Uses
	hasBody map[*ssa.Function]bool
	unseen  map[*ssa.Function]bool
	isLive  func(*ssa.Global) bool
	calls   map[*ssa.Function][]*ssa.CallCommon // the direct ones
	marks   map[ssa.Value]mark
	work    []ssa.Value  // whose marks have grown
	given   typeutil.Map // the types that have been given up on

	needs     map[ssa.Value]int64 // the bytes that are used from each address on; see unsafe.go
	isPassing map[ssa.Value]bool  // its need is being passed back
	keptRaw   []ssa.Value         // the unsafe.Pointers that are stored, or pass through dynamic calls
}

// Find analyses a kernel's code.
func Find(code Code) *Uses {
	f := flow{
		Uses:    &Uses{touched: code.Touched},
		unseen:  code.Unseen,
		isLive:  code.IsLive,
		hasBody: map[*ssa.Function]bool{},
		calls:   map[*ssa.Function][]*ssa.CallCommon{},
		marks:   map[ssa.Value]mark{},

		needs:     map[ssa.Value]int64{},
		isPassing: map[ssa.Value]bool{},
	}
	for _, fn := range code.Bodies {
		f.hasBody[fn] = true
	}

	// All pools must be complete before the first is marked.
	var overlaps overlaps
	code.eachInstruction(f.gather)
	code.eachInstruction(f.gatherRaw)
	code.eachInstruction(overlaps.gather)
	for _, t := range code.Written {
		overlaps.moveElements(t)
	}
	overlaps.expose(f.Uses)

	code.eachInstruction(f.start)
	code.eachInstruction(f.startNeeds)
	for _, t := range code.Written {
		f.markLoose(t, written)
	}
	for fn := range code.Unseen {
		if f.hasBody[fn] {
			continue
		}
		if receiver := fn.Signature.Recv(); receiver != nil {
			f.markLoose(receiver.Type(), written)
		}
		for param := range fn.Signature.Params().Variables() {
			f.markLoose(param.Type(), written)
			f.giveUpOnFields(param.Type())
		}
	}

	for len(f.work) > 0 {
		v := f.work[len(f.work)-1]
		f.work = f.work[:len(f.work)-1]
		f.followBack(v, f.marks[v])
	}
	return f.Uses
}

// gather notes where an instruction lets links go.
func (f *flow) gather(instr ssa.Instruction) {
	f.readsMaps = f.readsMaps || hasMapOperand(instr)
	switch instr := instr.(type) {
	case *ssa.Store:
		f.addToPools(instr.Val)
	case *ssa.MapUpdate:
		f.addToPools(instr.Key, instr.Value)
	case *ssa.MakeInterface:
		f.addToPools(instr.X)
	case *ssa.Convert:
		if isOfAtomicPointer(instr.Parent()) {
			f.addToPools(instr.X)
		}
	case *ssa.MakeClosure:
		f.addToPools(instr.Bindings...)
	case *ssa.Return:
		f.addToPools(instr.Results...)
	case *ssa.FieldAddr:
		if isExposed(instr) {
			p := f.poolOf(pointee(instr.Type()))
			p.exposed = append(p.exposed, f.field(pointee(instr.X.Type()), instr.Field))
		}
	case ssa.CallInstruction:
		site := instr.Common()
		if callee := site.StaticCallee(); callee != nil {
			f.calls[callee] = append(f.calls[callee], site)
		} else if _, isBuiltin := site.Value.(*ssa.Builtin); !isBuiltin {
			f.addToPools(site.Args...)
		}
	}
}

// hasMapOperand reports whether an instruction may look into a map.
func hasMapOperand(instr ssa.Instruction) bool {
	switch instr.(type) {
	case *ssa.Lookup, *ssa.MapUpdate, *ssa.Range, ssa.CallInstruction:
		isMap := func(v *ssa.Value) bool { return *v != nil && gotypes.IsMap((*v).Type()) }
		return slices.ContainsFunc(instr.Operands(nil), isMap)
	}
	return false
}

func (f *flow) addToPools(values ...ssa.Value) {
	for _, v := range values {
		if isAddress(v.Type()) {
			p := f.poolOf(v.Type())
			p.values = append(p.values, v)
		}
	}
}

// isExposed reports whether a field's address is used for more than to load from it and to store to it.
func isExposed(field *ssa.FieldAddr) bool {
	for _, user := range *field.Referrers() {
		switch user := user.(type) {
		case *ssa.UnOp, *ssa.DebugRef:
		case *ssa.Store:
			if user.Val == field {
				return true
			}
		default:
			return true
		}
	}
	return false
}

// start marks the operands that an instruction itself writes through or extends.
func (f *flow) start(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		f.mark(instr.Addr, written)
	case *ssa.MapUpdate:
		f.mark(instr.Map, written)
		f.changesMaps = true
	case *ssa.Slice:
		if mayPassLength(instr) {
			f.mark(instr.X, resliced)
		}
	case *ssa.Convert:
		if from := instr.X.Type(); isAddress(from) && !isAddress(instr.Type()) && !isText(instr.Type()) {
			f.mark(instr.X, anything) // it has become a number
		} else if target := pointee(from); target != nil && !isOfAtomicPointer(instr.Parent()) {
			f.giveUpOn(target) // it may be read as another type
		}
	case *ssa.ChangeType:
		if differInTags(instr.X.Type(), instr.Type()) { // so that their fields are not the same cells
			f.giveUpOn(instr.X.Type())
			f.giveUpOn(instr.Type())
		}
	case ssa.CallInstruction:
		f.startCall(instr.Common())
	}
}

func (f *flow) startCall(site *ssa.CallCommon) {
	if builtin, ok := site.Value.(*ssa.Builtin); ok {
		switch builtin.Name() {
		case "copy", "clear", "delete":
			f.mark(site.Args[0], written)
			f.changesMaps = f.changesMaps || gotypes.IsMap(site.Args[0].Type())
		case "append":
			f.mark(site.Args[0], anything)
		}
		return
	}
	callee := site.StaticCallee()
	switch {
	case callee == nil || f.hasBody[callee] || onlyFindsAddress(callee) || clonesMap(callee):
	case isOfTile(callee):
		f.startTileCall(callee, site.Args)
	default:
		for _, arg := range site.Args {
			f.mark(arg, written)
			f.giveUpOnFields(arg.Type())
		}
	}
}

// isOfTile reports whether fn is a function or a method of package tile.
func isOfTile(fn *ssa.Function) bool {
	return fn.Object() != nil && fn.Object().Pkg() != nil && fn.Object().Pkg().Path() == abi.ModulePath+"/tile"
}

// startTileCall is startCall for an operation that the compiler provides. A tile has no links on a GPU, so only a view
// counts. All operations but Load may write its elements.
func (f *flow) startTileCall(callee *ssa.Function, args []ssa.Value) {
	for _, arg := range args {
		if t := gotypes.TypeOf(arg.Type()); abi.IsTile(t) || abi.FormOf(t).ViewRank == 0 {
			continue
		}
		f.field(arg.Type(), abi.ViewData).touched = true
		if callee.Object().Name() != "Load" {
			f.markField(arg.Type(), abi.ViewData, written)
		}
	}
}

// onlyFindsAddress reports whether fn is the one by which gpu's views find an element, for reading as for writing.
func onlyFindsAddress(fn *ssa.Function) bool {
	generic := fn.Origin()
	return generic != nil && generic.String() == "github.com/weft-gpu/weft/gpu.element"
}

// clonesMap reports whether fn is maps.Clone, whose result is a new map.
func clonesMap(fn *ssa.Function) bool {
	return fn.Origin() != nil && fn.Origin().String() == "maps.Clone"
}

// isOfAtomicPointer reports whether fn is a method of atomic.Pointer, which gives a pointer back with the type it had.
func isOfAtomicPointer(fn *ssa.Function) bool {
	return strings.HasPrefix(fn.String(), "(*sync/atomic.Pointer[")
}

// mayPassLength reports whether a slice expression may give elements past its operand's length.
func mayPassLength(s *ssa.Slice) bool {
	high, isConstant := s.High.(*ssa.Const)
	return s.High != nil && (!isConstant || high.Uint64() > 0)
}

func (f *flow) mark(v ssa.Value, m mark) {
	if _, isSlice := v.Type().Underlying().(*types.Slice); isSlice && m&left != 0 {
		m = m&^left | resliced // the other elements are there, and with this those past its length
		f.OverrunsSlices = true
	}
	if _, isTuple := v.Type().(*types.Tuple); (isTuple || isAddress(v.Type())) && m&^f.marks[v] != 0 {
		f.marks[v] |= m
		f.work = append(f.work, v)
	}
}

// followBack passes a value's marks on to all that it may come from.
func (f *flow) followBack(v ssa.Value, m mark) {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		f.mark(v.X, m&written)
	case *ssa.IndexAddr:
		if pointee(v.X.Type()) != nil {
			m &^= left // it is taken to stay within the array
		}
		f.mark(v.X, m&^resliced)
	case *ssa.Field:
		f.markField(v.X.Type(), v.Field, m)
	case *ssa.UnOp:
		if field, ok := v.X.(*ssa.FieldAddr); ok && v.Op == token.MUL {
			f.markField(pointee(field.X.Type()), field.Field, m)
		} else {
			f.markLoose(v.Type(), m)
		}
	case *ssa.Index, *ssa.Lookup, *ssa.TypeAssert:
		f.markLoose(v.Type(), m)
	case *ssa.FreeVar: // which is a whole variable
		f.markLoose(v.Type(), m&anything)
	case *ssa.Global:
		if f.isLive(v) {
			f.markLoose(v.Type(), m&anything)
		}
	case *ssa.Convert:
		f.mark(v.X, m&anything)
		if isOfAtomicPointer(v.Parent()) {
			f.poolOf(v.Type()).loose.marks |= m & left
			f.markPool(v.Type(), m)
		}
	case *ssa.Parameter:
		f.followToArguments(v, m)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			f.followToResults(&call.Call, v, v.Index, m)
		} else {
			f.markLoose(v.Type(), m)
		}
	case *ssa.Call:
		f.followToResults(&v.Call, v, 0, m)
	case ssa.Instruction:
		for _, operand := range v.Operands(nil) {
			if *operand != nil {
				f.mark(*operand, m)
			}
		}
	}
}

func (f *flow) followToArguments(param *ssa.Parameter, m mark) {
	fn := param.Parent()
	for i, each := range fn.Params {
		if each != param {
			continue
		}
		for _, site := range f.calls[fn] {
			f.mark(site.Args[i], m)
		}
	}
	// It may also be called through a func value, by a launch, or on what an interface holds.
	if f.unseen[fn] {
		f.markLoose(param.Type(), m)
	}
}

func (f *flow) followToResults(site *ssa.CallCommon, result ssa.Value, i int, m mark) {
	callee := site.StaticCallee()
	if callee != nil && clonesMap(callee) {
		return
	}
	if callee == nil || !f.hasBody[callee] {
		for _, arg := range site.Args {
			f.mark(arg, m)
		}
		if _, isBuiltin := site.Value.(*ssa.Builtin); callee == nil && !isBuiltin {
			f.markPool(result.Type(), m)
		}
		return
	}
	for _, returned := range resultsOf(callee, i) {
		f.mark(returned, m)
	}
}

func (f *flow) markField(structType types.Type, i int, m mark) {
	f.field(structType, i).marks |= m
	f.markPool(structType.Underlying().(*types.Struct).Field(i).Type(), m)
}

func (f *flow) markLoose(t types.Type, m mark) {
	p := f.poolOf(t)
	if m&^p.loose.marks == 0 {
		return
	}
	p.loose.marks |= m
	for _, c := range p.exposed {
		c.marks |= m
	}
	f.markPool(t, m)
}

// markPool marks all values of a type that may have been put in any cell.
func (f *flow) markPool(t types.Type, m mark) {
	p := f.poolOf(t)
	if m&^p.marks == 0 {
		return
	}
	p.marks |= m
	for _, v := range p.values {
		f.mark(v, m)
	}
}

// giveUpOnFields is giveUpOn for a struct that is passed as a whole.
func (f *flow) giveUpOnFields(t types.Type) {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		f.giveUpOn(t)
	}
}

// giveUpOn assumes the worst of all links in a value of type t, and in what those lead to.
func (f *flow) giveUpOn(t types.Type) {
	if gotypes.IsThread(t) || f.given.Set(t, true) != nil {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			f.field(t, i).touched = true
			f.markField(t, i, anything)
			f.giveUpOn(u.Field(i).Type())
		}
	case *types.Map:
		f.markLoose(t, anything)
		f.giveUpOn(u.Key())
		f.giveUpOn(u.Elem())
	case interface{ Elem() types.Type }:
		f.markLoose(t, anything)
		f.giveUpOn(u.Elem())
	}
}

// isAddress reports whether a value of type t is a pointer, a slice or a map.
func isAddress(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map:
		return true
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	}
	return false
}

func isText(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// pointee returns what a pointer type points to, and nil for any other type.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return nil
}

// differInTags reports whether a conversion between two types is allowed only because it ignores the tags of fields.
func differInTags(from, to types.Type) bool {
	if pointee(from) != nil && pointee(to) != nil {
		from, to = pointee(from), pointee(to)
	}
	return !types.Identical(from.Underlying(), to.Underlying())
}
