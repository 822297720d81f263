package lower

import (
	"go/constant"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Parts of the standard library run with the help of package standin. They are refused unless the kernel may have a
// heap, even if they need none. So where they lie only on the way to a panic, they are cut off (doomed.go), and add
// nothing to a kernel's code.

// runnable lists what can run in packages that are otherwise for the host only. Each is the start of a qualified name.
var runnable = []string{
	"fmt.",
	"internal/godebug.New", "internal/godebug.Setting.",
	"internal/reflectlite.ValueOf", "internal/reflectlite.Swapper", "internal/reflectlite.Value.Len",
	"sync.Mutex.", "sync.RWMutex.", "sync.rlocker.", "sync.Once", "sync.Pool.",
}

// needsHost reports whether only the host can run a function. The name of a method is "Type.Method".
func (r *Request) needsHost(path, name string) bool {
	if !isHostOnly(path) {
		return false
	}
	if !r.Heap || path == "fmt" && strings.Contains(strings.ToLower(name), "scan") {
		return true
	}
	for _, start := range runnable {
		if strings.HasPrefix(path+"."+name, start) {
			return false
		}
	}
	return true
}

// cannotCall reports whether a call of fn, which has that qualified name, is refused whatever its body is.
func (l *lowerer) cannotCall(fn *ssa.Function, name string) bool {
	path := packageOf(fn).Path()
	return l.needsHost(path, strings.TrimPrefix(name, path+".")) || !l.Heap && l.prog.IsStandIn(fn)
}

// describesCPU reports whether g is where a package notes what the host's processor can do.
func describesCPU(g *ssa.Global) bool {
	path := strings.TrimPrefix(g.Pkg.Pkg.Path(), "vendor/")
	return path == "internal/cpu" || path == "golang.org/x/sys/cpu"
}

// fatal expands the function by which a stand-in gives up. Its argument is a constant.
func (f *function) fatal(c *call) value {
	f.panicFatally(constant.StringVal(c.site.Args[0].(*ssa.Const).Value))
	f.continueUnreachable()
	return nil
}

// panicFatally ends the current block with a panic that cannot be recovered.
func (f *function) panicFatally(text string) {
	message := ir.NewMessage(text)
	message.Fatal = true
	f.Record(message)
	f.unwind(text)
}

// checkFatally is a check for what would not be a panic on the host, and so cannot be recovered.
func (f *function) checkFatally(cond *ir.Value, text string) {
	message := ir.NewMessage(text)
	message.Fatal = true
	f.check(cond, *message)
}
