package shipped

import (
	"image"
	"maps"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// Stored code has these texts, so they must never change.
var grayLayouts = map[string]string{
	"image.Gray":      "Pix@0:slice uint8;Stride@24:int;Rect@32:image.Rectangle;",
	"image.Rectangle": "Min@0:image.Point;Max@16:image.Point;",
	"image.Point":     "X@0:int;Y@8:int;",
}

func TestLayouts(t *testing.T) {
	roots := []abi.Type{abi.TypeOf(reflect.TypeFor[struct {
		read      *image.Gray
		untouched *image.RGBA
	}]())}
	isReached := func(t abi.Type) bool { return t.String() != "image.RGBA" }
	if got := Layouts(roots, isReached, func(abi.Type) bool { return true }); !maps.Equal(got, grayLayouts) {
		t.Errorf("got %q", got)
	}
}

func TestCodeForOtherCapturesIsStale(t *testing.T) {
	images := []*image.Gray{nil}
	fn := reflect.ValueOf(func(i int) { images[i].Rect.Min.X = i })
	stored := func(name string, layouts map[string]string) *Kernel {
		key := Key{Func: Func{Name: name, Type: TypeText(fn.Type())}}
		return &Kernel{Key: key, PlanVersion: abi.PlanVersion, Layouts: layouts, Info: abi.Info{Reach: new(reach.Plan)}}
	}
	swapped := map[string]string{"image.Point": "Y@0:int;X@8:int;"}
	bundle := &Bundle{Kernels: []*Kernel{stored("same", grayLayouts), stored("swapped", swapped)}}
	bundle.Kernels = append(bundle.Kernels, stored("plain", nil))
	bundle.Kernels[2].Info.Reach = nil
	Register(fstest.MapFS{DataFile: {Data: encode(t, bundle)}}, ".")

	subject := &abi.Subject{Func: executable.FuncOf(fn)}
	if k, err := Find(subject, &settings.Settings{Name: "same"}); k == nil {
		t.Errorf("the code for these layouts is not found: %v", err)
	}
	for name, want := range map[string]string{"swapped": "image.Point other fields", "plain": "has come to capture"} {
		k, err := Find(subject, &settings.Settings{Name: name})
		if k != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and the error %v", name, k, err)
		}
	}
}
