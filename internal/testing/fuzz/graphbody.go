package fuzz

import "fmt"

// What a thread makes ends with it. So all that a statement stores has come from the host: never a constant string,
// the address of a local variable, or a new interface or closure.

// reads writes some statements that change only h and the counters.
func (s *scope) reads(count int) {
	for range count {
		s.read()
	}
}

// statements writes some that read, and some that write.
func (s *scope) statements(count int) {
	writes := []func() bool{
		s.setNumber, s.setNumber, s.assign, s.assign, s.assign, s.swap, s.swap, s.setZero,
		s.takeAddress, s.takeAddress, s.reslice, s.reslice, s.cutString, s.cutString, s.changeSlice, s.changeSlice,
		s.callWriter, s.callWriter, s.callWriter,
	}
	for range count {
		s.read()
		for range 4 { // the types may not allow the first choice
			if pickFrom(s.writer, writes)() {
				break
			}
		}
	}
}

// read writes a statement that adds something to h, or h to a counter.
func (s *scope) read() {
	wanted := pickFrom(s.writer, s.pool).kind
	if len(s.dynamic) > 0 && s.calls != "" && s.oneIn(4) {
		wanted = pickFrom(s.writer, s.dynamic).kind
	}
	p, ok := s.find(func(at spot) bool { return at.typ.kind == wanted && wanted != arrayData })
	if !ok {
		p, ok = s.find(func(at spot) bool { return at.typ.kind != structData && at.typ.kind != arrayData })
	}
	if !ok {
		return
	}

	// Whether two pointers are equal shows whether aliasing is kept.
	if kind := p.typ.kind; (kind == pointerData || kind == stringData) && s.oneIn(2) {
		if q, ok := s.find(func(at spot) bool { return at.typ == p.typ }); ok {
			s.at(fmt.Sprintf("h = mix(h, bit(%s == %s))", p.text, q.text), p, q)
			return
		}
	}
	s.at(fmt.Sprintf(s.readFormat(p.typ), p.text), p)
}

// readFormat returns the statement that reads a value, with a verb for that.
func (s *scope) readFormat(t *dataType) string {
	canCall := s.calls != "" && !t.own
	switch {
	case t.kind == numberData && isFloat(t.name):
		return "h = mix(h, canonical(float64(%s)))"
	case t.kind == numberData:
		return "h = mix(h, uint64(%s))"
	case t.kind == boolData:
		return "h = mix(h, bit(%s))"
	case t.kind == stringData:
		return "for _, b := range []byte(%s) { h = mix(h, uint64(b)) }"
	case t.kind == sliceData:
		return s.among("h = mix(h, uint64(len(%s)))", "h = mix(h, uint64(cap(%s)))", "h = mix(h, bit(%s == nil))")
	case t.name == "*counter":
		return "if c := %s; c != nil { gpu.AtomicAdd(c, counter(h)) }"
	case t.kind == counterData:
		return "if c := %s; c != nil { c.Add(int64(h)) }"
	case t.kind == interfaceData && canCall:
		return "if r := %s; r != nil && depth > 0 { h = mix(h, r.read(" + s.calls + ")) }"
	case t.kind == funcData && canCall:
		return "if f := %s; f != nil && depth > 0 { h = mix(h, f(" + s.calls + ")) }"
	}
	return "h = mix(h, bit(%s == nil))"
}

// findWritable returns a path to something of that kind that the iteration may write.
func (s *scope) findWritable(kind dataKind) (path, bool) {
	return s.find(func(at spot) bool { return at.writable && at.typ.kind == kind })
}

// findPlace returns a path to anything that the iteration may write as a whole.
func (s *scope) findPlace() (path, bool) {
	kind := structData
	if !s.oneIn(5) {
		kind = pickFrom(s.writer, s.pool).kind
	}
	return s.find(func(at spot) bool { return at.writable && at.typ.kind == kind && at.typ.canCopy() })
}

// findValue returns a path to a value that the iteration may store in its realm.
func (s *scope) findValue(t *dataType) (path, bool) {
	return s.find(func(at spot) bool {
		isCapturedFunc := t.kind == funcData && !at.inHost
		return at.typ == t && (at.writable || !t.isBound()) && !isCapturedFunc
	})
}

// Each of the following writes one statement, and reports whether it has found what that takes.

func (s *scope) setNumber() bool {
	p, ok := s.findWritable(numberData)
	if ok {
		s.at(fmt.Sprintf("%s %s %s(h >> 50)", p.text, s.choose("= +="), p.typ.name), p)
	}
	return ok
}

func (s *scope) assign() bool {
	to, ok := s.findPlace()
	if !ok {
		return false
	}
	from, ok := s.findValue(to.typ)
	if !ok || from.text == to.text {
		return false
	}
	s.at(to.text+" = "+from.text, to, from)
	return true
}

func (s *scope) swap() bool {
	a, ok := s.findPlace()
	if !ok {
		return false
	}
	b, ok := s.find(func(at spot) bool { return at.writable && at.typ == a.typ && at.text != a.text })
	if ok {
		s.at(fmt.Sprintf("%s, %s = %[2]s, %[1]s", a.text, b.text), a, b)
	}
	return ok
}

func (s *scope) setZero() bool {
	p, ok := s.findPlace()
	if ok {
		s.at(fmt.Sprintf("if h%%4 == 0 { var zero %s; %s = zero }", p.typ.name, p.text), p)
	}
	return ok
}

func (s *scope) takeAddress() bool {
	to, ok := s.findWritable(pointerData)
	if !ok {
		return false
	}
	of, ok := s.find(func(at spot) bool { return at.typ == to.typ.elem && at.inHost && (at.writable || !to.typ.own) })
	if ok {
		s.at(to.text+" = &"+of.text, to, of)
	}
	return ok
}

func (s *scope) reslice() bool {
	to, ok := s.findWritable(sliceData)
	if !ok {
		return false
	}
	from, ok := s.find(func(at spot) bool {
		if at.typ.kind == arrayData {
			return at.typ.elem == to.typ.elem && at.inHost && (at.writable || !to.typ.own)
		}
		return at.typ.kind == sliceData && at.typ.elem == to.typ.elem && (at.target("").writable || !to.typ.own)
	})
	if ok {
		const format = "lo, hi, end := cuts(h, %s(%s)); _ = end; %s = []%s(%[2]s[%[5]s])"
		s.at(fmt.Sprintf(format, s.choose("len cap"), from.text, to.text, to.typ.elem.name,
			s.choose("lo:hi lo:hi:end")), to, from)
	}
	return ok
}

func (s *scope) cutString() bool {
	to, ok := s.findWritable(stringData)
	if !ok {
		return false
	}
	from, ok := s.findValue(to.typ)
	if ok {
		s.at(fmt.Sprintf("lo, _, hi := cuts(h, len(%s)); %s = %[1]s[lo:hi]", from.text, to.text), to, from)
	}
	return ok
}

// changeSlice appends to a slice that has room, or copies into one.
func (s *scope) changeSlice() bool {
	to, ok := s.find(func(at spot) bool {
		return at.typ.kind == sliceData && at.target("").writable && at.typ.canCopy() && at.typ.elem.canCopy()
	})
	if !ok {
		return false
	}
	if s.oneIn(2) {
		from, ok := s.findValue(to.typ.elem)
		if ok {
			s.at(fmt.Sprintf("if s := %s; len(s) < cap(s) { %[1]s = append(s, %s) }", to.text, from.text), to, from)
		}
		return ok
	}
	from, ok := s.find(func(at spot) bool {
		sameElements := at.typ.kind == sliceData && at.typ.elem == to.typ.elem
		return sameElements && (at.target("").writable || !at.typ.elem.isBound())
	})
	if ok {
		s.at(fmt.Sprintf("h += uint64(copy(%s, %s))", to.text, from.text), to, from)
	}
	return ok
}

// callWriter calls a method or a closure that writes in the iteration's realm.
func (s *scope) callWriter() bool {
	if s.calls == "" {
		return false
	}
	p, ok := s.find(func(at spot) bool {
		return at.writable && at.typ.own && (at.typ.kind == interfaceData || at.typ.kind == funcData)
	})
	switch {
	case ok && p.typ.kind == funcData:
		s.at(fmt.Sprintf("if f := %s; f != nil { f(h) }", p.text), p)
	case ok:
		s.at(fmt.Sprintf("if w := %s; w != nil { w.write(h) }", p.text), p)
	}
	return ok
}
