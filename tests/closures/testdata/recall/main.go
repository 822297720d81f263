// This program does for each func value of cases.go what a launch does with the disk cache, and prints whether the
// cache has served it. The test writes that file, and a package for each value.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// folder is a memo.
type folder string

func (f folder) path(key string) string {
	return filepath.Join(string(f), fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

func (f folder) Get(key string, value any) bool {
	data, err := os.ReadFile(f.path(key))
	return err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(value) == nil
}

func (f folder) Put(key string, value any) {
	var data bytes.Buffer
	must(gob.NewEncoder(&data).Encode(value))
	must(os.WriteFile(f.path(key), data.Bytes(), 0o600))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	memo := folder(os.Args[1])
	for name, fn := range cases {
		for _, typed := range []bool{true, false} {
			f := executable.FuncOf(reflect.ValueOf(fn))
			if !typed {
				f.Type = nil
			}
			_, isHit := source.Recall(memo, "", []source.Func{f})
			fmt.Println(name, typed, isHit)
			if !isHit {
				load(f).Remember(memo, "", []source.Func{f})
			}
		}
	}
}

// load asks for f's source as the compiler does.
func load(f source.Func) *source.Loader {
	w, err := source.Running(f)
	must(err)
	loader := w.NewLoader(source.Config{
		Opaque:  func(string, string) bool { return false },
		Runtime: map[string][]byte{"empty.go": []byte("package devrt")},
	})
	for {
		p, err := loader.Build()
		must(err)
		var fn *ssa.Function
		fn, err = p.FuncAs(f, types.NewSignatureType(nil, nil, nil, nil, nil, false))
		if err == nil {
			err = p.Body(fn)
		}
		if !loader.Grew() {
			must(err)
			return loader
		}
	}
}
