package closures_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// modulePath lies under Weft's, so that the module may import Weft's internal packages.
const modulePath = "github.com/weft-gpu/weft/generated"

type module struct{ dir string }

// newModule makes a module with the files of a folder in testdata.
func newModule(t *testing.T, folder string) module {
	m := module{dir: t.TempDir()}
	OK(t, os.CopyFS(m.dir, os.DirFS(filepath.Join("testdata", folder))))

	checkout := Must(filepath.Abs("../.."))(t)
	_, requirements, _ := strings.Cut(string(Must(os.ReadFile("../../go.mod"))(t)), "\n")
	m.write(t, "go.mod", "module "+modulePath+"\n"+requirements+"\n"+
		"require github.com/weft-gpu/weft v0.0.0\n\n"+
		"replace github.com/weft-gpu/weft => \""+filepath.ToSlash(checkout)+"\"\n")
	m.write(t, "go.sum", string(Must(os.ReadFile("../../go.sum"))(t)))
	return m
}

func (m module) write(t *testing.T, name, text string) {
	path := filepath.Join(m.dir, name)
	OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
	OK(t, os.WriteFile(path, []byte(text), 0o644))
}

// run returns what "go run" prints.
func (m module) run(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"run"}, args...)...)
	cmd.Dir = m.dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOCOVERDIR="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}
