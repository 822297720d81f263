package lower

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// This file decides which structs, maps and pointers are opened: the stand-in for package fmt can look into those.
//
// To open every type in an interface would touch all fields of the host's data, and compile the String methods of them
// all. So it goes by the calls of fmt, which mostly show the type and the verb of each argument. Only if one does not
// are all types opened that the program makes an "any" outside the standard library.

// formatting holds what is known of the values that fmt may be given.
type formatting struct {
	formatted   []formattedValue // the arguments that calls show
	givenAsAny  []types.Type     // these may be interfaces themselves
	formatsAny  bool             // some call does not show its arguments
	opened      typeutil.Map
	needsOpened bool // the code has the stand-in's functions that ask
}

// formattedValue is a type, which may be an interface, with how it is formatted.
type formattedValue struct {
	types.Type
	verb verbKind
}

// verbKind tells what a verb does with a value that has parts.
type verbKind uint8

const (
	likeV    verbKind = iota // it calls an Error or String method, and shows an inner pointer as an address
	likeS                    // it calls those too, and complains of an inner pointer, with what that leads to
	likeD                    // it calls neither, and shows an address
	likeF                    // it calls neither, and complains
	likeType                 // it does not look at the value
)

// noteConversion is told of each conversion of x to an interface.
func (f *function) noteConversion(x ssa.Value, to types.Type) {
	if f.Heap && to.Underlying().(*types.Interface).Empty() && !f.isStandard() {
		f.noteGivenAsAny(x.Type())
	}
}

func (f *function) isStandard() bool {
	pkg := packageOf(f.fn)
	return pkg == nil || f.prog.IsStandard(pkg)
}

// noteGivenAsAny reports whether t is new.
func (l *lowerer) noteGivenAsAny(t types.Type) bool {
	isNew := !containsType(l.givenAsAny, t)
	if isNew {
		l.givenAsAny = append(l.givenAsAny, t)
	}
	return isNew
}

func isFormatter(fn *ssa.Function) bool {
	return strings.HasPrefix(qualifiedName(fn), "fmt.") && fn.Signature.Variadic()
}

// noteFormatCall is told of each call of a function by its name.
func (f *function) noteFormatCall(callee *ssa.Function, site *ssa.CallCommon) {
	if !f.Heap || !isFormatter(callee) {
		return
	}
	args, areShown := listedValues(site.Args[len(site.Args)-1])
	verbs := make([]verbKind, len(args))
	if strings.HasSuffix(callee.Name(), "f") {
		if format, isConstant := site.Args[len(site.Args)-2].(*ssa.Const); isConstant {
			copy(verbs, verbsOf(constant.StringVal(format.Value)))
		}
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case *ssa.MakeInterface:
			f.formatted = append(f.formatted, formattedValue{arg.X.Type(), verbs[i]})
		case *ssa.ChangeInterface:
			f.formatted = append(f.formatted, formattedValue{arg.X.Type(), verbs[i]})
		case *ssa.Const:
		default:
			areShown = areShown && verbs[i] == likeType
		}
	}
	f.formatsAny = f.formatsAny || !areShown && !f.isStandard()
}

// listedValues returns the arguments that a call lists for its last parameter. It reports false for f(slice...).
func listedValues(last ssa.Value) (values []ssa.Value, ok bool) {
	slice, isSlice := last.(*ssa.Slice)
	if !isSlice {
		_, isNil := last.(*ssa.Const)
		return nil, isNil
	}
	array, isAlloc := slice.X.(*ssa.Alloc)
	if !isAlloc || array.Comment != "varargs" {
		return nil, false
	}
	for _, user := range users(array) {
		if element, isElement := user.(*ssa.IndexAddr); isElement {
			values = append(values, users(element)[0].(*ssa.Store).Val)
		}
	}
	return values, true
}

// verbsOf returns the kind of verb for each argument of a format. It stops where one is picked by its number.
func verbsOf(format string) (verbs []verbKind) {
	for {
		_, rest, _ := strings.Cut(format, "%")
		format = strings.TrimLeft(rest, "+-# 0123456789.*")
		if format == "" || format[0] == '[' {
			return verbs
		}
		flags, verb := rest[:len(rest)-len(format)], format[0]
		format = format[1:]
		verbs = append(verbs, make([]verbKind, strings.Count(flags, "*"))...)

		switch {
		case verb == '%':
		case verb == 'T' || verb == 'p':
			verbs = append(verbs, likeType)
		case verb == 'v' && strings.Contains(flags, "#"), strings.IndexByte("bod", verb) >= 0:
			verbs = append(verbs, likeD)
		case strings.IndexByte("vwxX", verb) >= 0:
			verbs = append(verbs, likeV)
		case verb == 's' || verb == 'q':
			verbs = append(verbs, likeS)
		default:
			verbs = append(verbs, likeF)
		}
	}
}

// openFormatted brings [formatting.opened] up to date, and has the queries that depend on it asked again.
func (l *lowerer) openFormatted() {
	if !l.needsOpened {
		return
	}
	for fn := range l.unseen {
		l.formatsAny = l.formatsAny || isFormatter(fn)
	}

	before := l.opened.Len()
	o := opener{lowerer: l}
	for _, each := range l.formatted {
		o.open(each.Type, way{verb: each.verb})
	}
	if l.formatsAny {
		o.open(anyType, way{})
	}
	for _, q := range l.queries {
		if l.opened.Len() > before && q.needsOpened {
			q.asked = 0
		}
	}
}

// way is how fmt comes to a value.
type way struct {
	verb   verbKind
	nested bool // it is a part of another
	hidden bool // it is in a field that is not exported, so its methods are not called
}

// opener is the state of one call of openFormatted.
type opener struct {
	*lowerer
	seen typeutil.Map // the []way for each type
}

// open follows fmt into a value of that static type.
func (o *opener) open(t types.Type, w way) {
	ways, _ := o.seen.At(t).([]way)
	if w.verb == likeType || slices.Contains(ways, w) {
		return
	}
	o.seen.Set(t, append(ways, w))

	if types.IsInterface(t) {
		for _, held := range o.dynamicTypes(t) {
			o.open(held, w)
		}
		return
	}
	complains := w.nested && (w.verb == likeS || w.verb == likeF)
	isFollowed := isPointer(t) && hasParts(elemOf(t)) && (!w.nested || complains)
	if !hasParts(t) && !isFollowed || !w.hidden && formatsItself(t, w.verb) {
		return
	}
	if isFollowed && complains { // a complaint shows the value as by %v, and calls no method
		w = way{verb: likeV, hidden: true}
	}

	o.opened.Set(t, true)
	o.noteBoxed(t) // as it will be; otherwise each level of parts would take a round of its own
	s, isStruct := t.Underlying().(*types.Struct)
	for i, part := range partTypes(t) {
		isPrivate := isStruct && !s.Field(i).Exported()
		o.open(part, way{verb: w.verb, nested: true, hidden: w.hidden || isPrivate})
	}
}

// dynamicTypes returns the types that an interface may hold, of which some are interfaces again.
func (l *lowerer) dynamicTypes(iface types.Type) []types.Type {
	if iface.Underlying().(*types.Interface).Empty() {
		return l.givenAsAny
	}
	return slices.DeleteFunc(slices.Clone(l.boxed), func(held types.Type) bool { return !implements(held, iface) })
}

// formatsItself reports whether a t has a method that fmt calls for such a verb.
func formatsItself(t types.Type, verb verbKind) bool {
	callsText := verb == likeV || verb == likeS
	return hasFormatMethod(t, "Format") || callsText && (hasFormatMethod(t, "Error") || hasFormatMethod(t, "String"))
}

// hasFormatMethod reports whether t has one of the methods that fmt knows, with the signature that it knows.
func hasFormatMethod(t types.Type, name string) bool {
	method := types.NewMethodSet(t).Lookup(nil, name)
	if method == nil {
		return false
	}
	sig := method.Obj().(*types.Func).Signature()
	if name == "Format" {
		return sig.Params().Len() == 2 && sig.Params().At(0).Type().String() == "fmt.State"
	}
	return sig.Params().Len() == 0 && sig.Results().Len() == 1 && isString(sig.Results().At(0).Type())
}
