package initvars

import (
	"fmt"
	"go/token"
	"path/filepath"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Limits on all that one machine runs. Without them, a compilation could take any time and any memory.
const (
	MaxSteps = 100_000_000
	MaxBytes = 256 << 20
	maxDepth = 10_000 // of calls
)

// Machine holds the memory that initialisation code works on.
type Machine struct {
	objects []*object            // the first stays empty, so that no object has the address nil
	globals map[*ir.Global]int64 // the address of each that has been used
	local   int64                // the address of the devrt.Local, once it has been asked for
	steps   int                  // instructions run so far
	bytes   int64                // allocated so far; nothing is ever freed
}

// New returns a machine that has run nothing.
func New() *Machine {
	return &Machine{objects: []*object{{}}, globals: map[*ir.Global]int64{}}
}

// Run calls a function without parameters. Its error is a [Failure].
func (m *Machine) Run(f *ir.Func) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Failure:
			err = r
		default:
			panic(r)
		}
	}()
	if _, failed := m.call(f, nil, 0); failed {
		fail("it panics")
	}
	return nil
}

// Failure says why code cannot run in the compiler.
type Failure struct {
	Reason string
	Pos    token.Position
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s, at %s:%d", f.Reason, filepath.Base(f.Pos.Filename), f.Pos.Line)
}

// fail ends the run. It panics with a [Failure], which gets its position on the way up to [Machine.Run].
func fail(format string, args ...any) { panic(&Failure{Reason: fmt.Sprintf(format, args...)}) }
