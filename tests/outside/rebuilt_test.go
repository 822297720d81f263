package outside_test

import (
	"os/exec"
	"testing"

	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// showingMain prints which number is in the machine code that a GPU would get for its kernel.
const showingMain = `package main

import (
	"bytes"
	"fmt"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/app/lib"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/testing/pretend"
)

func describe(binary *abi.Binary, err error) {
	for _, digits := range []byte{0x11, 0x22} {
		if err == nil && bytes.Contains(binary.Image, bytes.Repeat([]byte{digits}, 4)) {
			fmt.Printf("the code has %x\n", digits)
		}
	}
}

func main() {
	dev := pretend.GPU(describe)
	fmt.Println(weft.JIT(func(_ gpu.Thread, x *int32) { *x = lib.Value() }).Compile(dev))
}
`

// showing makes a module of showingMain, with a disk cache. Its path is below Weft's, so that it may import internal/.
func showing(t *testing.T, value string) *module {
	NeedToolkit(t)
	m := newModule(t, map[string]string{"main.go": showingMain, "lib/lib.go": "package lib\n\n" + value})
	m.edit("go.mod", "example.com/app", "github.com/weft-gpu/weft/app")
	m.env = append(m.env, "WEFT_CACHE="+t.TempDir())
	return m
}

// The code for the host stays the same, and so does the build ID.
func TestCacheSeesAnEditedDirective(t *testing.T) {
	m := showing(t, "//weft:ptx mov.b32 $0, 0x11111111;\nfunc Value() int32 { return 0 }\n")
	m.want("", "go", "build", "-ldflags=-s -w", "-o", "app")
	m.want("the code has 11", "./app")
	m.edit("lib/lib.go", "0x11111111", "0x22222222")
	m.want("", "go", "build", "-ldflags=-s -w", "-o", "app")
	m.want("the code has 22", "./app")

	// What is kept stays right for a program that has not been built again.
	m.edit("lib/lib.go", "0x22222222;\nfunc Value() int32 { return 0", "0x11111111;\nfunc Value() int32 { return 1")
	m.want("the code has 22", "./app")
}

func TestRebuildRunsNVIDIAsToolsOnlyForAChangedKernel(t *testing.T) {
	m := showing(t, "func Value() int32 { return 0x11111111 }\n")
	m.env = append(m.env, "WEFT_PROGRESS=1")
	rebuilt := func() string {
		m.want("", "go", "build", "-ldflags=-s -w", "-o", "app")
		return Must(m.try(m.dir, "./app"))(t)
	}
	WantText(t, rebuilt(), "the code has 11", "running libNVVM", "running nvJitLink")

	m.edit("main.go", "func main() {", "func main() {\n\tfmt.Println(\"a line for the host\")")
	WantText(t, rebuilt(), "a line for the host", "the code has 11", "!running libNVVM", "!running nvJitLink")

	m.edit("lib/lib.go", "0x11111111", "0x22222222")
	WantText(t, rebuilt(), "the code has 22", "!the code has 11", "running nvJitLink")
}

// interpreter loads a library and calls it. Before that, it puts its second argument in the library's place.
const interpreter = `#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
	void *library = dlopen(argv[1], RTLD_NOW);
	if (!library) return puts(dlerror()), 1;
	if (argc > 2 && rename(argv[2], argv[1])) return perror("rename"), 1;
	((void (*)(void))dlsym(library, "Run"))();
	return 0;
}
`

// The process's executable is older than the library's source, and does not change when the library does.
func TestLibraryIsRebuilt(t *testing.T) {
	_, err := exec.LookPath("gcc")
	Need(t, err)
	m := showing(t, "func Value() int32 { return 0x11111111 }\n")
	m.env = append(m.env, "CGO_ENABLED=1")
	m.write("../interpreter.c", interpreter)
	m.want("", "gcc", "-o", "../interpreter", "../interpreter.c", "-ldl")
	m.write("export.go", "package main\n\nimport \"C\"\n\n//export Run\nfunc Run() { main() }\n")
	build := func(name string) { m.want("", "go", "build", "-buildmode=c-shared", "-ldflags=-s -w", "-o", name) }

	build("../library.so")
	out := Must(m.try(m.dir, "env", "WEFT_PROGRESS=1", "../interpreter", "../library.so"))(t)
	WantText(t, out, "the code has 11", "making machine code")
	m.want("", "cp", "../library.so", "../old.so")

	m.edit("lib/lib.go", "0x11111111", "0x22222222")
	m.want(edited, "env", "WEFT_CACHE=off", "../interpreter", "../old.so")
	build("../library.so")
	m.want("the code has 22", "../interpreter", "../library.so")
	m.want("the code has 11", "../interpreter", "../old.so", "../library.so")
}
