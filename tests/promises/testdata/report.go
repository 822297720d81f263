// Tests add this file to internal/store/shipped for one build, and rename the real Find and NumberOf.

package shipped

import (
	"fmt"
	"os"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/executable"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// Find writes a line to the standard error for each search. The address of a stored kernel tells it from the others.
func Find(subject *abi.Subject, o *settings.Settings) (*Kernel, error) {
	kernel, err := unreportedFind(subject, o)
	if kernel != nil {
		fmt.Fprintf(os.Stderr, "found %p\n", kernel)
	} else {
		fn := subject.Func
		fmt.Fprintf(os.Stderr, "no generated code for %s, named %q, of type %s (%v)\n", fn.Name, o.Name, TypeText(fn.Type), err)
	}
	return kernel, err
}

// NumberOf writes which stored function a func in the data is taken for. The first type in its dictionary tells
// which instance it is.
func (k *Kernel) NumberOf(fn executable.Func, static string) int {
	number := k.unreportedNumberOf(fn, static)
	if number > 0 {
		stored, types := k.Found[number-1], fn.DictTypes()
		fmt.Fprintf(os.Stderr, "func of the instance %v is %s%s %v %v\n",
			types[:min(len(types), 1)], stored.Name, stored.Method.Symbol, stored.Places, stored.Instance.Types)
	}
	return number
}
