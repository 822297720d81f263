package source

// A basis is all that a compilation has depended on, in a form that a later build of the program can check without
// the go command or the type checker (recall.go). It has four parts:
//
//   - The executable's own account of its build: the release of Go, the flags and the modules. That is in its key.
//   - Weft's compiler, by the stamps of its files, unless it is in the module cache.
//   - The packages that can be edited, by the outline of each file.
//   - The files of other packages that have given a declaration, and each go.mod, by their stamps.

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
)

type basis struct {
	Digest string // the same for all builds whose source gives the same code

	// A later build must have these as they are.
	Sealed    []sealedFolder
	Fixed     map[string]stamp // by path
	Witnesses []string         // for each module, a folder from which the executable has code
	Variables []string         // those that were read, which the linker must not set
	Context   string           // a hash of what those stand for

	// It may edit these, so long as their outlines stay.
	Packages     []editablePackage
	Methods      names             // by which the code may call methods
	PackageNames map[string]string // of the packages that were used, by import path
	Sources      []abi.File        // see [Loader.sources]

	// Any package may write an exported variable. So if the kernel reads one, the program must not gain a package.
	AllPackages names  // nil if it reads none
	GoRoot      string // where the standard library is, which is trusted
}

// sealedFolder is a package of which any edit counts.
type sealedFolder struct {
	Folder folder
	Seal   string
}

// editablePackage is a package of which only some edits count.
type editablePackage struct {
	Folder   folder
	Name     string
	Interest interest
	Files    map[string]knownFile // by name; also those that the build has left out
}

// knownFile is a file as it was.
type knownFile struct {
	Stamp   stamp // zero if it has to be read again
	Outline outline
}

// Remember returns what the code for funcs has been made from, and leaves that in memo for [Recall].
// Funcs are the kernel and the functions among its arguments, and key stands for all else that has gone into the code.
func (l *Loader) Remember(memo abi.Memo, key string, funcs []Func) abi.Basis {
	sources := l.sources()
	key, ok := basisKey(key, funcs)
	if !ok {
		return abi.Basis{Sources: sources}
	}
	b := l.newBasis(funcs)
	if b == nil {
		return abi.Basis{Sources: sources}
	}

	b.Sources = sources
	described := b.describe(key, funcs)
	b.Digest = described.Key
	memo.Put(key, b)
	return described
}

// describe returns the basis as the host needs it.
func (b *basis) describe(key string, funcs []Func) abi.Basis {
	hash := sha256.New()
	fmt.Fprintln(hash, key, b.Context)

	var places []abi.Place
	for _, p := range b.Packages {
		for _, name := range slices.Sorted(maps.Keys(p.Files)) {
			if outline := p.Files[name].Outline; outline.Hash != "" {
				fmt.Fprintln(hash, p.Folder.Dir, name, outline.Hash)
				places = append(places, outline.Places...)
			}
		}
	}

	// The same text may hold several functions of one type, so it counts which of them a func value is.
	for _, f := range funcs {
		line := f.Line
		i := slices.IndexFunc(places, func(p abi.Place) bool { return p.Holds(f.File, f.Line) })
		if i >= 0 {
			line -= places[i].First
		}
		fmt.Fprintln(hash, i, line)
	}
	return abi.Basis{Key: fmt.Sprintf("%x", hash.Sum(nil)), Places: places, Sources: b.Sources}
}

// newBasis returns nil if a later build could not tell whether it has the same source and the same compiler.
func (l *Loader) newBasis(funcs []Func) *basis {
	b := &basis{Fixed: map[string]stamp{}, Methods: names{}, PackageNames: map[string]string{"unsafe": "unsafe"}}
	for name := range l.methodNames {
		b.Methods[name] = true
	}
	for m := range l.followed {
		b.Variables = append(b.Variables, m.home.path+"."+m.name)
	}
	for p := range l.used {
		b.PackageNames[plainPath(p.ImportPath)] = p.Name
	}
	if l.dependsOnAll {
		b.AllPackages = names{"C": true}
		b.GoRoot = l.packages["runtime"].Root
	}

	// The order of imports, which any edit may change, must not count.
	byPath := func(p, q *pkg) int { return strings.Compare(p.path, q.path) }
	compiler := l.compilerPackages()
	context := sha256.New()
	for _, p := range slices.SortedFunc(slices.Values(l.order), byPath) {
		if l.dependsOnAll {
			b.AllPackages[plainPath(p.ImportPath)] = true
		}
		isNeeded := l.used[p] || compiler[p]
		isTestMain := l.command.test && p == l.root // which the go command writes
		if isTestMain || !isNeeded && (p.Standard || !l.dependsOnAll) {
			continue
		}

		if !p.Standard && !b.addModuleOf(p) {
			return nil
		}
		text, ok := b.addPackage(l, p, compiler[p], funcs)
		if !ok {
			return nil
		}
		if isNeeded || text != "" {
			fmt.Fprintln(context, p.Dir, p.goVersion(), text)
		}
	}
	b.Context = string(context.Sum(nil))
	return b
}

// compilerPackages returns Weft's root package and all that it imports, but for the standard library.
func (w *Workspace) compilerPackages() map[*pkg]bool {
	found := map[*pkg]bool{}
	var add func(*pkg)
	add = func(p *pkg) {
		if p == nil || p.Standard || found[p] {
			return
		}
		found[p] = true
		for _, id := range p.Imports {
			add(w.packages[plainPath(id)])
		}
	}
	root, _, _ := strings.Cut(reflect.TypeFor[pkg]().PkgPath(), "/internal/")
	add(w.packages[root])
	return found
}

// goVersion returns the version of the language that p's module asks for, or "".
func (p *pkg) goVersion() string {
	if p.Module == nil {
		return ""
	}
	return p.Module.GoVersion
}

// addModuleOf adds what shows that a later build has taken p from the same folder. A go.work file or a vendor folder
// can change that, and the executable does not record those. It reports false if nothing would show it.
func (b *basis) addModuleOf(p *pkg) bool {
	w := p.workspace
	if p.isInModuleCache() && w.recordsVersionOf(p) {
		return true
	}

	for _, path := range []string{p.goMod(), w.root.goMod()} {
		if _, isKnown := b.Fixed[path]; !isKnown && path != "" {
			b.Fixed[path] = stampAsBuilt(path).forLater()
		}
	}
	witness := w.recordedFolderOf(p)
	if !slices.Contains(b.Witnesses, witness) {
		b.Witnesses = append(b.Witnesses, witness)
	}
	return witness != ""
}

// addPackage adds the files of p. The text stands for those that must not change at all.
func (b *basis) addPackage(l *Loader, p *pkg, isCompiler bool, funcs []Func) (text string, ok bool) {
	home := folder{Dir: p.Dir, Tests: l.command.test && p.Dir == l.root.Dir}
	switch {
	case p.Standard || p.isInModuleCache():
		// These are not meant to be edited, but the go command would take the edit.
		for _, f := range l.wantedFiles(p) {
			b.Fixed[f.path] = stampAsBuilt(f.path).forLater()
			text += abi.Hash(f.text, false)
		}
		return text, true

	case isCompiler || len(p.SFiles) > 0: // with assembly, other files are chosen than the go command's
		seal := home.seal()
		b.Sealed = append(b.Sealed, sealedFolder{Folder: home, Seal: seal})
		return seal, seal != ""
	}

	editable := editablePackage{Folder: home, Name: p.Name, Interest: l.interestIn(p), Files: map[string]knownFile{}}
	for name, s := range home.list().stamps {
		editable.Files[name] = knownFile{Stamp: s.forLater()}
	}
	if l.used[p] { // otherwise the loader has found nothing in it
		for _, f := range p.files {
			name := filepath.Base(f.path)
			outline := b.outlineOf(f, editable.Interest, funcs)
			if outline.Hash != "" && f.hasLineDirective() {
				return "", false
			}
			editable.Files[name] = knownFile{Stamp: editable.Files[name].Stamp, Outline: outline}
		}
	}
	b.Packages = append(b.Packages, editable)
	return "", true
}

// interestIn returns what the loader has looked for in p.
func (l *Loader) interestIn(p *pkg) interest {
	in := interest{Members: names{}, Bodies: names{}, LocalTypes: names{}, Followed: names{}, IsUsed: l.used[p]}
	for m := range l.followed {
		if m.home == p || token.IsExported(m.name) {
			in.Followed[m.name] = true
		}
	}
	if !in.IsUsed {
		return in
	}

	for m := range l.sought {
		if m.home == p {
			in.Members[m.name] = true
		}
	}
	for m := range l.soughtTypes {
		if m.home == p {
			in.LocalTypes[m.name] = true
		}
	}
	for name, d := range p.byName {
		// A group of constants is wanted whole, but only for the names that were sought.
		if l.wanted[d] > unwanted && !d.isConstants() || isAlias(d) {
			in.Members[name] = true
		}
	}
	for d, level := range l.wanted {
		if name := d.bodyName(); d.file.pkg == p && level > signature && name != "" {
			in.Bodies[name] = true
		}
	}
	return in
}
