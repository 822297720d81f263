package promises_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// This reads source only, which is much quicker than a build. The packages that have assembly, or call into
// libraries, are all part of a program without the compiler, and .ci/run builds one for each platform.
func TestOtherPlatformsTypeCheck(t *testing.T) {
	for _, platform := range []string{"linux/arm64", "windows/amd64", "darwin/arm64"} {
		system, processor, _ := strings.Cut(platform, "/")
		config := &packages.Config{
			Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps,
			Dir:  "../..",
			Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor),
		}
		for p := range packages.Postorder(Must(packages.Load(config, "./..."))(t)) {
			for _, problem := range p.Errors {
				t.Errorf("%s: %v", platform, problem)
			}
		}
	}
}
