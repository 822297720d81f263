package generate

import (
	"errors"
	"fmt"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/store/shipped"
)

// Check reports how the generated files differ from what the source would give.
//
// It compares the kernels' keys and sources, and not their code. So it needs no toolkit, and files do not go stale
// because Weft or the toolkit has been upgraded.
func (p *Plan) Check() error {
	data, err := os.ReadFile(filepath.Join(p.Dir, shipped.DataFile))
	if p.IsEmpty() && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(p.Dir, shipped.GoFile)); err != nil {
		return err
	}
	old, err := shipped.Decode(data)
	if err != nil {
		return err
	}

	var errs []error
	wanted := slices.DeleteFunc(slices.Clone(p.kernels), func(k *kernel) bool { return old.Predates(&k.stored.Key) })
	for _, k := range wanted {
		errs = append(errs, p.checkKernel(k, old))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}

	// Every kernel of the source is in the file, so the file can differ only by having more. Format 1 may
	// have kernels that the program never launched, as the first release followed values less exactly.
	if old.Format > 1 && slices.ContainsFunc(old.Kernels, p.isUnwanted) {
		return errors.New("a generated kernel is no longer in the source")
	}
	return nil
}

// isUnwanted reports whether the source has no kernel that a stored one serves.
func (p *Plan) isUnwanted(stored *shipped.Kernel) bool {
	key := stored.Key
	key.Options.ReadsInPlace = false // see [Plan.addReadingInPlace]
	return !slices.ContainsFunc(p.kernels, func(k *kernel) bool { return key.Serves(k.stored.Key) })
}

// checkKernel says why a bundle has no usable code for a kernel, or returns nil.
func (p *Plan) checkKernel(k *kernel, old *shipped.Bundle) error {
	in := k.instance
	hasSameKey := func(other *shipped.Kernel) bool { return other.Serves(k.stored.Key) }
	i := slices.IndexFunc(old.Kernels, hasSameKey)
	if i < 0 {
		return fmt.Errorf("%v: %s is new, has moved, or has other options", in.Pos, in.Name())
	}

	if err := old.Kernels[i].CheckPlan(); err != nil {
		return fmt.Errorf("%v: %s: %w", in.Pos, in.Name(), err)
	}
	if lacking := lackingData(k, old.Kernels[i]); lacking != "" {
		return fmt.Errorf("%v: the data of %s may now hold %s", in.Pos, in.Name(), lacking)
	}
	for name, layout := range old.Kernels[i].Layouts {
		if now, isReached := k.stored.Layouts[name]; isReached && now != layout {
			return fmt.Errorf("%v: %s: this release of Go gives %s other fields", in.Pos, in.Name(), name)
		}
	}
	if release := old.Kernels[i].Release; release != "" && release != k.stored.Release {
		return fmt.Errorf("%v: %s: its package variables have types of %s", in.Pos, in.Name(), release)
	}
	sources := slices.DeleteFunc(slices.Clone(old.Kernels[i].Sources), p.isWeftsOwn)
	want := k.stored.Sources
	if old.Format == 1 {
		want = k.sourcesOfCode
	}
	if !slices.Equal(sources, want) {
		return fmt.Errorf("%v: source that %s reaches has changed", in.Pos, in.Name())
	}
	if !reflect.DeepEqual(old.Kernels[i].Choices, k.stored.Choices) {
		return fmt.Errorf("%v: %s has other choices in %s", in.Pos, in.Name(), shipped.ChoicesFile)
	}
	if err := p.checkPackages(k, old.Kernels[i]); err != nil {
		return fmt.Errorf("%v: %s: %w", in.Pos, in.Name(), err)
	}
	return nil
}

// lackingData names a type or a func that a kernel's data may hold, and that its stored code lacks. It is "" for none.
func lackingData(k *kernel, old *shipped.Kernel) string {
	data := k.instance.Data
	for _, t := range data.Types {
		text := gotypes.HeldText(t)
		isIt := func(d reach.Dynamic) bool { return d.FromHost && d.Text == text }
		if old.Info.Reach == nil || !slices.ContainsFunc(old.Info.Reach.Types, isIt) {
			return types.TypeString(t, (*types.Package).Name)
		}
	}
	for i, wanted := range k.stored.Found {
		if !slices.ContainsFunc(old.Found, func(stored shipped.Func) bool { return stored.Serves(&wanted) }) {
			return compiler.ShortName(data.Funcs[i].Function)
		}
	}
	return ""
}

// isWeftsOwn reports whether a source is Go code of Weft itself, which format 1 may have.
func (p *Plan) isWeftsOwn(source shipped.Source) bool {
	importPath := path.Dir(source.Path)
	if source.Module == "" {
		importPath, _, _ = p.found.Workspace.Locate(filepath.Join(p.Dir, source.Path))
	}
	return source.Last > 0 && shipped.IsWeftsOwn(importPath)
}

// checkPackages makes the comparison that the running program would. It goes by the stored interests, since another
// release of Weft may come to other ones for the same source.
func (p *Plan) checkPackages(k *kernel, old *shipped.Kernel) error {
	for name, value := range old.Platform {
		if k.stored.Platform[name] != value {
			return fmt.Errorf("it was made for %s=%s", name, value)
		}
	}

	for _, stored := range old.Packages {
		reached := p.reached(k, &stored)
		if reached.Path == "" {
			continue // it only might have written a variable, or else the sources would differ
		}
		if module := moduleOf(reached); module != stored.Module {
			return fmt.Errorf("it was made with %v, and the program has %v", stored.Module, module)
		}
		if stored.Embedded && !filepath.IsLocal(stored.Dir) {
			if _, err := os.Stat(filepath.Join(reached.Dir, shipped.SourceFile)); err != nil {
				return err
			}
		}

		files, err := describeFiles(&stored, reached, old.Sources)
		if err != nil {
			return err
		}
		if change := stored.ChangeTo(files); change != "" {
			return errors.New(change)
		}
	}
	return nil
}
