package shipped

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// firstRelease returns a file that was written before kernels stated their plan.
func firstRelease(t *testing.T) []byte {
	data, err := os.ReadFile("../../../tests/outside/testdata/shipped/" + DataFile)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t *testing.T, data []byte) *Bundle {
	bundle, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func encode(t *testing.T, bundle *Bundle) []byte {
	data, err := bundle.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// rawKernels reads a file of format 1 without the types of this package.
func rawKernels(t *testing.T, data []byte) []map[string]any {
	body, ok := bytes.CutPrefix(data, []byte("weft kernels, format 1\n"))
	if !ok {
		t.Fatalf("the file starts with %.30q", data)
	}
	zip, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	var bundle struct{ Kernels []map[string]any }
	if err := json.NewDecoder(zip).Decode(&bundle); err != nil || len(bundle.Kernels) == 0 {
		t.Fatalf("%d kernels: %v", len(bundle.Kernels), err)
	}
	return bundle.Kernels
}

func TestAKernelThatStatesNoPlanHasTheFirst(t *testing.T) {
	data := firstRelease(t)
	if _, states := rawKernels(t, data)[0]["PlanVersion"]; states {
		t.Fatal("the file has been generated again")
	}
	for _, k := range decode(t, data).Kernels {
		if err := k.CheckPlan(); err != nil || k.PlanVersion != 1 {
			t.Errorf("%s has plan %d: %v", k.Info.Name, k.PlanVersion, err)
		}
	}
}

func TestAKernelWithAnUnknownPlanIsNotFound(t *testing.T) {
	fn := reflect.ValueOf(func([]float32) {})
	subject := &abi.Subject{Func: executable.FuncOf(fn)}
	stored := func(name string, plan int) *Kernel {
		return &Kernel{Key: Key{Func: Func{Name: name, Type: TypeText(fn.Type())}}, PlanVersion: plan}
	}
	bundle := &Bundle{Kernels: []*Kernel{stored("later", abi.PlanVersion+1), stored("known", abi.PlanVersion)}}
	Register(fstest.MapFS{DataFile: {Data: encode(t, bundle)}}, ".")

	k, err := Find(subject, &settings.Settings{Name: "later"})
	want := fmt.Sprintf("by plan %d, and this Weft knows up to %d; upgrade Weft", abi.PlanVersion+1, abi.PlanVersion)
	if k != nil || err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v and the error %v, want an error with %q", k, err, want)
	}

	if k, err := Find(subject, &settings.Settings{Name: "known"}); k == nil || err != nil {
		t.Errorf("the other kernel of the bundle is not found: %v", err)
	}
}
