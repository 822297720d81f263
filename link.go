package weft

import (
	"fmt"

	"github.com/weft-gpu/weft/internal/program"
)

// LinkData is an input for [Link] that is in memory. Its name ends as that of a file with that content would.
type LinkData struct {
	Name string
	Data []byte
}

// Link adds inputs that define the functions that are declared with //weft:extern. Each is a [LinkData], or the
// path of a file: .cu, .ptx, .cubin, .fatbin, .o, .a or .ltoir. Equal inputs are linked once, and none are
// if the kernel calls no such function.
func Link(inputs ...any) Option {
	return func(o *options) {
		for _, given := range inputs {
			var input program.Input
			err := fmt.Errorf("an input has type %T, and must be a path or a LinkData", given)
			switch given := given.(type) {
			case string:
				input, err = program.ReadInput(given)
			case LinkData:
				input, err = program.NewInput(given.Name, given.Data)
			}
			if o.links = append(o.links, input); err != nil {
				o.reject("Link: %w", err)
			}
		}
	}
}
