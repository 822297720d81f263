package fuzz

// heapPrelude has what the rules in [heapKinds] call. Much of it is not inlined, so that a batch compiles it once.
const heapPrelude = `package main

import (
	"math"
	"runtime"

	"github.com/weft-gpu/weft/gpu"
	"github.com/weft-gpu/weft/internal/testing/fuzz"
)

// size is mostly small. That many words may also be past the room in the frame, or past a slot of 4 or 32 KiB.
//
//weft:noinline
func size(x int) int {
	switch x >> 3 & 31 {
	case 1, 2, 3, 4:
		return 60 + x&7
	case 5, 6:
		return 508 + x&7
	case 7:
		return 4092 + x&7
	}
	return 1 + x&7
}

func trips(x int) int             { return x & 3 }
func in[T any](s []T, x int) int  { return x & 0xffff * len(s) >> 16 }
func word(x int) string           { return "one€\xfftwo"[x&3:][:x>>2&3*2] }
func short(s string) string       { return s[:min(len(s), 40)] }
func ratio(x int) float32         { return float32(x&3-1) / float32(x>>2&3-1) }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

//weft:noinline
func same[T any](x T) T { return x }

//weft:noinline
func put[T any](to *T, x T) { *to = x }

//weft:noinline
func swap(p, q **int) { *p, *q = *q, *p }

//weft:noinline
func add(p *int, x int) { *p += x }

//weft:noinline
func fresh(x int) *int { return &x }

//weft:noinline
func boxed(x int) any { return pair{1, x} }

//weft:noinline
func ramp(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] += i
	}
	return s
}

//weft:noinline
func counter[T any](n int) func(T) int { return func(T) int { n++; return n } }

func reader[T any](p *int) func(T) int { return func(T) int { return *p } }

type cell[T any] struct{ p *int }

func (c cell[T]) next(T) int { *c.p += 2; return *c.p }

type pair struct {
	small int8
	large int
}

func (p pair) digest() int { return p.large*7 + int(p.small) + 1 }

type node struct {
	next *node
	key  int
	ref  *int
}

func (n *node) after() *node { return pick(n.next == nil, n, n.next) }

//weft:noinline
func (n *node) link(other *node) { n.next, other.next = other, n.next }

//weft:noinline
func chain(n *node, length int) *node {
	for i := range length {
		n = &node{n, i, &i}
	}
	return n
}

// digest stops early, as the nodes may form a ring.
//
//weft:noinline
func (n *node) digest() (h int) {
	for left := 80; n != nil && left > 0; n, left = n.next, left-1 {
		h = h*31 + n.key*5 + *n.ref
	}
	return h
}

//weft:noinline
func sum[T int | int16 | byte](s []T) (h int) {
	for _, x := range s {
		h = h*31 + int(x) + 1
	}
	return h
}

//weft:noinline
func spell(s string) (h int) {
	for i := range len(s) {
		h = h*31 + int(s[i]) + 1
	}
	return h
}

//weft:noinline
func unbox(box any) int {
	switch x := box.(type) {
	case nil:
		return 0
	case int:
		return x + 1
	case *int:
		return *x + 2
	case pair:
		return x.digest()
	case *node:
		return x.digest()
	case node:
		return x.key + *x.ref
	case string:
		return spell(x)
	case []int:
		return sum(x)
	}
	return 3
}

//weft:noinline
func caught(r any) int {
	if _, ok := r.(runtime.Error); ok {
		return 4
	}
	return unbox(r)
}

func rescue(h *int) { *h = *h*31 + caught(recover()) }

// tooDeep recovers nothing, as it is not the deferred function itself.
func tooDeep() any { return recover() }
`
