package abi

import (
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Problem is one thing that a GPU cannot do. It has the fields of weft.Problem.
type Problem struct {
	Pos            token.Position
	Reason, Advice string
	Chain          []runtime.Frame // the calls that lead there, innermost first
}

// ProblemsText lists problems for the user, starting with a new line. It gives each reason once, with all the places
// that have it. Reasons that share their advice and their calls come together, before those:
//
//	blur.go:31:12: channels need the Go scheduler
//		also at blur.go:32, blur.go:40
//		threads meet through shared memory, Sync and atomics
//		in main.neighbours, called from main.blur at blur.go:14
//	blur.go:35:9: sync.(*Mutex).Lock needs the Go runtime or the operating system
//	blur.go:37:11: sync.(*Mutex).Unlock needs the Go runtime or the operating system
//		threads meet through shared memory, Sync and atomics
//		in main.blur
func ProblemsText(problems []Problem) string {
	causes := groupBy(problems, func(p Problem) [2]string { return [2]string{p.Reason, p.Advice} })
	remedies := groupBy(causes, func(alike []Problem) string { return adviceAndCalls(alike[0]) })

	var text strings.Builder
	for _, causes := range remedies {
		for _, alike := range causes {
			text.WriteString(reasonAndPlaces(alike))
		}
		text.WriteString(adviceAndCalls(causes[0][0]))
	}
	return text.String()
}

// groupBy gathers the items that have the same key. The groups are in the order of their first items.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}

// maxOtherPlaces keeps the line short for a cause that is all over the program.
const maxOtherPlaces = 8

// reasonAndPlaces returns the lines for problems that have one reason.
func reasonAndPlaces(alike []Problem) string {
	first := alike[0].Pos
	first.Filename = shortPath(first.Filename)
	text := fmt.Sprintf("\n%v: %s", first, alike[0].Reason)

	var others []string
	for _, p := range alike[1:] {
		others = append(others, fmt.Sprintf("%s:%d", shortPath(p.Pos.Filename), p.Pos.Line))
	}
	if more := len(others) - maxOtherPlaces; more > 0 {
		others = append(others[:maxOtherPlaces], fmt.Sprintf("and %d more", more))
	}
	if len(others) > 0 {
		text += "\n\talso at " + strings.Join(others, ", ")
	}
	return text
}

// adviceAndCalls returns the lines that follow a problem's reason.
func adviceAndCalls(p Problem) string {
	var text strings.Builder
	if p.Advice != "" {
		fmt.Fprintf(&text, "\n\t%s", p.Advice)
	}
	for i, frame := range p.Chain {
		name := ShortName(frame.Function)
		if i == 0 {
			fmt.Fprintf(&text, "\n\tin %s", name)
		} else {
			fmt.Fprintf(&text, ", called from %s at %s:%d", name, shortPath(frame.File), frame.Line)
		}
	}
	return text.String()
}

// ShortName drops the folders from a function's full name: "example.com/pic.Blur" becomes "pic.Blur".
// Type arguments stay whole, though they may hold slashes too.
func ShortName(function string) string {
	withoutTypeArgs, _, _ := strings.Cut(function, "[")
	return function[strings.LastIndex(withoutTypeArgs, "/")+1:]
}

// shortPath names a file below the working directory by its relative path, as the go command does.
func shortPath(path string) string {
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	relative, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return relative
}
