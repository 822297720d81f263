package shipped

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
)

// Someone may edit a kernel and forget to run "weft gen", or build with other tags or modules than that saw. The
// stored code would then do something else than the Go function that it stands for. This file compares what the code
// was made from with what the program was built from. A file that is neither embedded nor on the disk counts as
// unchanged, and "weft gen -check" is the guard for it.

// whyStale describes a sign that the program was built from other source than k, or returns "".
func (e *embedded) whyStale(k *Kernel, subject *abi.Subject) string {
	for _, source := range k.Sources {
		if change := e.changeIn(source); change != "" {
			return change
		}
		if k.Packages == nil && e.isLeftOut(source) {
			return source.Path + " is not part of this build"
		}
	}
	for i := range k.Packages {
		if change := e.changeAround(&k.Packages[i], k.Sources); change != "" {
			return change
		}
	}

	for name, actual := range map[string]string{"GOOS": runtime.GOOS, "GOARCH": runtime.GOARCH} {
		if stored, matters := k.Platform[name]; matters && stored != actual {
			return fmt.Sprintf("it was made for %s=%s", name, stored)
		}
	}
	if k.Release != "" && k.Release != ReleaseOf(runtime.Version()) {
		return "its package variables have types of " + k.Release
	}
	for _, fn := range subject.AllFuncs() {
		if k.Info.Reach == nil && fn.Closure != nil && len(fn.Closure.Fields) > 0 { // a sign that needs no source
			return abi.ShortName(fn.Name) + " has come to capture variables"
		}
		if name := k.changedLayout(fn); name != "" {
			return "this release of Go gives " + name + " other fields"
		}
	}
	if hasMoved(&k.Func, subject.Func) {
		return "the kernel has moved"
	}
	return ""
}

// changeIn says how one source differs from what the program was built from, or returns "".
func (e *embedded) changeIn(source Source) string {
	if source.Module != "" {
		if IsWeftsOwn(path.Dir(source.Path)) { // format 1 may have such lines
			return ""
		}
		// The version of another module stands for all of its files.
		modulePath, version, _ := strings.Cut(source.Module, "@")
		if linked, known := thisBuild().module(modulePath); known && linked.Version != version {
			return fmt.Sprintf("it was made with %s, and the program has %v", source.Module, linked)
		}
		return ""
	}

	content, err := e.read(source.Path)
	if err == nil && source.HashOf(content) != source.Hash {
		return source.Path + " has changed"
	}
	return ""
}

// IsWeftsOwn reports whether a package is part of Weft's library. Generated code must outlive an upgrade of Weft, so
// changes there do not count. The examples and commands in Weft's module are programs like any other.
func IsWeftsOwn(importPath string) bool {
	inModule, ok := strings.CutPrefix(importPath+"/", "github.com/weft-gpu/weft/")
	top, _, _ := strings.Cut(inModule, "/")
	return ok && slices.Contains([]string{"", "algo", "aot", "gpu", "internal", "nccl", "tile"}, top)
}

// isLeftOut reports whether the build has passed over the file of a source. It serves format 1, which has no
// [Package]s, and so does not say whether [Package.ExtraTags] chose the file.
func (e *embedded) isLeftOut(source Source) bool {
	content, err := e.read(source.Path)
	if err != nil || source.Module != "" || path.Ext(source.Path) != ".go" {
		return false
	}
	p := &Package{Dir: path.Dir(source.Path)}
	file := p.Describe(path.Base(source.Path), content, nil)
	file.Built = true
	withoutAssembly := []string{"purego", "noasm", "math_big_pure_go"}
	return !thisBuild().includes(p, file) && !thisBuild().satisfies(file, withoutAssembly)
}

// changeAround says how a package has come to give the kernel's sources another meaning, or returns "".
func (e *embedded) changeAround(p *Package, sources []Source) string {
	build := thisBuild()
	if linked, known := build.module(p.Module.Path); known && !e.isSameModule(p.Module, linked) {
		return fmt.Sprintf("it was made with %v, and the program has %v", p.Module, linked)
	}
	for _, name := range p.Followed {
		if build.setsVariable(p.Path, name) || p.IsMain && build.setsVariable("main", name) {
			return "the linker sets " + name
		}
	}

	files, err := e.filesOf(p, sources)
	if err != nil {
		return err.Error()
	}
	for i := range files {
		files[i].Built = build.includes(p, files[i])
	}
	return p.ChangeTo(files)
}

// isSameModule reports whether a module of the program is the one that "weft gen" has read.
func (e *embedded) isSameModule(stored, linked Module) bool {
	// The go.mod of another main module has its own way to name a folder.
	bundle, _ := e.bundle()
	bothFolders := stored.Version == "" && linked.Version == ""
	return stored == linked || bothFolders && bundle.Module != thisBuild().Main.Path
}

// ChangeTo says how the package's files differ from the stored ones in what bears on the kernel, or returns "".
// It does not mind which file has an outline, so that files for several systems may say the same.
func (p *Package) ChangeTo(files []File) string {
	balance := map[string]int{}
	for _, file := range p.Files {
		if file.matters() {
			balance[file.Outline]--
		}
	}
	for _, file := range files {
		if file.matters() {
			balance[file.Outline]++
		}
	}

	for _, file := range files {
		if !file.matters() || balance[file.Outline] <= 0 {
			continue
		}
		if stored := p.file(file.Name); stored != nil && stored.Built {
			return path.Join(p.Dir, file.Name) + " has changed"
		}
		return path.Join(p.Dir, file.Name) + " is part of this build, and was not for weft gen"
	}
	for _, file := range p.Files {
		if file.matters() && balance[file.Outline] < 0 {
			return path.Join(p.Dir, file.Name) + " has changed, or is not part of this build"
		}
	}
	return ""
}

func (f File) matters() bool { return f.Built && f.Outline != "" }

// file returns the stored file of that name, or nil.
func (p *Package) file(name string) *File {
	if i := slices.IndexFunc(p.Files, func(f File) bool { return f.Name == name }); i >= 0 {
		return &p.Files[i]
	}
	return nil
}

// filesOf describes the Go files that a package's folder had when the program was built. Where nothing shows that,
// it gives the stored ones, of which the build's tags may still choose others.
func (e *embedded) filesOf(p *Package, sources []Source) ([]File, error) {
	if p.Module.Version != "" {
		return slices.Clone(p.Files), nil
	}

	files := map[string]File{}
	folder := e.embeddedFolder(p.Dir)
	if !p.Embedded {
		folder = os.DirFS(path.Join(e.dir, p.Dir))
		if !isAsBuilt(path.Join(e.dir, p.Dir)) { // so a file that it lacks may have been there
			for _, file := range p.Files {
				files[file.Name] = file
			}
		}
	}
	if folder == nil {
		return nil, fmt.Errorf("the program lacks %s", path.Join(p.Dir, SourceFile))
	}

	for _, name := range GoFiles(folder) {
		stored := p.file(name)
		content, err := e.read(path.Join(p.Dir, name))
		switch {
		case stored != nil && (err != nil || stored.Hash == abi.Hash(content, true)): // which saves parsing it
			files[name] = *stored
		case err == nil:
			file := p.Describe(name, content, sources)
			file.Built = stored != nil && stored.Built
			files[name] = file
		}
	}
	return slices.SortedFunc(maps.Values(files), func(a, b File) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// GoFiles returns the names of the files in a folder that some build may compile, but for the generated ones.
func GoFiles(folder fs.FS) []string {
	names, _ := fs.Glob(folder, GoFilePattern) // which fails only for a bad pattern
	return slices.DeleteFunc(names, func(name string) bool { return name == GoFile || name == SourceFile })
}

// embeddedFolder returns what the program has embedded of a folder, given from the bundle's, or nil.
func (e *embedded) embeddedFolder(dir string) fs.FS {
	if below, err := fs.Sub(e.files, dir); err == nil {
		return below
	}
	for _, other := range registered() {
		if other.dir != path.Join(e.dir, dir) {
			continue
		}
		if _, err := fs.Stat(other.files, SourceFile); err == nil {
			return other.files
		}
	}
	return nil
}

// read returns what a file held when the program was built. Its path is from the bundle's folder.
func (e *embedded) read(name string) ([]byte, error) {
	// An embedded file is just what the Go compiler saw, so it comes before the one on the disk.
	if folder := e.embeddedFolder(path.Dir(name)); folder != nil {
		if content, err := fs.ReadFile(folder, path.Base(name)); err == nil {
			return content, nil
		}
	}
	if !isAsBuilt(path.Join(e.dir, name)) {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(path.Join(e.dir, name))
}

// isAsBuilt reports whether a file or folder is there, and has not changed since the build.
// Otherwise it says nothing about the program.
func isAsBuilt(name string) bool {
	file, fileErr := os.Stat(name)
	built, builtErr := os.Stat(executable.Path())
	return fileErr == nil && builtErr == nil && !file.ModTime().After(built.ModTime())
}

// hasMoved reports whether a function is declared on another line than the stored one.
// This sign needs no source at all.
func hasMoved(stored *Func, fn executable.Func) bool {
	// The line of a nested function has been matched already, and a wrapper that the compiler wrote has none.
	hasOwnLine := !fn.IsNested() && fn.File != "<autogenerated>"
	return stored.Line > 0 && hasOwnLine && fn.Line != stored.Line
}

// HashOf returns the hash that s would have if its file held content.
func (s Source) HashOf(content []byte) string {
	if s.Last == 0 {
		return abi.HashFile(content, nil)
	}
	return abi.HashLines(content, s.First, s.Last)
}

// String returns the module as go.mod would name it.
func (m Module) String() string {
	text := m.Path
	if m.Replace != "" {
		text += " => " + m.Replace
	}
	if m.Version != "" {
		text += "@" + m.Version
	}
	return text
}
