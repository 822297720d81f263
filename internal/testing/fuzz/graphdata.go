package fuzz

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Builder makes a random graph of any types, by the rules for realms in graphtypes.go. Two with the same random numbers
// make the same graph, and list its memory in the same order.
type Builder struct {
	Rows, Cols int // of the loop

	random  writer
	makers  map[reflect.Type][]func() reflect.Value
	common  *realm
	realms  []*realm // one for each iteration
	current *realm   // that of the value which is being drawn
	nesting int      // of the makers that are running
	text    string   // which many strings are parts of

	blocks   []reflect.Value // all memory that a body might change, as slices
	unfilled []func()        // new memory is filled later, so that what it refers to can refer back to it
	objects  []reflect.Value // the funcs, channels and maps, which have only an identity
}

// realm is the memory that a reference may be drawn from.
type realm struct {
	places map[reflect.Type][]reflect.Value // every variable, field and element, by its type
	runs   map[reflect.Type][]reflect.Value // every array, as a slice, by the type of its elements
	room   int                              // how many more blocks it should get
}

func newRealm(room int) *realm {
	return &realm{places: map[reflect.Type][]reflect.Value{}, runs: map[reflect.Type][]reflect.Value{}, room: room}
}

func newBuilder(random *rand.Rand) *Builder {
	b := &Builder{
		Rows:   1 + random.IntN(3),
		Cols:   1 + random.IntN(1<<random.IntN(8)),
		random: writer{Rand: random},
		makers: map[reflect.Type][]func() reflect.Value{},
		common: newRealm(5 + random.IntN(60)),
		text:   strings.Repeat("the quick brown fox, größer als 世界; ", 2),
	}
	for range b.Rows * b.Cols {
		b.realms = append(b.realms, newRealm(2+random.IntN(12)))
	}
	b.current = b.common
	return b
}

// Maker adds a way to make values of an interface or func type.
func Maker[T any](b *Builder, maker func() T) {
	t := reflect.TypeFor[T]()
	b.makers[t] = append(b.makers[t], func() reflect.Value { return reflect.ValueOf(new(maker())).Elem() })
}

// Draw returns a random value. What that refers to is complete only when the graph is.
func Draw[T any](b *Builder) (value T) {
	b.fill(reflect.ValueOf(&value).Elem())
	return value
}

// Variable makes a variable a part of the graph, and gives it a random value.
func Variable[T any](b *Builder, p *T) {
	Hidden(b, p)
	v := reflect.ValueOf(p).Elem()
	b.current.add(v)
	b.fill(v)
}

// Hidden has a variable compared, though nothing in the graph points to it.
func Hidden[T any](b *Builder, p *T) {
	b.blocks = append(b.blocks, reflect.ValueOf(unsafe.Slice(p, 1)))
}

// Somewhere returns a pointer that is not nil, and must only be read through.
func Somewhere[T any](b *Builder) *T {
	return (*T)(b.place(b.anyRealm(), reflect.TypeFor[T]()).Addr().UnsafePointer())
}

// Mine returns a pointer that is not nil, into the realm of the value that is being made.
func Mine[T any](b *Builder) *T {
	return (*T)(b.place(b.current, reflect.TypeFor[T]()).Addr().UnsafePointer())
}

// Owned returns a slice with an element in the realm of each iteration.
func Owned[T any](b *Builder) []T {
	owned := make([]T, len(b.realms))
	b.blocks = append(b.blocks, reflect.ValueOf(owned))
	for i, r := range b.realms {
		v := reflect.ValueOf(owned).Index(i)
		r.add(v)
		b.fillLater(r, v)
	}
	return owned
}

// Results returns a slice with a number for each iteration to set.
func (b *Builder) Results() []uint64 {
	results := make([]uint64, len(b.realms))
	b.blocks = append(b.blocks, reflect.ValueOf(results))
	return results
}

func (b *Builder) fillLater(r *realm, v reflect.Value) {
	b.unfilled = append(b.unfilled, func() {
		b.current = r
		b.fill(v)
	})
}

// finish fills all memory that is still zero.
func (b *Builder) finish() {
	for i := 0; i < len(b.unfilled); i++ {
		b.unfilled[i]()
	}
}

// fieldOf returns a field of an addressable struct in a form that can be set, even if it is not exported.
func fieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// isSealed reports whether a struct is the standard library's, so that nothing may point to its fields.
func isSealed(t reflect.Type) bool {
	return t == reflect.TypeFor[sync.Mutex]() || t == reflect.TypeFor[atomic.Int64]()
}

// add lets references lead to a variable, and to its parts.
func (r *realm) add(v reflect.Value) {
	r.places[v.Type()] = append(r.places[v.Type()], v)
	switch {
	case v.Kind() == reflect.Array:
		r.addRun(v.Slice(0, v.Len()))
	case v.Kind() == reflect.Struct && !isSealed(v.Type()):
		for i := range v.NumField() {
			r.add(fieldOf(v, i))
		}
	}
}

func (r *realm) addRun(run reflect.Value) {
	elem := run.Type().Elem()
	r.runs[elem] = append(r.runs[elem], run)
	for i := range run.Len() {
		r.add(run.Index(i))
	}
}

// anyRealm returns one that the current realm may read.
func (b *Builder) anyRealm() *realm {
	if b.random.oneIn(2) {
		return b.common
	}
	return b.current
}

// realmFor returns the realm that a pointer or slice of that type is to refer to.
func (b *Builder) realmFor(t reflect.Type) *realm {
	if strings.HasPrefix(t.Name(), ownPrefix) {
		return b.current
	}
	return b.anyRealm()
}

// newBlock returns a slice of new memory.
func (b *Builder) newBlock(r *realm, elem reflect.Type, n int) reflect.Value {
	block := reflect.MakeSlice(reflect.SliceOf(elem), n, n)
	b.blocks = append(b.blocks, block)
	r.room--
	r.addRun(block)
	for i := range n {
		b.fillLater(r, block.Index(i))
	}
	return block
}

// reuses decides whether a reference goes to one of the known candidates.
func (b *Builder) reuses(r *realm, known []reflect.Value) bool {
	return len(known) > 0 && (r.room <= 0 || b.random.oneIn(2))
}

// place returns a variable, field or element.
func (b *Builder) place(r *realm, t reflect.Type) reflect.Value {
	if t.Kind() == reflect.Array && b.random.oneIn(3) { // a part of a longer one, as a slice's conversion gives
		if run := b.run(r, t.Elem()); run.Len() >= t.Len() {
			return run.Slice(b.random.IntN(run.Len()-t.Len()+1), run.Len()).Convert(reflect.PointerTo(t)).Elem()
		}
	}
	if known := r.places[t]; b.reuses(r, known) {
		return pickFrom(b.random, known)
	}
	return b.newBlock(r, t, 1).Index(0)
}

// run returns all of an array, as a slice.
func (b *Builder) run(r *realm, elem reflect.Type) reflect.Value {
	if known := r.runs[elem]; b.reuses(r, known) {
		return pickFrom(b.random, known)
	}
	return b.newBlock(r, elem, 1+b.random.IntN(7))
}

// fill gives a random value to a variable of the current realm.
func (b *Builder) fill(v reflect.Value) {
	switch t := v.Type(); {
	case v.CanInt():
		v.SetInt(b.random.Int64())
	case v.CanUint():
		v.SetUint(b.random.Uint64())
	case v.CanFloat():
		v.SetFloat(float64(b.random.IntN(4000)-2000) / 8)
	case t.Kind() == reflect.Bool:
		v.SetBool(b.random.oneIn(2))
	case t.Kind() == reflect.String:
		v.SetString(b.drawString())
	case t.Kind() == reflect.Array:
		for i := range v.Len() {
			b.fill(v.Index(i))
		}
	case t == reflect.TypeFor[sync.Mutex]():
		v.Addr().Interface().(*sync.Mutex).Lock() // so that it is not all zeros
	case t.Kind() == reflect.Struct:
		for i := range v.NumField() {
			b.fill(fieldOf(v, i))
		}
	case !b.random.oneIn(10): // all other types can be nil
		v.Set(b.drawReference(t))
	}
}

func (b *Builder) drawString() string {
	s := b.text[b.random.IntN(len(b.text)-12):][:b.random.IntN(12)]
	if b.random.oneIn(3) {
		return strings.Clone(s)
	}
	return s
}

// drawReference returns a value of a type that can be nil.
func (b *Builder) drawReference(t reflect.Type) (v reflect.Value) {
	const maxNesting = 2 // a closure may hold a struct that holds a closure
	switch t.Kind() {
	case reflect.Pointer:
		return b.place(b.realmFor(t), t.Elem()).Addr()
	case reflect.Slice:
		run := b.run(b.realmFor(t), t.Elem())
		end := run.Len() - b.random.IntN(run.Len()+1)/2
		hi := end - b.random.IntN(end+1)/2
		return run.Slice3(b.random.IntN(hi+2)/2, hi, end)
	case reflect.Chan:
		v = reflect.MakeChan(t, 0)
	case reflect.Map:
		v = reflect.MakeMap(t)
	default:
		if b.nesting == maxNesting {
			return reflect.Zero(t)
		}
		b.nesting++
		v = pickFrom(b.random, b.makers[t])()
		b.nesting--
	}
	if t.Kind() != reflect.Interface {
		b.objects = append(b.objects, v)
	}
	return v
}
