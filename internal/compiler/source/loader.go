package source

import (
	"go/ast"
	"maps"
	"slices"
)

// depth says how much of a declaration is wanted. Each includes those before it.
type depth uint8

const (
	unwanted  depth = iota
	signature       // its type; this is all that there is to a type or a constant
	shallow         // its body or initial value, and the types of what that mentions
	deep            // the same, and the functions that it mentions are wanted deep too
)

// Config tells a loader what the compiler provides itself.
type Config struct {
	// Opaque reports whether a function's body is of no use to the compiler. Methods are named "Type.Method".
	Opaque func(pkgPath, name string) bool
	// Runtime is the source of a package without imports that every program gets, by file name.
	// All loaders of a workspace must have the same.
	Runtime map[string][]byte
}

// RuntimePath is the package path of [Config.Runtime].
const RuntimePath = "weft"

// Loader holds the declarations that one compilation wants. It is not safe for concurrent use.
type Loader struct {
	*Workspace
	config  Config
	runtime *pkg

	wanted map[*decl]depth
	nested map[*decl][]ast.Node // literals and local types that are wanted without the declaration around them
	broken map[*decl]error      // those that do not type-check, such as those that use cgo
	used   map[*pkg]bool        // the packages to type-check

	followed map[member]bool // those whose users have been asked for

	// What has been looked for by name, whether or not it is there. A later edit may add it.
	sought      map[member]bool
	soughtTypes map[member]bool // types that may be local

	// Without types, there is no telling which method x.Len is. So a method is wanted once its type is wanted and
	// its name has been mentioned, whichever comes first.
	methodNames   map[string]depth   // the names that wanted code mentions, and how much it wants of such methods
	methodsByName map[string][]*decl // the methods of wanted types

	// Shallow code is only searched, and may be anywhere in the program. If the methods of its types were wanted deep
	// for their names, such as String, most of the program would follow. So those wait until a client asks for them.
	inShallow bool
	onRequest map[*decl]bool

	grew bool  // more is wanted than the last Build gave
	err  error // from the first package that could not be parsed, or whose files are in doubt

	dependsOnAll bool  // an edit to any package matters, and not only to a used one
	edited       error // from checkFresh
}

// NewLoader returns a loader that wants nothing yet but [Config.Runtime].
func (w *Workspace) NewLoader(config Config) *Loader {
	l := &Loader{
		Workspace: w,
		config:    config,
		runtime:   w.runtimePackage(config.Runtime),
		wanted:    map[*decl]depth{},
		nested:    map[*decl][]ast.Node{},
		broken:    map[*decl]error{},
		used:      map[*pkg]bool{},
		followed:  map[member]bool{},

		sought:      map[member]bool{},
		soughtTypes: map[member]bool{},

		// Code depends on these without naming them, as when it returns a value as an error, or prints one.
		methodNames:   map[string]depth{"Error": signature, "String": signature},
		methodsByName: map[string][]*decl{},
		onRequest:     map[*decl]bool{},
	}

	l.use(l.runtime)
	for _, d := range l.runtime.byName {
		l.want(d, deep)
	}
	return l
}

// runtimePackage makes a package of the files, once for the workspace, so that they are parsed only once.
func (w *Workspace) runtimePackage(files map[string][]byte) *pkg {
	w.runtimeOnce.Do(func() {
		w.runtime = &pkg{
			listing:   &listing{Name: "devrt", Dir: RuntimePath, GoFiles: slices.Sorted(maps.Keys(files))},
			path:      RuntimePath,
			workspace: w,
			embedded:  files,
		}
	})
	return w.runtime
}

// Grew reports whether more is wanted than the last [Loader.Build] gave.
func (l *Loader) Grew() bool { return l.grew }

// use parses p, and makes it a part of the next program. An error waits for Build to report it.
func (l *Loader) use(p *pkg) {
	if l.used[p] {
		return
	}
	l.used[p] = true

	err := p.parse()
	if l.err == nil {
		l.err = err
	}
}

// want asks for at least that much of d, and for all that go/types needs in order to check it.
func (l *Loader) want(d *decl, level depth) {
	switch d.node.(type) {
	case *ast.TypeSpec, *ast.GenDecl:
		level = signature
	}
	if l.wanted[d] >= level {
		return
	}
	l.wanted[d] = level
	l.grew = true
	l.use(d.file.pkg)

	if level == shallow && !l.inShallow {
		l.inShallow = true
		defer func() { l.inShallow = false }()
	}

	// How much is wanted of what d's code mentions.
	mentioned := signature
	if level == deep {
		mentioned = deep
	}

	switch node := d.node.(type) {
	case *ast.FuncDecl:
		if node.Recv != nil {
			l.follow(d, node.Recv, signature)
			l.wantMethodName(node.Name.Name, signature)
		}
		l.follow(d, node.Type, signature)
		if level > signature && node.Body != nil {
			l.follow(d, node.Body, mentioned)
		}

	case *ast.ValueSpec:
		// A variable that is declared without a type has that of its initial value, which must then be checked.
		if level == signature && node.Type != nil {
			l.follow(d, node.Type, signature)
		} else {
			l.follow(d, node, mentioned)
		}

	case *ast.TypeSpec:
		l.follow(d, node, signature)
		l.offerMethods(d.file.pkg, node.Name.Name)

	case *ast.GenDecl:
		l.follow(d, node, signature)
	}
}

// follow wants what the names under root, a part of d, may refer to.
func (l *Loader) follow(d *decl, root ast.Node, level depth) {
	d.references(root, func(home *pkg, name string) {
		if home == nil {
			l.wantMethodName(name, level)
			return
		}
		l.use(home)
		l.mention(l.seek(home, name), level)
	})
}

// seek returns the declaration of a package's member, or nil.
func (l *Loader) seek(home *pkg, name string) *decl {
	l.sought[member{home: home, name: name}] = true
	if err := home.doubtAbout(name); err != nil && l.err == nil {
		l.err = err
		l.grew = true // Build reports it
	}
	return home.byName[name]
}

// mention wants d, which may be nil, for code that names it. It takes less than want does: a variable's initial
// value, and a body that the compiler would not use, are loaded only if a client asks for them.
func (l *Loader) mention(d *decl, level depth) {
	if d == nil || level == unwanted {
		return
	}
	fn, isFunc := d.node.(*ast.FuncDecl)
	if !isFunc || l.onRequest[d] || l.isOpaque(d, fn) {
		level = signature
	}
	l.want(d, level)
}

// isOpaque reports whether something else stands for fn's Go body on a GPU, so that only the simulator runs it.
func (l *Loader) isOpaque(d *decl, fn *ast.FuncDecl) bool {
	isReplaced := d.hasDirective("//weft:extern") || d.hasDirective("//weft:ptx")
	return isReplaced || l.config.Opaque(d.file.pkg.path, funcName(fn))
}

// wantMethodName wants the methods of that name: those of the types that are wanted, and of those that will be.
func (l *Loader) wantMethodName(name string, level depth) {
	if l.methodNames[name] >= level {
		return
	}
	l.methodNames[name] = level
	for _, method := range l.methodsByName[name] {
		l.mention(method, level)
	}
}

// offerMethods makes the methods of a wanted type wanted, as soon as their names are.
func (l *Loader) offerMethods(p *pkg, typeName string) {
	for receiver, methods := range p.methods {
		// A receiver may be spelt with an alias, and without types there is no telling of what.
		if receiver != typeName && !isAlias(p.byName[receiver]) {
			continue
		}
		for _, method := range methods {
			name := method.node.(*ast.FuncDecl).Name.Name
			l.methodsByName[name] = append(l.methodsByName[name], method)
			l.onRequest[method] = l.inShallow
			l.mention(method, l.methodNames[name])
		}
	}
}

// isAlias reports whether d, which may be nil, is of the form "type A = B".
func isAlias(d *decl) bool {
	if d == nil {
		return false
	}
	spec, ok := d.node.(*ast.TypeSpec)
	return ok && spec.Assign.IsValid()
}
