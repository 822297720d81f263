package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// drawChart returns an SVG of each side's time over the first's, on a logarithmic axis.
func drawChart(sides []side) string {
	const left, middle, perDoubling, bar, top = 110, 330, 110, 9, 40
	colours := []string{"#1f6feb", "#9ec5fe", "#d29922"}
	others := sides[1:]
	row := bar*len(others) + 10
	bottom := top + row*len(sides[0].results)
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="660" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
`, bottom+44)
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(&out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(words))
	}
	box := func(x, y, width, height float64, colour string) {
		fmt.Fprintf(&out, "<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\" fill=\"%s\"/>\n", x, y, width, height, colour)
	}
	for _, ratio := range []float64{0.25, 0.5, 1, 2, 4} {
		x := middle + perDoubling*math.Log2(ratio)
		box(x, top-4, 1, float64(bottom-top), "#ccc")
		text(x, float64(bottom+12), "middle", fmt.Sprint(ratio))
	}
	text(middle, float64(bottom+32), "middle", "time over "+sides[0].name+"; left is faster")
	for k, s := range others {
		box(float64(left+150*k), 12, 10, 10, colours[k])
		text(float64(left+150*k+16), 21, "start", s.name)
		for i, base := range sides[0].results {
			length := perDoubling * math.Log2(s.results[i].milliseconds/base.milliseconds)
			box(middle+min(length, 0), float64(top+i*row+k*bar), max(math.Abs(length), 1), bar-1, colours[k])
		}
	}
	for i, base := range sides[0].results {
		text(left-10, float64(top+i*row+row/2), "end", base.name)
	}
	return out.String() + "</svg>\n"
}
