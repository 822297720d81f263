package host

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weft-gpu/weft/internal/abi/strided"
)

// View is a strided view of a buffer. B is the buffer's public type, *weft.Buffer[T].
//
// Package strided does the arithmetic, as it does for the views in a kernel, and panics on a mistake. A View keeps
// that as an error instead, and then ignores further changes. So calls can be chained, and checked once.
type View[B any] struct {
	buffer B
	layout strided.Layout // it always has three axes; the view's own are the last ones
	rank   int            // how many axes the view has; 0 in the zero value
	err    error          // the first mistake
}

// ViewParts is a view that has been taken apart.
type ViewParts struct {
	Buffer any // a *weft.Buffer[T]
	Layout strided.Layout
	Rank   int
	Err    error // if it is not nil, the view must not be used
}

// NewView returns a view of the first elements of a buffer of the given length, row by row.
func NewView[B any](buffer B, length int, shape ...int) View[B] {
	v := View[B]{buffer: buffer, rank: len(shape)}
	layout, err := catchMistake(func() strided.Layout { return strided.Dense(length, padShape(shape)) })
	if err != nil {
		v.err = fmt.Errorf("shape %v over %d elements: %s", shape, length, err.Error())
		return v
	}
	v.layout = layout
	return v
}

// ViewOf returns a view of three axes, for Weft's own library. The layout must lie within the buffer.
func ViewOf[B any](buffer B, layout strided.Layout) View[B] {
	return View[B]{buffer: buffer, layout: layout, rank: strided.MaxRank}
}

// padShape gives a shape three axes, by putting some of length 1 in front: [4 5] becomes [1 4 5].
// Like package strided, it panics on a mistake.
func padShape(shape []int) [strided.MaxRank]int {
	if len(shape) < 1 || len(shape) > strided.MaxRank {
		panic("a view has one to three axes")
	}
	padded := [strided.MaxRank]int{1, 1, 1}
	copy(padded[strided.MaxRank-len(shape):], shape)
	return padded
}

// catchMistake calls compute, and returns its panic as an error.
func catchMistake(compute func() strided.Layout) (layout strided.Layout, err error) {
	defer func() {
		if r := recover(); r != nil {
			text := strings.TrimPrefix(fmt.Sprint(r), "runtime error: ")
			err = errors.New(strings.TrimPrefix(text, "gpu: "))
		}
	}()
	return compute(), nil
}

// change gives v the layout that compute returns. Method and args are the call that asks for it, for the error.
func (v View[B]) change(method string, args []int, compute func() strided.Layout) View[B] {
	if v.err != nil {
		return v
	}
	layout, err := catchMistake(compute)
	if err != nil {
		v.err = fmt.Errorf("%s%v of shape %v: %s", method, args, v.Shape(), err.Error())
		return v
	}
	v.layout = layout
	return v
}

// Err returns the first mistake in making the view, or nil.
func (v View[B]) Err() error { return failure(v.err, "making a view") }

// Shape returns the length of each axis.
func (v View[B]) Shape() []int { return v.layout.Shape[strided.MaxRank-v.rank:] }

// Len returns the number of elements.
func (v View[B]) Len() int { return v.layout.Len() }

// Slice keeps the indices from lo up to hi along an axis.
func (v View[B]) Slice(axis, lo, hi int) View[B] {
	return v.change("Slice", []int{axis, lo, hi}, func() strided.Layout {
		return v.layout.Slice(strided.Axis(v.rank, axis), lo, hi)
	})
}

// Step keeps every nth index along an axis.
func (v View[B]) Step(axis, n int) View[B] {
	return v.change("Step", []int{axis, n}, func() strided.Layout {
		return v.layout.Step(strided.Axis(v.rank, axis), n)
	})
}

// SwapAxes exchanges two axes.
func (v View[B]) SwapAxes(a, b int) View[B] {
	return v.change("SwapAxes", []int{a, b}, func() strided.Layout {
		return v.layout.Swap(strided.Axis(v.rank, a), strided.Axis(v.rank, b))
	})
}

// Transpose reverses the order of the axes. With at most three, that is to exchange the first and the last.
func (v View[B]) Transpose() View[B] { return v.SwapAxes(0, v.rank-1) }

// Reshape gives the same elements, row by row, another shape.
func (v View[B]) Reshape(shape []int) View[B] {
	reshaped := v.change("Reshape", shape, func() strided.Layout {
		return v.layout.Reshape(padShape(shape))
	})
	if reshaped.err == nil {
		reshaped.rank = len(shape)
	}
	return reshaped
}

// Parts takes the view apart.
func (v View[B]) Parts() ViewParts {
	parts := ViewParts{Buffer: v.buffer, Layout: v.layout, Rank: v.rank, Err: v.err}
	if v.rank == 0 {
		parts.Err = errors.New("it was not made by View1, View2 or View3")
	}
	return parts
}
