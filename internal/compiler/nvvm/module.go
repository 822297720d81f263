package nvvm

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// Detail says how much a debugger is told.
type Detail uint8

// The levels of detail.
const (
	NoLines   Detail = iota
	Lines            // which changes no instruction
	Variables        // valid only without optimisation
)

// Output is an emitted module.
type Output struct {
	Text  string
	Entry string // the symbol of the entry function
}

var (
	headerWithByval = regexp.MustCompile(`(?m)^define void .* byval.*$`)
	byvalWithType   = regexp.MustCompile(`byval\(.*?\)`)
)

// For returns the text for an architecture such as sm_90. From sm_100 on, libNVVM uses a newer LLVM,
// which insists on the type after byval that the older one refuses.
func (o Output) For(arch string) string {
	if intrinsic.Satisfies(arch, "sm_100") {
		return o.Text
	}
	return headerWithByval.ReplaceAllStringFunc(o.Text, func(line string) string {
		return byvalWithType.ReplaceAllString(line, "byval")
	})
}

// preamble starts every module. The specification of NVVM IR prescribes both lines.
const preamble = `target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-` +
	`f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

`

// emitter is the state of emitting one module.
type emitter struct {
	out          strings.Builder
	symbols      symbols
	globalTypes  map[*ir.Global]string
	declarations map[string]string // of the functions outside the module that it calls, by symbol
	meta         *metadata
}

// Module emits m, which must have been through all passes, and have been verified.
func Module(m *ir.Module, detail Detail) Output {
	e := &emitter{
		symbols:      symbols{of: map[any]string{}, uses: map[string]int{}},
		globalTypes:  map[*ir.Global]string{},
		declarations: map[string]string{},
		meta:         newMetadata(m.Entry, detail),
	}
	funcs := m.Funcs()
	for _, f := range funcs {
		e.symbols.add(f, f.Name)
	}

	e.out.WriteString(preamble)
	e.globals(ir.Globals(funcs))
	for _, f := range funcs {
		e.function(f, f == m.Entry)
	}
	for _, symbol := range slices.Sorted(maps.Keys(e.declarations)) {
		e.printf("%s\n", e.declarations[symbol])
	}
	e.markEntry(m.Entry)
	e.meta.writeTo(&e.out)
	return Output{Text: e.out.String(), Entry: e.symbols.of[m.Entry]}
}

func (e *emitter) printf(format string, args ...any) { fmt.Fprintf(&e.out, format, args...) }

// markEntry tells libNVVM to keep the entry, and if that is a kernel, how it will be launched.
func (e *emitter) markEntry(f *ir.Func) {
	address := fmt.Sprintf("%s (%s)* @%s", intrinsic.LLVMResult(f.Results), list(paramTypes(f)), e.symbols.of[f])

	// Without this, a link with LTO drops the kernel.
	e.printf("\n@llvm.used = appending global [1 x i8*] [i8* bitcast (%s to i8*)], section \"llvm.metadata\"\n\n",
		address)
	if f.Kernel == nil {
		return
	}

	var annotations []string
	annotate := func(key string, n int) {
		annotations = append(annotations, e.meta.node("!{%s, !%q, i32 %d}", address, key, n))
	}
	annotate("kernel", 1)
	// A known block is not passed on: ptxas would spend all the registers that it allows, and fewer blocks would fit.
	if f.Kernel.MaxThreads > 0 {
		annotate("maxntidx", f.Kernel.MaxThreads)
	}
	if f.Kernel.MinBlocks > 0 {
		annotate("minctasm", f.Kernel.MinBlocks)
	}
	// The assembler's own option for this counts only for a kernel without the two bounds above, and does not reach
	// a driver that assembles the PTX.
	if f.Kernel.MaxRegisters > 0 {
		annotate("maxnreg", f.Kernel.MaxRegisters)
	}
	// The driver then makes clusters in every launch of the kernel, in a graph too.
	if f.Kernel.Cluster > 0 {
		annotate("cluster_dim_x", f.Kernel.Cluster)
		annotate("cluster_dim_y", 1)
		annotate("cluster_dim_z", 1)
	}
	// No kernel writes a large argument. Unless it is told so, libNVVM copies one whose address is passed on.
	if numbers := largeParams(f.Kernel); numbers != nil {
		annotations = append(annotations,
			e.meta.node(`!{%s, !"grid_constant", %s}`, address, e.meta.node("!{%s}", list(numbers))))
	}
	e.printf("!nvvm.annotations = !{%s}\n", list(annotations))
}

// largeParams lists the parameters that are the address of an argument, by their numbers from 1.
func largeParams(kernel *ir.Kernel) []string {
	var numbers []string
	for i, p := range kernel.Params {
		if p.Bytes > 0 {
			numbers = append(numbers, fmt.Sprint("i32 ", i+1))
		}
	}
	return numbers
}
