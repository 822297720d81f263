package kerneltest

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/internal/host"
	"github.com/weft-gpu/weft/internal/nvidia/toolkit"
	"github.com/weft-gpu/weft/internal/testing/emulate"
	"github.com/weft-gpu/weft/internal/testing/lli"
)

// Need skips the test if a tool is missing, or fails it under scripts/test, which installs them all.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	if os.Getenv("WEFT_TEST_TOOLS") == "required" {
		t.Fatal(missing)
	}
	t.Skipf("%v; scripts/test installs what is missing", missing)
}

// NeedToolkit is [Need] for NVIDIA's compiler.
func NeedToolkit(t testing.TB) {
	t.Helper()
	_, err := toolkit.Find()
	Need(t, err)
}

// GPU returns a GPU. If there is none it skips the test, unless WEFT_DEVICE asks for one.
func GPU(t testing.TB) *weft.Device {
	t.Helper()
	choice := os.Getenv("WEFT_DEVICE")
	devices, err := weft.Devices()
	hasNone := err == nil && len(devices) == 0 // a driver that fails is no reason to skip
	if choice == "sim" || hasNone && !strings.HasPrefix(choice, "cuda") {
		t.Skip("no GPU")
	}
	return Must(weft.Default())(t)
}

// Slow skips a test that compiles for too long for CI. It runs if WEFT_DEVICE asks for a GPU, or WEFT_TEST_SLOW is set.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("WEFT_TEST_SLOW") == "" && !strings.HasPrefix(os.Getenv("WEFT_DEVICE"), "cuda") {
		t.Skip("slow; set WEFT_TEST_SLOW=1")
	}
}

var lliAvailable = sync.OnceValue(lli.Available)

// Host returns a device that runs emitted IR under lli.
func Host(t testing.TB) *weft.Device {
	t.Helper()
	Need(t, lliAvailable())
	return HostIn(t.TempDir())
}

// HostIn is [Host] for a program that is not a test. The device keeps its files in dir.
func HostIn(dir string) *weft.Device { return (*weft.Device)(host.NewDevice(lli.New(dir))) }

// Emulated returns a new device that interprets what the compiler makes for an architecture such as sm_90. It needs
// no tools, and runs threads that cooperate.
func Emulated(arch string) *weft.Device { return (*weft.Device)(host.NewDevice(emulate.New(arch))) }

// OnDevices runs a test on the simulator, and on a GPU.
func OnDevices(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	t.Run("sim", func(t *testing.T) { test(t, weft.Simulator()) })
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

// Everywhere is [OnDevices], and runs the test under lli too.
func Everywhere(t *testing.T, test func(t *testing.T, dev *weft.Device)) {
	t.Helper()
	OnDevices(t, test)
	t.Run("lli", func(t *testing.T) { test(t, Host(t)) })
}
