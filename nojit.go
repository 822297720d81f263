//go:build weft_nojit

package weft

import (
	"fmt"
	"reflect"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/host"
)

// jit implements host.Compiler for a program that has no compiler, and runs only the code that weft gen has made.
type jit struct{}

// Analyse fails as it would without source, so that the simulator still runs the kernel.
func (jit) Analyse(host.Job) (abi.Front, error) {
	return nil, fmt.Errorf("%w: the program is built with weft_nojit, and has no generated code for this kernel "+
		"with these options and arguments; run weft gen", abi.ErrNoSource)
}

func (jit) Recall(abi.Memo, string, []executable.Func) (abi.Basis, bool) { return abi.Basis{}, false }

func (jit) LinkAgain(executable.Func, string) error {
	return fmt.Errorf("%w: the program is built with weft_nojit", abi.ErrNoSource)
}

func (jit) Explain(_ string, err error) error { return err }

func (jit) ParamNames(reflect.Value) []string { return nil }
