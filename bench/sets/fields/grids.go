package fields

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/bench/pair"
	"github.com/weft-gpu/weft/gpu"
)

// Heat3D lets heat spread for one step. The cells on the faces keep their temperature.
func Heat3D(t gpu.Thread, rate float32, in, out gpu.View3[float32]) {
	p := t.Global()
	nz, ny, nx := in.Shape()
	if p.X >= nx || p.Y >= ny || p.Z >= nz {
		return
	}
	v := in.At(p.Z, p.Y, p.X)
	if p.X > 0 && p.X < nx-1 && p.Y > 0 && p.Y < ny-1 && p.Z > 0 && p.Z < nz-1 {
		around := in.At(p.Z, p.Y, p.X-1) + in.At(p.Z, p.Y, p.X+1) +
			in.At(p.Z, p.Y-1, p.X) + in.At(p.Z, p.Y+1, p.X) +
			in.At(p.Z-1, p.Y, p.X) + in.At(p.Z+1, p.Y, p.X)
		v += rate * (around - 6*v)
	}
	out.Set(p.Z, p.Y, p.X, v)
}

func heat3D(m *pair.Memory) pair.Job {
	nx, ny, nz := m.Size(512, 36), m.Size(512, 6), m.Size(384, 5)
	rate := float32(0.1)
	in := pair.Floats(m, 1, nx*ny*nz, 0, 1)
	out := pair.Zeros[float32](m, nx*ny*nz)
	return pair.Job{
		Kernel:   Heat3D,
		Shape:    pair.Bricks(nx, ny, nz),
		Args:     []any{rate, weft.View3(in, nz, ny, nx), weft.View3(out, nz, ny, nx)},
		TwinArgs: []any{nx, ny, nz, rate, in, out},
		Outputs:  []pair.Output{pair.Near[float32](m, out, 1e-6, 0)},
	}
}

// secondDerivative weighs the cells at each distance along an axis, for an error of the eighth order.
var secondDerivative = [5]float32{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560}

// Wave3D moves a wave on by one step, in a periodic box with at least four cells along each axis.
func Wave3D(t gpu.Thread, nx, ny, nz int, courant2 float32, before, now, next []float32) {
	x, y, z := t.Global().X, t.Global().Y, t.Global().Z
	if x >= nx || y >= ny || z >= nz {
		return
	}
	at := func(x, y, z int) float32 { return now[(z*ny+y)*nx+x] }
	laplacian := 3 * secondDerivative[0] * at(x, y, z)
	for d := 1; d < len(secondDerivative); d++ {
		around := at((x+d)%nx, y, z) + at((x-d+nx)%nx, y, z) +
			at(x, (y+d)%ny, z) + at(x, (y-d+ny)%ny, z) +
			at(x, y, (z+d)%nz) + at(x, y, (z-d+nz)%nz)
		laplacian += secondDerivative[d] * around
	}
	i := (z*ny+y)*nx + x
	next[i] = 2*now[i] - before[i] + courant2*laplacian
}

func wave3D(m *pair.Memory) pair.Job {
	nx, ny, nz := m.Size(384, 36), m.Size(320, 6), m.Size(320, 5)
	courant2 := float32(0.1)
	before := pair.Floats(m, 1, nx*ny*nz, -1, 1)
	now := pair.Floats(m, 2, nx*ny*nz, -1, 1)
	next := pair.Zeros[float32](m, nx*ny*nz)
	return pair.Job{
		Kernel:  Wave3D,
		Shape:   pair.Bricks(nx, ny, nz),
		Args:    []any{nx, ny, nz, courant2, before, now, next},
		Outputs: []pair.Output{pair.Near[float32](m, next, 1e-5, 0)},
	}
}

// Vec is a position, a velocity or a force.
type Vec struct{ X, Y, Z float32 }

// Advect3D carries smoke along a flow: each cell takes what was upstream of it a time dt ago.
func Advect3D(t gpu.Thread, dt float32, flow gpu.View3[Vec], in, out gpu.View3[float32]) {
	x, y, z := t.Global().X, t.Global().Y, t.Global().Z
	nz, ny, nx := in.Shape()
	if x >= nx || y >= ny || z >= nz {
		return
	}
	v := flow.At(z, y, x)
	x0, x1, fx := between(float32(x)-dt*v.X, nx)
	y0, y1, fy := between(float32(y)-dt*v.Y, ny)
	z0, z1, fz := between(float32(z)-dt*v.Z, nz)
	sample := func(plane gpu.View2[float32]) float32 {
		top := lerp(plane.At(y0, x0), plane.At(y0, x1), fx)
		bottom := lerp(plane.At(y1, x0), plane.At(y1, x1), fx)
		return lerp(top, bottom, fy)
	}
	out.Set(z, y, x, lerp(sample(in.Plane(z0)), sample(in.Plane(z1)), fz))
}

func advect3D(m *pair.Memory) pair.Job {
	nx, ny, nz := m.Size(384, 36), m.Size(320, 6), m.Size(320, 5)
	dt := float32(0.5) // its products are exact, so a position is the same whether or not they are fused with a sum
	flow := pair.Fill(m, nx*ny*nz, func(i int) Vec {
		return Vec{4*pair.Unit(1, i) - 1, 2*pair.Unit(2, i) - 1, pair.Unit(3, i)}
	})
	in := pair.Floats(m, 4, nx*ny*nz, 0, 1)
	out := pair.Zeros[float32](m, nx*ny*nz)
	return pair.Job{
		Kernel:   Advect3D,
		Shape:    pair.Bricks(nx, ny, nz),
		Args:     []any{dt, weft.View3(flow, nz, ny, nx), weft.View3(in, nz, ny, nx), weft.View3(out, nz, ny, nx)},
		TwinArgs: []any{nx, ny, nz, dt, flow, in, out},
		Outputs:  []pair.Output{pair.Near[float32](m, out, 1e-5, 0)},
	}
}
