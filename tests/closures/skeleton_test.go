package closures_test

import (
	"flag"
	"fmt"
	"go/ast"
	"testing"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/source"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var realPackage = flag.String("package", "", "a package to take literals from, in place of testdata/scopes")

// A literal that is loaded without the code around it must capture what it does in the whole package.
func TestLiteralsAlone(t *testing.T) {
	pattern := "./testdata/scopes"
	if *realPackage != "" {
		pattern = *realPackage
	}
	w := Must(source.Open(".", pattern, "", ""))(t)

	var whole *source.Program
	funcs := Must(inRounds(w, func(p *source.Program) ([]*ssa.Function, error) {
		whole = p
		return p.RootFuncs()
	}))(t)

	for len(funcs) > 0 {
		fn := funcs[0]
		funcs = append(funcs[1:], fn.AnonFuncs...)
		if _, isLiteral := fn.Syntax().(*ast.FuncLit); !isLiteral || fn.TypeParams().Len() > 0 {
			continue
		}
		alone, err := inRounds(w, func(p *source.Program) (string, error) {
			imported, err := p.ImportFunc(fn)
			if err != nil {
				return "", err
			}
			return typesOfCaptures(p, imported), nil
		})
		if want := typesOfCaptures(whole, fn); alone != want || err != nil {
			t.Errorf("%v: got %s, %v; want %s", whole.Fset.Position(fn.Pos()), alone, err, want)
		}
	}
}

func typesOfCaptures(p *source.Program, fn *ssa.Function) string {
	if fn == nil {
		return "no function"
	}
	vars, freeVars, err := p.Captures(fn)
	text := fmt.Sprint(vars, err)
	for _, i := range freeVars {
		text += fmt.Sprint(fn.FreeVars[i].Type(), fn.FreeVars[i].Pos())
	}
	return text
}
