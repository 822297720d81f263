//go:build go1.27

package closures_test

import "testing"

func (p point) scaled[T number](by T) T { return T(p.x) * by }

func (b box[T]) with[U any](u U) func() { return func() { sink = []any{u, b} } }

func (b *box[T]) zero[U any]() { sink = new(U) }

func scaledOf[T number](p point) func(T) T { return p.scaled[T] }

func TestGenericMethods(t *testing.T) {
	p := point{1, 2}
	want(t, p.scaled[meters], "(point).scaled[meters]$bound recv={1 2}")
	want(t, scaledOf[seconds](p), "(point).scaled[seconds]$bound recv={1 2}")
	want(t, (&box[meters]{3}).zero[seconds], "(*box[meters]).zero[seconds]$bound recv=&{3}")
	want(t, box[meters]{4}.with(seconds(5)), "(box[meters]).with$ u=5 b={4}")
}
