package each

import (
	"fmt"
	"slices"
	"time"
)

// ratio is a time of Each, and that of what it is held against.
type ratio struct {
	name      string
	own, peer time.Duration
	target    float64 // the most that own should be of peer
}

func (r ratio) value() float64 { return r.own.Seconds() / r.peer.Seconds() }

func (r ratio) isMet() bool { return r.value() <= r.target }

// String returns the cells of a table's row that follow the name.
func (r ratio) String() string {
	verdict := "met"
	if !r.isMet() {
		verdict = "MISSED"
	}
	return fmt.Sprintf("%s | %s | %.2f | %.2f, %s", brief(r.own), brief(r.peer), r.value(), r.target, verdict)
}

// brief returns a time with four digits.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d >= 10_000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}

// table returns ratios in Markdown, given the titles of the first three columns.
func table(name, own, peer string, ratios []ratio) string {
	text := fmt.Sprintf("| %s | %s | %s | Ratio | Target |\n|---|--:|--:|--:|---|\n", name, own, peer)
	for _, r := range ratios {
		text += fmt.Sprintf("| %s | %v |\n", r.name, r)
	}
	return text
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
