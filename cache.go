package weft

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/backend"
	"github.com/weft-gpu/weft/internal/cache"
	"github.com/weft-gpu/weft/internal/executable"
	"github.com/weft-gpu/weft/internal/program"
	"github.com/weft-gpu/weft/internal/shipped"
	"github.com/weft-gpu/weft/internal/toolkit"
)

// cacheEntry is where an instance's code is kept on disk. A nil entry keeps nothing.
//
// The key holds the executable's build ID, which changes with any Go source, so a hit needs no front end.
type cacheEntry struct {
	store *cache.Store
	key   string
}

func newCacheEntry(fn reflect.Value, bindings []backend.Binding, o *options) *cacheEntry {
	kit, err := toolkit.Find()
	store, build := cache.Default(), executable.Identity()
	if err != nil || store == nil || build == "" {
		return nil
	}
	value := func(fn reflect.Value) string {
		return fmt.Sprint(executable.FuncOf(fn).Offset(), shipped.TypeText(fn.Type()))
	}
	parts := []any{build, kit.Identity(), value(fn), o.Options, o.LinkNames()}
	for _, in := range o.Links {
		path, _ := filepath.Abs(in.Name) // as reading it would
		parts = append(parts, path)
	}
	for _, b := range bindings {
		if parts = append(parts, b.Offset); b.Func.IsValid() {
			parts = append(parts, value(b.Func))
		} else if b.Type != nil {
			parts = append(parts, shipped.TypeText(b.Type))
		}
	}
	return &cacheEntry{store, fmt.Sprintf("%#v", parts)}
}

func (c *cacheEntry) info(analyse func() (*program.Info, error)) (info *program.Info, err error) {
	if c == nil {
		return analyse()
	}
	changed := func(f program.File) bool { return f.Path == "" || program.HashFile(os.ReadFile(f.Path)) != f.Hash }
	if !c.store.Get(c.key, &info) || slices.ContainsFunc(info.Files, changed) {
		if info, err = analyse(); err != nil {
			return nil, err
		}
		c.store.Put(c.key, info)
	}
	if c.key += fmt.Sprint(info.Files); slices.ContainsFunc(info.Files, changed) {
		c.store = nil
	}
	return info, nil
}

func (c *cacheEntry) binary(launch program.Launch, arch string, compile func() (*program.Binary, error)) (binary *program.Binary, err error) {
	if c == nil || c.store == nil {
		return compile()
	}
	key := fmt.Sprint(c.key, launch, arch)
	if !c.store.Get(key, &binary) {
		if binary, err = compile(); err == nil {
			c.store.Put(key, binary)
		}
	}
	return binary, err
}
