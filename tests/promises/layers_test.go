package promises_test

import (
	"encoding/json"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// folders is a set of packages. Each entry is a path from the module's root, and stands also for all below it.
// The exception is ".", which is the root package alone.
type folders []string

func (set folders) has(path string) bool {
	return slices.ContainsFunc(set, func(folder string) bool {
		return path == folder || strings.HasPrefix(path, folder+"/")
	})
}

// The layers, from the top down.
var (
	programLayer  = folders{"cmd", "bench", "tests"}
	exampleLayer  = folders{"examples"}
	testingLayer  = folders{"internal/testing"}
	publicLayer   = folders{".", "algo", "aot", "nccl", "vet"}
	gpuLayer      = folders{"gpu", "tile"}
	toolLayer     = folders{"internal/tool"}
	hostLayer     = folders{"internal/host"}
	storeLayer    = folders{"internal/store"}
	compilerLayer = folders{"internal/compiler"}
	deviceLayer   = folders{"internal/device"}
	nvidiaLayer   = folders{"internal/nvidia"}
	abiLayer      = folders{"internal/abi"}
)

// rule limits what some packages import of this module. Their tests may import anything.
type rule struct {
	packages folders
	only     folders // all that they may import, apart from each other
	never    folders // what they must not import, not even through other packages
	why      string
}

// layers has one rule for each layer. Every package belongs to one of them.
var layers = []rule{
	{
		packages: programLayer,
		only: slices.Concat(testingLayer, exampleLayer, publicLayer, gpuLayer, toolLayer, hostLayer, storeLayer, compilerLayer,
			deviceLayer, nvidiaLayer, abiLayer),
		why: "the command, the benchmarks and the tests stand on top, and nothing imports them",
	},
	{
		packages: exampleLayer,
		only:     slices.Concat(publicLayer, gpuLayer),
		why:      "an example must build when a user copies it",
	},
	{
		packages: testingLayer,
		only: slices.Concat(publicLayer, gpuLayer, toolLayer, hostLayer, storeLayer, compilerLayer, deviceLayer,
			nvidiaLayer, abiLayer),
		why: "helpers of tests launch kernels as users do, so they alone under internal/ may import the public API",
	},
	{
		packages: publicLayer,
		only: slices.Concat(gpuLayer, toolLayer, hostLayer, storeLayer, compilerLayer, deviceLayer, nvidiaLayer,
			abiLayer),
		why: "it stands on the layers below, and users' programs must not link the helpers of tests",
	},
	{
		packages: gpuLayer,
		only:     slices.Concat(deviceLayer, abiLayer),
		why:      "kernels call it, and the root imports it; on the host its functions need only the simulator",
	},
	{
		packages: toolLayer,
		only:     slices.Concat(hostLayer, storeLayer, compilerLayer, deviceLayer, nvidiaLayer, abiLayer),
		why:      "the tools read users' source and do not run it, so they need nothing of the public API",
	},
	{
		packages: hostLayer,
		only:     slices.Concat(storeLayer, deviceLayer, nvidiaLayer, abiLayer),
		why:      "it must launch generated code in a program without the compiler, which the root hands to it",
	},
	{
		packages: storeLayer,
		only:     slices.Concat(deviceLayer, nvidiaLayer, abiLayer),
		why:      "stored kernels are plain data, which a program without the compiler must be able to read",
	},
	{
		packages: compilerLayer,
		only:     slices.Concat(nvidiaLayer, abiLayer),
		why:      "the compiler knows nothing of devices: the two meet in the plain data of abi",
	},
	{
		packages: deviceLayer,
		only:     slices.Concat(nvidiaLayer, abiLayer),
		why:      "devices know nothing of the compiler: the two meet in the plain data of abi",
	},
	{
		packages: nvidiaLayer,
		only:     abiLayer,
		why:      "it only finds and calls NVIDIA's libraries, for the compiler and the devices alike",
	},
	{
		packages: abiLayer,
		only:     folders{},
		why:      "every other layer imports it",
	},
}

// withinLayers orders the packages of one layer.
var withinLayers = []rule{
	{
		packages: folders{"internal/device/cuda"},
		never:    folders{"internal/device/sim"},
		why:      "the kinds of device share only their interface, in package device",
	},
	{
		packages: folders{"internal/compiler/ir"},
		only:     abiLayer,
		why:      "every stage of the compiler imports it",
	},
	{
		packages: folders{"internal/compiler/intrinsic"},
		only:     folders{"internal/compiler/ir", "internal/abi"},
		why:      "every stage reads this table, and so does testing/lli",
	},
	{
		packages: folders{"internal/compiler/analysis"},
		only:     folders{"internal/compiler/intrinsic", "internal/compiler/ir", "internal/abi"},
		why:      "it finds facts about IR, for all the passes, and changes nothing",
	},
	{
		packages: folders{"internal/compiler/opt"},
		never:    folders{"internal/compiler/legalize"},
		why:      "what makes code fast is kept apart from what makes it runnable; the table of passes joins them",
	},
	{
		packages: folders{"internal/compiler/legalize"},
		never:    folders{"internal/compiler/opt"},
		why:      "a program must be right without any of opt",
	},
	{
		packages: folders{"internal/compiler/nvvm"},
		never:    folders{"internal/compiler/source", "internal/compiler/lower", "internal/compiler/opt"},
		why:      "the back end takes IR, however that was made",
	},
}

// listed is a package as the go command lists it.
type listed struct {
	ImportPath    string
	Imports, Deps []string
}

// list returns the module's packages in the build that tags and a system choose.
func list(t *testing.T, tags, goos string) []listed {
	sourceFiles(t)
	out, _ := run(t, checkout, []string{"GOOS=" + goos, "GOARCH=amd64"},
		"go", "list", "-tags="+tags, "-json=ImportPath,Imports,Deps", "./...")

	var all []listed
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var p listed
		OK(t, decoder.Decode(&p))
		all = append(all, p)
	}
	return all
}

// folderOf returns the folder of a package, and false if it is not one of this module.
func folderOf(importPath string) (string, bool) {
	if importPath == modulePath {
		return ".", true
	}
	return strings.CutPrefix(importPath, modulePath+"/")
}

func TestImports(t *testing.T) {
	builds := []struct{ name, tags, goos string }{
		{name: "default", goos: "linux"},
		{name: "nojit", tags: "weft_nojit", goos: "linux"},
		{name: "windows", goos: "windows"},
	}
	for _, build := range builds {
		t.Run(build.name, func(t *testing.T) {
			for _, p := range list(t, build.tags, build.goos) {
				checkImports(t, p)
			}
		})
	}
}

func checkImports(t *testing.T, p listed) {
	folder, _ := folderOf(p.ImportPath)
	if !slices.ContainsFunc(layers, func(layer rule) bool { return layer.packages.has(folder) }) {
		t.Errorf("%s belongs to no layer", folder)
	}

	for _, r := range slices.Concat(layers, withinLayers) {
		if !r.packages.has(folder) {
			continue
		}
		for _, path := range p.Imports {
			imported, isOwn := folderOf(path)
			if isOwn && r.only != nil && !r.only.has(imported) && !r.packages.has(imported) {
				t.Errorf("%s must not import %s: %s", folder, imported, r.why)
			}
		}
		for _, path := range p.Deps {
			if reached, isOwn := folderOf(path); isOwn && r.never.has(reached) {
				t.Errorf("%s must not depend on %s: %s", folder, reached, r.why)
			}
		}
	}
}

// The tag weft_nojit exists to keep the compiler, and the large packages that it needs, out of a program.
func TestNoJITLinksNoCompiler(t *testing.T) {
	runTime := folders{".", "algo", "aot", "gpu", "nccl", "tile"}
	compiler := folders{"go/types", "golang.org/x/tools", modulePath + "/internal/compiler"}
	for _, p := range list(t, "weft_nojit", "linux") {
		folder, _ := folderOf(p.ImportPath)
		if i := slices.IndexFunc(p.Deps, compiler.has); i >= 0 && runTime.has(folder) {
			t.Errorf("with weft_nojit, %s still links %s", folder, p.Deps[i])
		}
	}
}

// The listing of internal/ is meant to show the architecture, so it has the layers and nothing else.
func TestInternalFolders(t *testing.T) {
	var names []string
	for _, p := range list(t, "", "linux") {
		if below, ok := strings.CutPrefix(p.ImportPath, modulePath+"/internal/"); ok {
			layer, _, _ := strings.Cut(below, "/")
			names = append(names, layer)
		}
	}
	slices.Sort(names)
	Same(t, strings.Join(slices.Compact(names), " "), "abi compiler device host nvidia store testing tool")
}

// The root has the public types and their documentation. The work is done in internal/host.
func TestRootIsSmall(t *testing.T) {
	const most = 14
	var names []string
	for _, file := range sourceFiles(t) {
		if filepath.Dir(file) == checkout {
			names = append(names, filepath.Base(file))
		}
	}
	if len(names) > most {
		t.Errorf("the root has %d source files, and may have %d: %v", len(names), most, names)
	}
}

// A function variable that another package sets is an import in disguise, which the rules above would not see.
// One that nobody is meant to set, such as the result of sync.OnceValue, belongs behind a function.
func TestNoFunctionVariables(t *testing.T) {
	t.Parallel()
	sourceFiles(t)
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: checkout}
	for _, p := range Must(packages.Load(config, "./internal/..."))(t) {
		for _, err := range p.Errors {
			t.Error(err)
		}
		for _, name := range p.Types.Scope().Names() {
			variable, ok := p.Types.Scope().Lookup(name).(*types.Var)
			if !ok || !variable.Exported() {
				continue
			}
			if _, isFunc := variable.Type().Underlying().(*types.Signature); isFunc {
				t.Errorf("%s.%s is an exported variable of func type", p.PkgPath, name)
			}
		}
	}
}
