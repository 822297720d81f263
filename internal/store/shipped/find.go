package shipped

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// embedded is what "weft gen" has embedded in one package.
type embedded struct {
	files  fs.FS                   // [DataFile], source files, or both
	dir    string                  // the package's folder, as the runtime names it
	bundle func() (*Bundle, error) // decodes [DataFile], once
}

// registry holds every package of the program that has generated code. It only ever grows.
var registry struct {
	sync.Mutex
	packages []*embedded
}

// Register adds a package's embedded files. They are not read until a kernel is first launched, so that they do not
// slow the program's start. Dir is the package's folder, as the runtime names it.
func Register(files fs.FS, dir string) {
	e := &embedded{files: files, dir: dir}
	e.bundle = sync.OnceValues(func() (*Bundle, error) {
		data, err := fs.ReadFile(files, DataFile)
		if err != nil {
			return nil, err
		}
		bundle, err := Decode(data)
		if err != nil {
			return nil, err
		}
		for _, k := range bundle.Kernels {
			k.home = e
		}
		return bundle, nil
	})

	registry.Lock()
	defer registry.Unlock()
	registry.packages = append(registry.packages, e)
}

func registered() []*embedded {
	registry.Lock()
	defer registry.Unlock()
	return registry.packages
}

// Find returns the generated code for a subject with the given settings, or nil. The data may yet hold types and funcs
// that it lacks.
//
// It is no error if there is none. An error says why some that there is cannot be used, and comes only if no other
// package has code that can.
func Find(subject *abi.Subject, chosen *settings.Settings) (*Kernel, error) {
	var errs []error
	for _, e := range registered() {
		bundle, err := e.bundle()
		if errors.Is(err, fs.ErrNotExist) { // it comes from a [SourceFile]
			continue
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		for _, k := range bundle.Kernels {
			if !e.matchesKey(&k.Key, subject, chosen) {
				continue
			}
			err := e.checkUsable(k, subject)
			if err == nil {
				return k, nil
			}
			errs = append(errs, err)
		}
	}
	return nil, errors.Join(errs...)
}

// checkUsable says why a stored kernel must not run, though its key is that of the subject.
func (e *embedded) checkUsable(k *Kernel, subject *abi.Subject) error {
	if err := k.CheckPlan(); err != nil {
		return err
	}
	if reason := e.whyStale(k, subject); reason != "" {
		return fmt.Errorf("the generated code is stale, as %s; run weft gen again", reason)
	}
	return nil
}

// NumberOf counts from 1 among the funcs that the code can find in the data, and is 0 for any other.
// Static is the [TypeText] of the variable or field that holds it. K must come from [Find].
func (k *Kernel) NumberOf(fn executable.Func, static string) int {
	for i := range k.Found {
		if want := &k.Found[i]; want.Type == static && k.home.isFunc(want, fn) && k.changedLayout(fn) == "" {
			return 1 + i
		}
	}
	return 0
}
