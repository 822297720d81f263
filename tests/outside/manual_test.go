package outside_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/imports"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

var (
	goBlock    = regexp.MustCompile("(?s)```go\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	kernelName = regexp.MustCompile(`(?m)^func (\w+)\((?:t gpu\.Thread|b tile\.Block)`)
	link       = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func pages(t *testing.T) []string {
	return append(Must(filepath.Glob(filepath.Join(checkout, "docs", "*.md")))(t), filepath.Join(checkout, "README.md"))
}

// A block is either a whole program, followed by what it prints, or declarations. Those of a page make one package.
func TestManualsCode(t *testing.T) {
	NeedToolkit(t)
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			m, declarations := newModule(t, nil), ""
			for _, block := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
				if code, output := block[1], block[2]; strings.HasPrefix(code, "package main") {
					m.write("main.go", code)
					m.want(output, "go", "run", ".")
				} else {
					declarations += code + "\n"
				}
			}
			if declarations != "" {
				m.write("main.go", compilingProgram(t, declarations))
				m.want("", "go", "run", ".")
			}
		})
	}
}

// compilingProgram returns a program that takes each kernel among the declarations as far as machine code.
func compilingProgram(t *testing.T, declarations string) string {
	var kernels string
	for _, match := range kernelName.FindAllStringSubmatch(declarations, -1) {
		options := regexp.MustCompile(`weft\.JIT\(` + match[1] + `(, .*)\)\n`).FindStringSubmatch(declarations)
		kernels += fmt.Sprintf("must(must(weft.Inspect(%s%s)).Resources())\n", match[1], append(options, "", "")[1])
	}
	const program = `package main
import (
	"cmp"; "context"; "errors"; "image"; "image/color"; "math"
	"github.com/weft-gpu/weft"; "github.com/weft-gpu/weft/gpu"; "github.com/weft-gpu/weft/gpu/diag"
	"github.com/weft-gpu/weft/gpu/rand"; "github.com/weft-gpu/weft/nccl"; "github.com/weft-gpu/weft/tile"
)
func must[T any](v T, err error) T { if err != nil { panic(err) }; return v }
func main() { %s }
%s`
	return string(Must(imports.Process("main.go", fmt.Appendf(nil, program, kernels, declarations), nil))(t))
}

func TestReadmesProgramIsShipped(t *testing.T) {
	_, example, _ := strings.Cut(read(t, checkout, "examples/saxpy/main.go"), "\n")
	withoutDirective := regexp.MustCompile(`//go:generate .*\n\n`).ReplaceAllString(example, "")
	Same(t, withoutDirective, readmesKernel(t))
}

func TestManualsLinks(t *testing.T) {
	anchorOf := strings.NewReplacer(" ", "-", "?", "", ",", "", "+", "", "/", "")
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(read(t, page), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
					found = found || anchorOf.Replace(strings.ToLower(title[1])) == match[2]
				}
			}
			if !found {
				t.Errorf("%s: the link %s leads nowhere", page, match[0])
			}
		}
	}
}
