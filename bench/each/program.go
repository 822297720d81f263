package each

import (
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

const (
	weftModule = "github.com/weft-gpu/weft"
	importEach = `import "` + weftModule + `/bench/each"`
)

// WriteProgram writes a module into dir, whose main package compares the kernels of the named sets with their loops.
// Checkout is the folder of Weft's module.
func WriteProgram(dir, checkout string, sets []string) error {
	var imports, list strings.Builder
	for _, set := range sets {
		if err := copySet(filepath.Join(dir, set), filepath.Join(checkout, "bench", "sets", set)); err != nil {
			return fmt.Errorf("deriving the loops of the set %s: %w", set, err)
		}
		fmt.Fprintf(&imports, "import \"loops/%s\"\n", set)
		fmt.Fprintf(&list, "each.Set{Set: %[1]s.Set, Forms: %[1]s.Forms},\n", set)
	}
	main := fmt.Sprintf("package main\n%s\n%sfunc main() { each.Main(\n%s) }\n", importEach, &imports, &list)
	return errors.Join(writeGo(filepath.Join(dir, "main.go"), main), writeModule(dir, checkout))
}

// writeModule makes dir a module with the checkout's requirements, so that building it downloads nothing.
func writeModule(dir, checkout string) error {
	mod, modErr := os.ReadFile(filepath.Join(checkout, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err := errors.Join(modErr, sumErr); err != nil {
		return err
	}
	_, requirements, _ := strings.Cut(string(mod), "\n")
	mod = fmt.Appendf(nil, "module loops\n%s\nrequire %[2]s v0.0.0\n\nreplace %[2]s => %[3]q\n",
		requirements, weftModule, filepath.ToSlash(checkout))
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "go.mod"), mod, 0o644),
		os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o644),
	)
}

// copySet copies a package. Each loop goes into the file of its kernel, which has the imports that it needs.
func copySet(to, from string) error {
	files, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	var forms strings.Builder
	for _, file := range files {
		name := file.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		source, err := withLoops(filepath.Join(from, name), &forms)
		if err != nil {
			return err
		}
		if err := writeGo(filepath.Join(to, name), source); err != nil {
			return err
		}
	}
	list := fmt.Sprintf("package %s\n%s\nvar Forms = []each.Form{\n%s}\n", filepath.Base(to), importEach, &forms)
	return writeGo(filepath.Join(to, "loop_forms.go"), list)
}

// withLoops returns a file's source with the loops of its kernels, and adds the literal of a [Form] to forms for each.
func withLoops(path string, forms *strings.Builder) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	source := string(content)
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}

	var loops string
	for _, declaration := range file.Decls {
		kernel, ok := declaration.(*ast.FuncDecl)
		if !ok || !isKernel(kernel) {
			continue
		}
		loop, obstacle := derive(source, kernel)
		if obstacle != "" {
			fmt.Fprintf(forms, "{Kernel: %s, Obstacle: %q},\n", kernel.Name, obstacle)
			continue
		}
		fmt.Fprintf(forms, "{Kernel: %[1]s, Loop: loopOf%[1]s},\n", kernel.Name)
		loops += "\n" + loop
	}
	if loops == "" {
		return source, nil
	}
	afterClause := file.Name.End() - 1
	return source[:afterClause] + "\n" + importEach + source[afterClause:] + loops, nil
}

// writeGo writes formatted source, so that an error's position leads to something readable.
func writeGo(path, source string) error {
	formatted, err := format.Source([]byte(source))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, formatted, 0o644)
}
