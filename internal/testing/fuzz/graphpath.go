package fuzz

import (
	"fmt"
	"slices"
	"strings"
)

// spot is an expression for some of a graph's data.
type spot struct {
	text string
	typ  *dataType

	inHost   bool // it is in the host's memory, so its address may be stored there
	writable bool // it is in the iteration's realm, and so are the targets of its own types
}

// path is a way to a spot. Its lines test for nil and for empty slices, and leave a block open for each test.
type path struct {
	spot
	lines []string
}

// then returns the path that goes on to another spot.
func (p path) then(next spot, lines ...string) path {
	return path{next, slices.Concat(p.lines, lines)}
}

// part returns the spot of a field or an element of an array.
func (s spot) part(suffix string, t *dataType) spot {
	s.text += suffix
	s.typ = t
	return s
}

// target returns the spot that a pointer or slice refers to, given the text for it.
func (s spot) target(text string) spot {
	return spot{text: text, typ: s.typ.elem, inHost: true, writable: s.writable && s.typ.own}
}

// scope is a function that is being written. It has a variable h, a hash of all that it has read.
type scope struct {
	*typeSet
	roots []spot // where paths start
	calls string // the argument for a call of read or of a func; "" if it makes none
	names int    // how many variables it has
}

func (s *scope) newName(prefix string) string {
	s.names++
	return fmt.Sprint(prefix, s.names)
}

// find returns a random path to a spot that suits, if it comes across one.
func (s *scope) find(suits func(spot) bool) (found path, ok bool) {
	const tries, longest = 40, 7
	for range tries {
		p, canGoOn := path{spot: pickFrom(s.writer, s.roots)}, true
		for steps := 0; canGoOn && steps < longest; steps++ {
			if suits(p.spot) {
				found, ok = p, true
				if s.oneIn(3) {
					break
				}
			}
			p, canGoOn = s.step(p)
		}
		if ok {
			return found, true
		}
	}
	return path{}, false
}

// step makes a path longer, unless it has come to an end.
func (s *scope) step(p path) (next path, ok bool) {
	switch t := p.typ; t.kind {
	case structData:
		field := pickFrom(s.writer, t.fields)
		return p.then(p.part("."+field.name, field.typ)), field.typ.kind != opaqueData

	case arrayData:
		k := s.newName("k")
		return p.then(p.part("["+k+"]", t.elem), fmt.Sprintf("%s := below(h, %d)", k, t.length)), true

	case pointerData:
		return s.follow(p), true

	case sliceData:
		return s.index(p), true

	case interfaceData, anyData:
		if len(t.holds) == 0 {
			return p, false
		}
		v := spot{text: s.newName("held"), typ: pickFrom(s.writer, t.holds)}
		return p.then(v, fmt.Sprintf("if %s, ok := %s.(%s); ok {", v.text, p.text, v.typ.name)), true
	}
	return p, false
}

// follow goes through a pointer, and perhaps some way along a list.
func (s *scope) follow(p path) path {
	name := s.newName("p")
	lines := []string{fmt.Sprintf("if %s := %s; %[1]s != nil {", name, p.text)}
	for _, field := range p.typ.elem.fields {
		if field.typ == p.typ && s.oneIn(3) {
			const chase = "for left := below(h, 9); left > 0 && %[1]s.%[2]s != nil; left-- { %[1]s = %[1]s.%[2]s }"
			lines = append(lines, fmt.Sprintf(chase, name, field.name))
		}
	}
	return p.then(p.target("(*"+name+")"), lines...)
}

// index goes to one element of a slice, or to each. That may lie past its length.
func (s *scope) index(p path) path {
	name, k := s.newName("s"), s.newName("k")
	slice := p.text
	if s.oneIn(8) {
		slice = fmt.Sprintf("%s[:cap(%[1]s)]", slice)
	}
	choice := fmt.Sprintf("%s := below(h, len(%s))", k, name)
	if s.oneIn(4) {
		choice = fmt.Sprintf("for %s := range %s {", k, name)
	}
	return p.then(p.target(name+"["+k+"]"), fmt.Sprintf("if %s := %s; len(%[1]s) > 0 {", name, slice), choice)
}

// at writes a statement where some paths have arrived.
func (s *scope) at(statement string, paths ...path) {
	open := 1
	s.line("{")
	for _, p := range paths {
		for _, line := range p.lines {
			s.line("%s", line)
			if strings.HasSuffix(line, "{") {
				open++
			}
		}
	}
	s.line("%s", statement)
	s.line("%s", strings.Repeat("}", open))
}
