package outside_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
	"github.com/weft-gpu/weft/internal/testing/pretend"
)

const cachingMain = `package main

import (
	"fmt"
	"log"
	"os"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

//weft:extern linked linked.cu
func linked() int32 { return 0 }

func callee() int32 { return 100 }

func main() {
	dev, _ := weft.Default()
	kernel := weft.JIT(func(_ gpu.Thread, x *int32) { *x = callee() + linked() }, weft.Debug(len(os.Args) > 1))
	var x int32
	if err := dev.Launch(kernel, weft.Blocks(1).Threads(1), &x); err != nil {
		log.Fatal(err)
	}
	fmt.Println("got", x)
}
`

func TestCacheNeverServesOldCode(t *testing.T) {
	GPU(t)
	m := newModule(t, map[string]string{
		"main.go":   cachingMain,
		"value.h":   "#define VALUE 10",
		"linked.cu": "#include <value.h>\nextern \"C\" __device__ int linked() { return VALUE + 1; }",
	})
	store := t.TempDir()
	m.env = append(m.env, "WEFT_CACHE="+store)
	withoutSource := []string{"env", "WEFT_SOURCE=/nowhere", "./app"}
	m.want("", "go", "build", "-o", "app")
	m.wantFailure(withoutSource, "source is missing")
	m.want("got 111", "./app")
	m.want("got 111", withoutSource...)
	m.wantFailure(append(withoutSource, "another option"), "source is missing")
	m.edit("linked.cu", "+ 1", "+ 2")
	m.want("got 112", "./app")
	m.edit("value.h", "10", "20")
	m.want("got 122", "./app")
	m.edit("main.go", "100", "200")
	m.want("got 222", "go", "run", ".")
	m.want("", "go", "build", "-o", "app")
	m.want("got 222", "./app")

	other := filepath.Join(t.TempDir(), "toolkit") // the same but for one file
	kit := Must(toolkit.Find())(t)
	m.want("", "cp", "-rs", Must(filepath.EvalSymlinks(kit.Root))(t), other)
	libdevice := Must(kit.Path(toolkit.Libdevice))(t)
	m.want("", "cp", "--remove-destination", libdevice, filepath.Join(other, "nvvm/libdevice"))
	m.wantFailure(slices.Insert(slices.Clone(withoutSource), 1, "CUDA_HOME="+other), "source is missing")

	for _, entry := range Must(os.ReadDir(store))(t) {
		OK(t, os.Truncate(filepath.Join(store, entry.Name()), 100))
	}
	m.want("got 222", "./app")
	m.want("got 222", withoutSource...)
}

// Those who dump, time or switch off passes must see the compiler run, and leave nothing behind for other runs.
func TestCacheIsLeftAloneWhenPassesAreSwitched(t *testing.T) {
	t.Parallel()
	NeedToolkit(t)
	store := t.TempDir()
	compile := func(environment ...string) *exec.Cmd {
		return Child(t, "TestChildCompilesThroughCache", append(environment, "WEFT_CACHE="+store)...)
	}
	entries := func() int { return len(Must(os.ReadDir(store))(t)) }

	Succeeds(t, compile("WEFT_PASSES=time"))
	Same(t, entries(), 0)
	Succeeds(t, compile("WEFT_PASSES=verify"))
	// What is known about the kernel, by build and by source; its basis; its machine code; the transcript of the tools.
	Same(t, entries(), 5)

	// Without source, only the cache can have the code.
	const withoutSource = "WEFT_SOURCE=/nowhere"
	Succeeds(t, compile(withoutSource, "WEFT_PASSES="))
	Succeeds(t, compile(withoutSource, "WEFT_PASSES=verify"))
	for _, switches := range []string{"time", "verify,time"} {
		out, err := compile(withoutSource, "WEFT_PASSES="+switches).CombinedOutput()
		if err == nil {
			t.Errorf("with WEFT_PASSES=%s, the cache has been read", switches)
		}
		WantText(t, string(out), "source is missing")
	}
}

func TestChildCompilesThroughCache(t *testing.T) {
	OnlyInChild(t)
	dev := pretend.GPU(func(*abi.Binary, error) {})
	OK(t, weft.JIT(func(_ gpu.Thread, x *int32) { *x = 1 }).Compile(dev))
}

// Each kernel waits, with its code made, for the other. A lock from a launch to the loading of its code would hang.
func TestKernelsCompileSideBySide(t *testing.T) {
	NeedToolkit(t)
	var loading, compiling sync.WaitGroup
	loading.Add(2)
	dev := pretend.GPU(func(*abi.Binary, error) {
		loading.Done()
		loading.Wait()
	})
	for _, kernel := range []any{
		func(_ gpu.Thread, x *int32) { *x = 1 },
		func(_ gpu.Thread, x *int64) { *x = 2 },
	} {
		compiling.Go(func() {
			if err := weft.JIT(kernel).Compile(dev); err != nil {
				panic(err) // as the other would wait for ever
			}
		})
	}
	compiling.Wait()
}
