// This program reads the closures of cases.go as captures.json describes them. The test writes both files.
package main

import (
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"reflect"
	"unsafe"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
)

// What the cases use.
type (
	// target marks the literals that are checked, with their numbers.
	target[N any] struct{}

	pair       struct{ a, b int }
	large      [20]int
	number     int
	box[T any] struct{ held T }

	vector[T any] = []T
)

const (
	yes = true
	no  = false
)

var global int

func use(...any) int           { return global }
func two(a, b int) (int, int)  { return a, b }
func (p pair) plus(n int) int  { return p.a + n }
func (p *pair) add(n int) int  { return p.b + n }
func upTo(n int) iter.Seq[int] { return func(yield func(int) bool) { yield(n) } }

// sample is a closure, and a struct with a copy of each variable that it may capture.
type sample struct {
	fn     any
	copies any
}

func main() {
	var described []*struct {
		Variables []executable.Variable
		Instance  executable.Instance
	}
	text, _ := os.ReadFile("captures.json")
	if err := json.Unmarshal(text, &described); err != nil {
		panic(err)
	}

	for i, s := range samples() {
		if described[i] == nil { // it is refused
			continue
		}
		if err := check(s, described[i].Variables, described[i].Instance); err != nil {
			fmt.Printf("case %d: %v\n", i, err)
		}
	}
	fmt.Println("done")
}

func check(s sample, vars []executable.Variable, instance executable.Instance) error {
	value := (*[2]unsafe.Pointer)(unsafe.Pointer(&s.fn))[1]
	closure, err := executable.ClosureOf(value)
	if err != nil {
		return err
	}
	places, err := closure.Locate(vars)
	if err != nil {
		return err
	}
	for i, v := range vars {
		want := reflect.ValueOf(s.copies).FieldByName(v.Name)
		got := reflect.NewAt(want.Type(), places[i].Address(value)).Elem()
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("%s is %v, not %v", v.Name, got, want)
		}
	}

	f := executable.FuncAt(value, nil)
	if !f.IsOf(instance, func(t reflect.Type) string { return abi.TypeText(abi.TypeOf(t)) }) {
		return fmt.Errorf("the dictionary has %v, not %v", f.DictTypes(), instance.Types)
	}
	return nil
}
