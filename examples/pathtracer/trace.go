package main

import (
	"cmp"
	"image/color"
	"math"
	"slices"
)

// Vec is a point, a direction or a colour.
type Vec struct{ X, Y, Z float32 }

func (a Vec) Add(b Vec) Vec       { return Vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
func (a Vec) Sub(b Vec) Vec       { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }
func (a Vec) Mul(b Vec) Vec       { return Vec{a.X * b.X, a.Y * b.Y, a.Z * b.Z} }
func (a Vec) Min(b Vec) Vec       { return Vec{min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)} }
func (a Vec) Max(b Vec) Vec       { return Vec{max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)} }
func (a Vec) Scale(s float32) Vec { return Vec{a.X * s, a.Y * s, a.Z * s} }
func (a Vec) Dot(b Vec) float32   { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }
func (a Vec) Unit() Vec           { return a.Scale(1 / sqrt(a.Dot(a))) }
func (a Vec) Reflect(n Vec) Vec   { return a.Sub(n.Scale(2 * a.Dot(n))) }
func (a Vec) Cross(b Vec) Vec     { return Vec{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X} }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Random is a generator of random numbers. Each pixel has its own, so the order of the pixels does not matter.
type Random uint64

// Float returns a number from 0 up to 1.
func (r *Random) Float() float32 {
	*r += 0x9e3779b97f4a7c15
	x := (*r ^ *r>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float32(uint32(x>>40)) / (1 << 24)
}

// InBall returns a point within 1 of the origin.
func (r *Random) InBall() Vec {
	for {
		p := Vec{2*r.Float() - 1, 2*r.Float() - 1, 2*r.Float() - 1}
		if square := p.Dot(p); square > 0 && square < 1 {
			return p
		}
	}
}

// Ray is a half line, whose direction has the length 1.
type Ray struct{ Origin, Direction Vec }

// Bounce is a ray that meets a surface, and the random numbers that decide where it goes next.
type Bounce struct {
	Point, Direction Vec
	Normal           Vec     // points out of the sphere
	Jitter           Vec     // within 1 of the origin
	Chance           float32 // from 0 up to 1
}

// Material says in which direction a ray goes on, and how much of each colour it keeps.
type Material interface {
	Scatter(b Bounce) (direction, tint Vec)
}

// Matte scatters light in all directions.
type Matte struct{ Colour Vec }

func (m Matte) Scatter(b Bounce) (direction, tint Vec) {
	return b.Normal.Add(b.Jitter.Unit().Scale(0.999)), m.Colour // a little less than 1, so that the sum is never 0
}

// Tiles is a floor of two colours.
type Tiles struct{ Even, Odd Matte }

func (t *Tiles) Scatter(b Bounce) (direction, tint Vec) {
	if int(math.Floor(float64(b.Point.X))+math.Floor(float64(b.Point.Z)))%2 == 0 {
		return t.Even.Scatter(b)
	}
	return t.Odd.Scatter(b)
}

// Metal mirrors, the more sharply the less rough it is.
type Metal struct {
	Colour    Vec
	Roughness float32
}

func (m *Metal) Scatter(b Bounce) (direction, tint Vec) {
	return b.Direction.Reflect(b.Normal).Add(b.Jitter.Scale(m.Roughness)), m.Colour
}

// Glass is an index of refraction.
type Glass float32

func (g Glass) Scatter(b Bounce) (direction, tint Vec) {
	normal, ratio := b.Normal, 1/float32(g)
	if b.Direction.Dot(normal) > 0 { // the ray is on its way out
		normal, ratio = normal.Scale(-1), float32(g)
	}
	cosIn := -b.Direction.Dot(normal)
	cosOutSquared := 1 - ratio*ratio*(1-cosIn*cosIn)

	// Schlick's approximation gives the share of the light that is mirrored.
	headOn, slant := (1-ratio)*(1-ratio)/((1+ratio)*(1+ratio)), 1-cosIn
	mirrored := headOn + (1-headOn)*slant*slant*slant*slant*slant
	if cosOutSquared < 0 || b.Chance < mirrored {
		return b.Direction.Reflect(normal), Vec{1, 1, 1}
	}
	return b.Direction.Scale(ratio).Add(normal.Scale(ratio*cosIn - sqrt(cosOutSquared))), Vec{1, 1, 1}
}

// Sphere is the one shape.
type Sphere struct {
	Centre   Vec
	Radius   float32
	Material Material
}

// Hit returns how far along a ray the sphere is.
func (s *Sphere) Hit(r Ray) (distance float32, ok bool) {
	const near = 0.005 // rounding must not let a ray hit the surface that it has just left
	to := s.Centre.Sub(r.Origin)
	along := to.Dot(r.Direction)
	square := along*along - to.Dot(to) + s.Radius*s.Radius
	if square < 0 {
		return 0, false
	}
	half := sqrt(square)
	if along-half > near {
		return along - half, true
	}
	return along + half, along+half > near
}

// Node is a box in a tree of boxes. It holds either a sphere or two smaller boxes.
type Node struct {
	Low, High   Vec
	Sphere      *Sphere
	Left, Right *Node
}

// NewTree returns a tree of some spheres, which it reorders.
func NewTree(spheres []*Sphere) *Node {
	if len(spheres) == 1 {
		s := spheres[0]
		corner := Vec{s.Radius, s.Radius, s.Radius}
		return &Node{Low: s.Centre.Sub(corner), High: s.Centre.Add(corner), Sphere: s}
	}

	low, high := spheres[0].Centre, spheres[0].Centre
	for _, s := range spheres {
		low, high = low.Min(s.Centre), high.Max(s.Centre)
	}
	axis := Vec{X: 1} // the spheres lie on a floor, so there is no use in splitting by height
	if high.Z-low.Z > high.X-low.X {
		axis = Vec{Z: 1}
	}
	slices.SortFunc(spheres, func(a, b *Sphere) int { return cmp.Compare(a.Centre.Dot(axis), b.Centre.Dot(axis)) })
	return Join(NewTree(spheres[:len(spheres)/2]), NewTree(spheres[len(spheres)/2:]))
}

// Join returns the box around two others.
func Join(left, right *Node) *Node {
	return &Node{Low: left.Low.Min(right.Low), High: left.High.Max(right.High), Left: left, Right: right}
}

// Hit returns the first sphere on a ray, or nil.
func (n *Node) Hit(r Ray) (first *Sphere, distance float32) {
	distance = math.MaxFloat32
	inverse := Vec{1 / r.Direction.X, 1 / r.Direction.Y, 1 / r.Direction.Z}
	pending := [24]*Node{n} // enough for a million spheres
	for count := 1; count > 0; {
		count--
		node := pending[count]
		a, b := node.Low.Sub(r.Origin).Mul(inverse), node.High.Sub(r.Origin).Mul(inverse)
		in, out := a.Min(b), a.Max(b)
		if max(in.X, in.Y, in.Z, 0) > min(out.X, out.Y, out.Z, distance) {
			continue
		}
		if node.Sphere == nil {
			pending[count], pending[count+1] = node.Left, node.Right
			count += 2
		} else if d, ok := node.Sphere.Hit(r); ok && d < distance {
			first, distance = node.Sphere, d
		}
	}
	return first, distance
}

// Camera looks through a grid of pixels, whose first is at Corner, as seen from the eye.
type Camera struct{ Eye, Corner, Right, Down Vec }

// NewCamera returns one that has target in the middle of its picture.
func NewCamera(eye, target Vec, width, height int) Camera {
	pixel := 0.36 / float32(height)
	ahead := target.Sub(eye).Unit()
	right := ahead.Cross(Vec{Y: 1}).Unit().Scale(pixel)
	down := ahead.Cross(right)
	corner := ahead.Sub(right.Scale(float32(width) / 2)).Sub(down.Scale(float32(height) / 2))
	return Camera{eye, corner, right, down}
}

// Ray returns the ray through a point of the picture.
func (c *Camera) Ray(x, y float32) Ray {
	return Ray{c.Eye, c.Corner.Add(c.Right.Scale(x)).Add(c.Down.Scale(y)).Unit()}
}

// Scene is all that decides a picture.
type Scene struct {
	World   *Node
	Camera  Camera
	Samples int // for each pixel
}

// NewScene returns three large spheres among some hundreds of small ones.
func NewScene(width, height, samples int) *Scene {
	large := []*Sphere{
		{Vec{-4, 1, 0}, 1, Matte{Vec{0.7, 0.2, 0.1}}},
		{Vec{0, 1, 0}, 1, Glass(1.5)},
		{Vec{4, 1, 0}, 1, &Metal{Colour: Vec{0.8, 0.7, 0.5}}},
	}

	var random Random
	var small []*Sphere
	for i := range 22 * 22 {
		centre := Vec{float32(i%22-11) + 0.6*random.Float(), 0.2, float32(i/22-11) + 0.6*random.Float()}
		colour := Vec{random.Float(), random.Float(), random.Float()}
		var material Material = Matte{colour.Mul(colour)}
		if kind := random.Float(); kind < 0.1 {
			material = Glass(1.5)
		} else if kind < 0.3 {
			material = &Metal{colour.Scale(0.5).Add(Vec{0.5, 0.5, 0.5}), 0.4 * random.Float()}
		}
		small = append(small, &Sphere{centre, 0.2, material})
	}

	floor := &Sphere{Vec{Y: -300}, 300, &Tiles{Matte{Vec{0.7, 0.7, 0.7}}, Matte{Vec{0.3, 0.35, 0.3}}}}
	for _, s := range slices.Concat(large, small) { // each is set down on the curved floor
		s.Centre = floor.Centre.Add(s.Centre.Sub(floor.Centre).Unit().Scale(floor.Radius + s.Radius))
	}
	world := Join(NewTree(small), NewTree(append(large, floor)))
	return &Scene{world, NewCamera(Vec{13, 2, 3}, Vec{Y: 0.3}, width, height), samples}
}

// Trace returns the light that comes back along a ray.
func (s *Scene) Trace(r Ray, random *Random) Vec {
	const maxBounces = 12
	kept := Vec{1, 1, 1}
	for range maxBounces {
		sphere, distance := s.World.Hit(r)
		if sphere == nil {
			up := (r.Direction.Y + 1) / 2
			return kept.Mul(Vec{1 - 0.5*up, 1 - 0.3*up, 1}) // the sky
		}
		point := r.Origin.Add(r.Direction.Scale(distance))
		normal := point.Sub(sphere.Centre).Scale(1 / sphere.Radius)
		direction, tint := sphere.Material.Scatter(Bounce{point, r.Direction, normal, random.InBall(), random.Float()})
		r, kept = Ray{point, direction.Unit()}, kept.Mul(tint)
	}
	return Vec{}
}

// Pixel returns the colour of one pixel.
func (s *Scene) Pixel(x, y int) color.RGBA {
	var sum Vec
	for sample := range s.Samples {
		random := Random(sample<<32 | y<<16 | x) // a path that rounding has changed does not change the later ones
		ray := s.Camera.Ray(float32(x)+random.Float(), float32(y)+random.Float())
		sum = sum.Add(s.Trace(ray, &random))
	}
	level := func(light float32) uint8 { return uint8(255*sqrt(min(light/float32(s.Samples), 1)) + 0.5) }
	return color.RGBA{level(sum.X), level(sum.Y), level(sum.Z), 255}
}
