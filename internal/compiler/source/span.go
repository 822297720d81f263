package source

import (
	"cmp"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/abi"
)

// Span is some lines of source that a kernel is made from. Generated code keeps these, to tell when it is stale.
type Span struct {
	File        string
	First, Last int    // lines of the file as it is on disk, counted from 1
	Hash        string // of those lines
	Package     string // its import path
	Module      string // as "path@version", if the file cannot be edited
}

// Spans returns the source of funcs, and of the types, constants and variables that the program has needed, in order.
// It leaves out the standard library and [Config.Runtime].
func (p *Program) Spans(funcs []*ssa.Function) []Span {
	l := p.loader
	var spans []Span
	add := func(d *decl, node ast.Node) {
		if home := d.file.pkg; !home.Standard && home.embedded == nil {
			spans = append(spans, p.spanOf(d, node))
		}
	}

	// The loader wants more functions than a kernel calls, and an edit to those others changes nothing.
	for _, fn := range funcs {
		if d := p.declOf(fn); d != nil && fn.Parent() == nil {
			add(d, d.node)
		}
	}

	for d, level := range l.wanted {
		isSkeleton := l.nested[d] != nil && level <= signature
		if !d.isFunc() && !isSkeleton {
			add(d, d.node)
		}
	}

	for d, nodes := range l.nested {
		s := d.skeleton(nodes)
		for _, code := range slices.Concat(nodes, s.code()) {
			add(d, code)
			s.addVariablesOf(code, d.node)
		}
		// An edit anywhere in d may give the name of a variable to another.
		if len(s.variables) > 0 {
			add(d, d.node)
		}
	}

	slices.SortFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
	})
	return slices.Compact(spans)
}

// spanOf returns the lines of node, which is d or a part of it.
func (p *Program) spanOf(d *decl, node ast.Node) Span {
	start := node.Pos()
	if node == d.node && d.doc != nil {
		start = d.doc.Pos() // the comment may have directives
	}

	const applyLineComments = false
	home := d.file.pkg
	span := Span{
		File:    d.file.path,
		First:   p.Fset.PositionFor(start, applyLineComments).Line,
		Last:    p.Fset.PositionFor(node.End(), applyLineComments).Line,
		Package: plainPath(home.ImportPath),
	}
	span.Hash = abi.HashLines(d.file.text, span.First, span.Last)
	if m := home.Module; m != nil && m.version() != "" {
		span.Module = m.Path + "@" + m.version()
	}
	return span
}
