package source

// After an edit to host code, the program is another but its kernels are the same. This file finds that out from the
// basis that an earlier build has left (basis.go). Two things must hold:
//
//  1. The source on the disk is the running executable's. Here no sign of change is put to the go command: any is a no.
//  2. A loader would find in it what it has found then. Only the files with a new stamp are parsed.
//
// A no costs only time, as the compiler then runs.

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
)

// Recall returns what [Loader.Remember] would, if that is what it has returned in an earlier build but for the places.
func Recall(memo abi.Memo, key string, funcs []Func) (abi.Basis, bool) {
	key, ok := basisKey(key, funcs)
	var b basis
	if !ok || !memo.Get(key, &b) || !b.refresh(funcs) {
		return abi.Basis{}, false
	}
	described := b.describe(key, funcs)
	return described, described.Key == b.Digest
}

// ownBuild returns the executable's account of its build. It is nil if that cannot show which source it is made of:
// the executable must name the folders, and it must be known when they were read.
var ownBuild = sync.OnceValue(func() *debug.BuildInfo {
	info, ok := debug.ReadBuildInfo()
	trims := func(s debug.BuildSetting) bool { return s.Key == "-trimpath" }
	isTrimmed := ok && slices.ContainsFunc(info.Settings, trims)
	if !ok || isTrimmed || !hasChangeTimes || !buildTime().exact {
		return nil
	}
	return info
})

// basisKey returns the key under which all builds of a program keep the basis of a kernel.
func basisKey(key string, funcs []Func) (string, bool) {
	info := ownBuild()
	if info == nil || os.Getenv(sourceVariable) != "" {
		return "", false
	}

	// Each commit gives the main module another version. The linker's flags matter only if they set a variable.
	stable := *info
	stable.Main = debug.Module{Path: info.Main.Path}
	stable.Settings = slices.DeleteFunc(slices.Clone(info.Settings), func(s debug.BuildSetting) bool {
		return strings.HasPrefix(s.Key, "vcs") || s.Key == "-ldflags"
	})

	parts := []string{"basis", key, stable.String(), build.Default.GOROOT, executable.MainFile()}
	if strings.HasPrefix(info.Path, looseFilesPath) { // another list of files may be built from the very same folder
		if isTestBinary() {
			return "", false // its folder is not known here
		}
		parts = append(parts, slices.Sorted(slices.Values(looseFilesWithCode("")))...)
	}
	for _, f := range funcs {
		typeArgs, _ := f.TypeArguments()
		name, ok := stableName(f)
		if !ok {
			return "", false
		}
		parts = append(parts, f.File, name, typeArgs, f.DictMethod(), fmt.Sprintf("%q", typeTexts(f)))
	}
	return fmt.Sprintf("%q", parts), true
}

// typeTexts returns the types by which [Program.Func] tells which function f is.
func typeTexts(f Func) (texts []string) {
	all := []reflect.Type{f.Type}
	if f.IsMethodValue() && f.Closure != nil {
		for _, receiver := range f.Closure.Fields {
			all = append(all, receiver.Type)
		}
	}
	for _, t := range append(all, f.DictTypes()...) {
		texts = append(texts, wholeText(t))
	}
	return texts
}

// wholeText is [abi.TypeText] for a type that may be nil. It adds what that leaves out of maps and channels.
func wholeText(t reflect.Type) string {
	if t == nil {
		return ""
	}
	text := abi.TypeText(abi.TypeOf(t))
	if t.Name() == "" {
		for _, part := range partsOf(t) {
			text += "," + wholeText(part)
		}
	}
	return text
}

// stableName tells f from the other functions of its file. The name of a literal counts those before it, which an edit
// to host code changes, so its text serves instead. It reports false if nothing here tells them apart.
func stableName(f Func) (name string, ok bool) {
	if !f.IsNested() {
		return f.Name, true
	}
	alone := parseAlone(f.File)
	if alone.file == nil {
		return f.Name, true
	}

	var text strings.Builder
	for _, d := range alone.decls {
		if !d.spansLine(f.Line) {
			continue
		}
		values := d.valuesOnLine(f.Line)
		// Only the type tells the functions of a line apart, and it may have come by way of FuncAs.
		isAlone := len(values.literals) == 1 && isKnownLiteral(f)
		if exactType(f) == nil && !isAlone {
			return "", false
		}
		isMethod := strings.HasSuffix(d.bodyName(), "."+bareName(f.Name)) // such as T.func1
		if isMethod || values.mayHaveWrapper(f, d.file) {
			return f.Name, true
		}
		text.WriteString(d.bodyName())
		for _, literal := range values.literals {
			text.Write(alone.text[literal.Pos()-alone.FileStart : literal.End()-alone.FileStart])
		}
	}
	return abi.Hash([]byte(text.String()), false), true
}

// refresh brings the outlines up to date. It reports false if something else has changed, or if the source may not be
// the executable's.
func (b *basis) refresh(funcs []Func) bool {
	var failed atomic.Bool
	var all sync.WaitGroup
	require := func(holds func() bool) {
		all.Go(func() {
			if !holds() {
				failed.Store(true)
			}
		})
	}

	for i := range b.Packages {
		require(func() bool { return b.refreshPackage(&b.Packages[i], funcs) })
	}
	for _, sealed := range b.Sealed {
		require(func() bool { return sealed.Folder.seal() == sealed.Seal })
	}
	require(b.hasSameSurroundings)
	all.Wait()
	return !failed.Load()
}

// hasSameSurroundings reports whether the modules are where they were, and give their variables the same values.
func (b *basis) hasSameSurroundings() bool {
	for path, was := range b.Fixed {
		if was == (stamp{}) || stampAsBuilt(path) != was {
			return false
		}
	}
	isElsewhere := func(dir string) bool { return recordedFiles()[dir] == nil }
	isSet := func(variable string) bool { return isSetByFlag(ownBuild(), variable) }
	return !slices.ContainsFunc(b.Witnesses, isElsewhere) && !slices.ContainsFunc(b.Variables, isSet)
}

// refreshPackage is refresh for one package.
//
// It does not evaluate build constraints. They are a part of an outline, so a file that is left out of the build
// counts only when it is edited, and only if it would matter.
func (b *basis) refreshPackage(p *editablePackage, funcs []Func) bool {
	now := p.Folder.list()
	files := map[string]knownFile{}
	for name, s := range now.stamps {
		if known := p.Files[name]; known.Stamp == s {
			files[name] = known
			continue
		}
		if filepath.Ext(name) != ".go" {
			return false
		}

		f := parseAlone(filepath.Join(p.Folder.Dir, name))
		if f.file == nil || f.stamp != s || slices.ContainsFunc(f.Imports, b.isNewPackage) {
			return false
		}
		in := p.Interest
		if f.Name.Name != p.Name { // an external test, which can only use what the package exports
			in = interest{Followed: in.Followed}
		}
		files[name] = knownFile{Stamp: s, Outline: b.outlineOf(f.file, in, funcs)}

		for i := range b.Sources {
			if source := &b.Sources[i]; source.Path == f.path && f.Name.Name == p.Name {
				source.Hash = abi.HashFile(f.text, nil)
			}
		}
	}
	p.Files = files
	return now.isAsBuilt
}

// isNewPackage reports whether an import brings code into the program that may write a variable of the kernel.
func (b *basis) isNewPackage(spec *ast.ImportSpec) bool {
	path := importPath(spec)
	if b.AllPackages == nil || b.AllPackages[path] {
		return false
	}
	goFiles, _ := filepath.Glob(filepath.Join(b.GoRoot, "src", path, "*.go"))
	return len(goFiles) == 0
}

// loneFile is a file that has been parsed apart from its package, and so knows nothing of its imports.
type loneFile struct {
	*file       // nil if it cannot be read or parsed
	stamp stamp // after it was read
}

// loneFiles holds a func() loneFile for each path, so that the kernels of a file share the work.
var loneFiles sync.Map

func parseAlone(path string) loneFile {
	once, _ := loneFiles.LoadOrStore(path, sync.OnceValue(func() loneFile {
		f, err := newLonePackage().parseFile(path)
		if err != nil {
			return loneFile{}
		}
		f.index()
		return loneFile{file: f, stamp: stampAsBuilt(path)}
	}))
	return once.(func() loneFile)()
}

// newLonePackage returns a package for one file, which is of no program.
func newLonePackage() *pkg {
	return &pkg{
		listing:   new(listing),
		workspace: &Workspace{fset: token.NewFileSet()},
		byName:    map[string]*decl{},
		methods:   map[string][]*decl{},
	}
}
