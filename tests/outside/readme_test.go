package outside_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// readmesKernel returns the README's second program, which has a kernel.
func readmesKernel(t *testing.T) string {
	return goBlock.FindAllStringSubmatch(read(t, checkout, "README.md"), -1)[1][1]
}

// compilingKernel returns that program with an addition. On the simulator it would run even if its source were
// not found, so it also has to compile its kernel.
func compilingKernel(t *testing.T) string {
	return readmesKernel(t) + `
func init() {
	if _, err := weft.Inspect(saxpy); err != nil {
		log.Fatal(err)
	}
}
`
}

func (m *module) runsEveryWay() {
	const result = "[12 24 36]"
	program := compilingKernel(m.T)
	m.write("main.go", program)
	m.want(result, "go", "run", ".")
	m.want(result, "go", "run", "main.go")
	m.want("", "go", "build", "-o", "app")
	m.wantIn(m.TempDir(), result, filepath.Join(m.dir, "app"))
	asTest := strings.NewReplacer(
		"package main", "package lib_test",
		"func main() {", "func TestSaxpy(*testing.T) {",
		`"log"`, "\"log\"\n\"testing\"",
	)
	m.write("lib/saxpy_test.go", asTest.Replace(program))
	m.want(result, "go", "test", "-v", "./lib")
}

func TestReadmeWithReplace(t *testing.T) { newModule(t, nil).runsEveryWay() }

// The go command compiles Weft and its dependencies again, as they are in another module cache.
func TestReadmeFromGit(t *testing.T) {
	Slow(t)
	_, err := exec.LookPath("git")
	Need(t, err)
	m := newModule(t, nil)
	m.write("go.mod", "module example.com/app\n\ngo 1.26.0\n")
	downloads := strings.TrimSpace(Must(m.try(m.dir, "go", "env", "GOMODCACHE"))(t)) + "/cache/download"
	// Git reads the local repository in place of the module's URL, and may use no other protocol.
	m.env = append(m.env, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -buildvcs=false -mod=mod",
		"GOPROXY=file://"+downloads, "GOSUMDB=off",
		"GOPRIVATE=github.com/weft-gpu", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+m.publish()+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/weft-gpu/weft")
	m.want("", "go", "mod", "edit", "-require=github.com/weft-gpu/weft@v0.0.1")
	m.runsEveryWay()
}
