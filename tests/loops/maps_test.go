package loops_test

import (
	"maps"
	"math"
	"reflect"
	"testing"

	"github.com/weft-gpu/weft"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

type city struct {
	visits int
	roads  map[*city]float32
}

type place struct {
	name string
	x    float32
	near *city
}

type atlas struct {
	byName  map[string]*city
	byPlace map[place][20]int
	same    map[string]*city
	none    map[string]*city
	ignored map[chan int]func()
}

func newAtlas() (*atlas, []*city) {
	cities := []*city{{}, {}, {}}
	for i, c := range cities {
		c.roads = map[*city]float32{cities[(i+1)%3]: float32(i + 1), c: 100}
	}
	a := &atlas{
		byName:  map[string]*city{"a": cities[0], "b": cities[1], "c": cities[2]},
		byPlace: map[place][20]int{{"a", 0, cities[0]}: {19: 5}, {"b", float32(math.NaN()), cities[1]}: {19: 6}},
		ignored: map[chan int]func(){make(chan int): func() {}},
	}
	a.same = a.byName
	return a, cities
}

func TestMapsOfTheHost(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		a, cities := newAtlas()
		large := map[int32]int16{} // which is not copied into the image
		for i := range int32(5000) {
			large[3*i] = int16(i)
		}
		tree := map[any]any{1: map[string]int{"a": 4}, "b": map[int]int{1: 5}, cities[2]: 6, [1]any{cities[0]}: 7}
		out, zero := make([][6]int, 3), float32(math.Copysign(0, -1))

		each(3, func(i int) {
			name := "abc"[i : i+1]
			c := a.byName[name]
			c.visits += int(c.roads[cities[(i+1)%3]])
			out[i][0] = a.byPlace[place{name, zero, c}][19] + len(a.none) + len(a.same)
			for k := range int32(15000) {
				out[i][1] += int(large[k+int32(i)])
			}
			for to, length := range c.roads {
				out[i][2] += len(to.roads) * int(length)
			}
			for _, key := range [...]any{i, name, c, [1]any{c}} {
				switch v := tree[key].(type) {
				case map[string]int:
					out[i][3] += v["a"]
				case map[int]int:
					out[i][3] += 10 * v[1]
				case int:
					out[i][3] += 100 * v
				}
			}
			own := maps.Clone(a.byName)
			own["d"] = c
			delete(own, "a")
			out[i][4] = len(own) + len(own["d"].roads)
		})
		return []any{out, cities[0].visits, cities[1].visits, cities[2].visits}
	})
}

func TestMapComesBackAsItself(t *testing.T) {
	likePlainLoop(t, func(each each) any {
		a, _ := newAtlas()
		each(1, func(int) { a.none, a.same = a.same, nil })
		return []bool{reflect.ValueOf(a.none).Pointer() == reflect.ValueOf(a.byName).Pointer(), a.same == nil}
	})
}

func TestMapsThatAreChanged(t *testing.T) {
	t.Parallel()
	a, cities := newAtlas()
	dev, out := weft.Simulator(), make([]int, 1)
	WantError(t, dev.Each(1, func(i int) { clear(cities[i].roads) }), "may change cities[].roads", "map of the host")

	var held any = a.byName
	WantError(t, dev.Each(1, func(int) { maps.Copy(held.(map[string]*city), a.same) }), "may change held")

	// A closure's own map is not taken for the host's, though both are captured and have one type.
	names := a.byName
	OK(t, dev.Each(1, func(i int) {
		own := map[string]*city{}
		func() { own["a"] = names["b"] }()
		out[i] = len(own)
	}))
}

func TestMapsInQueuedLoops(t *testing.T) {
	t.Parallel()
	OnDevices(t, func(t *testing.T, dev *weft.Device) {
		s, y := newStream(t, dev), upload(t, dev, make([]float32, 3))
		a, _ := newAtlas()
		release := make(chan bool)
		if dev.Properties().Simulated {
			OK(t, s.Callback(func() { <-release }))
		}
		OK(t, s.Each(3, func(i int) { y.Elems()[i] = a.byName["abc"[i:i+1]].roads[a.same["b"]] }))
		clear(a.byName["a"].roads)
		clear(a.byName)
		close(release)
		OK(t, s.Wait(t.Context()))
		Same(t, Must(y.Download())(t), []float32{1, 100, 0})
	})
}

func TestMapsInMirror(t *testing.T) {
	t.Parallel()
	Everywhere(t, func(t *testing.T, dev *weft.Device) {
		a, cities := newAtlas()
		mirror := Must(weft.NewMirror(dev, a))(t)
		defer func() { OK(t, mirror.Free()) }()
		names := a.byName
		body := func(i int) {
			c := names["abc"[i:i+1]]
			c.visits += int(c.roads[a.same["b"]])
		}
		OK(t, dev.Each(3, body))
		OK(t, mirror.Fetch())
		cities[2].roads[cities[1]] = 7
		OK(t, mirror.Refresh())
		OK(t, dev.Each(3, body))
		OK(t, mirror.Fetch())
		Same(t, []int{cities[0].visits, cities[1].visits, cities[2].visits}, []int{2, 200, 7})
	})
}
