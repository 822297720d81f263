package weft

import (
	"github.com/weft-gpu/weft/gpu/diag"
	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// Each function here documents an option, and calls the declaration of the same name in package settings.
// That holds its default, its check and its effect, so that "weft gen" and the running program agree on them.

// Option changes how a function is compiled.
type Option func(*options)

type options = settings.Settings

const defaultArch = settings.DefaultArch

// Arch names the GPU to compile for, such as "sm_90". The default is the device's own, and "sm_90" for [Inspect].
func Arch(name string) Option { return settings.Arch.With(name) }

// MaxThreads promises that no block has more than n threads, which leaves each more registers.
func MaxThreads(n int) Option { return settings.MaxThreads.With(n) }

// MinBlocks asks for so few registers that n blocks of [MaxThreads] fit on a multiprocessor at a time.
// Together the two are CUDA's launch bounds. A function of tiles needs no MaxThreads, and its blocks then share
// the shared memory too.
func MinBlocks(n int) Option { return settings.MinBlocks.With(n) }

// MaxRegisters limits the registers of a thread, so that more threads run at a time.
func MaxRegisters(n int) Option { return settings.MaxRegisters.With(n) }

// Cluster groups every so many blocks along X, at most 8. Those run at the same time, can wait for each other, and can
// reach each other's shared memory. The grid must have whole clusters, and cannot be cooperative. It needs sm_90.
func Cluster(blocks int) Option { return settings.Cluster.With(blocks) }

// StackSize sets how many bytes of a thread's stack recursion may take on a GPU; past that it panics.
// The default is 8 KiB. A kernel that recurses makes the GPU set that much aside for every thread that it can hold.
func StackSize(bytes int) Option { return settings.StackSize.With(bytes) }

// HeapSize sets how many bytes one thread, or one iteration of a loop, may allocate on a GPU; past that it panics.
// Nothing is collected before the thread ends, so garbage counts too. The default is 16 MiB, and the most is 1 GiB.
func HeapSize(bytes int) Option { return settings.HeapSize.With(bytes) }

// PanicIfUnsupported accepts code that a GPU cannot run, such as a call of the operating system or a go statement.
// A thread that reaches it panics. [Code.Unsupported] lists those places. By default they are refused.
func PanicIfUnsupported(on bool) Option { return settings.PanicIfUnsupported.With(on) }

// For gives example arguments, which pick the variant that [Inspect] shows. A kernel with a func or
// interface parameter needs them.
func For(example ...any) Option { return settings.For.With(example) }

// Optimize turns optimisation on or off. It is on by default, unless [Debug] is.
func Optimize(on bool) Option { return settings.Optimize.With(on) }

// BoundsChecks turns the checks of indices and slice bounds on or off. They are on by default, and always
// on the simulator. Without them, an index out of range can corrupt memory or ruin the GPU's context.
func BoundsChecks(on bool) Option { return settings.BoundsChecks.With(on) }

// FMA says whether x*y + z may be rounded once, as the Go specification allows. It is on by default.
func FMA(on bool) Option { return settings.FMA.With(on) }

// ZeroShared says whether shared memory is zeroed when a block starts. It is on by default.
// When it is off, the simulator fills shared memory with junk.
func ZeroShared(on bool) Option { return settings.ZeroShared.With(on) }

// Debug adds what cuda-gdb needs, and turns [Optimize] off. The default is WEFT_DEBUG, or off.
func Debug(on bool) Option { return settings.Debug.With(on) }

// LineInfo adds Go lines for profilers, and changes no instruction. It is off by default.
func LineInfo(on bool) Option { return settings.LineInfo.With(on) }

// FastMath trades accuracy for speed in float32 division, square roots and some functions of package gpu,
// and flushes subnormal float32 numbers to zero. It is off by default.
func FastMath(on bool) Option { return settings.FastMath.With(on) }

// Trace compiles in the tracing of those categories. The default is WEFT_TRACE, or none.
func Trace(categories diag.Category) Option { return settings.Trace.With(uint32(categories)) }

// Assertions sets which assertions are made. The default is WEFT_ASSERT, or else [diag.AssertSafety],
// and when tracing, [diag.AssertFussy].
func Assertions(level diag.Level) Option { return settings.Assertions.With(uint8(level)) }

// Warnings sets which warnings are printed. The default is WEFT_WARN, or else all, and when tracing, none.
func Warnings(class diag.Class) Option { return settings.Warnings.With(uint8(class)) }

// CheckLoops says whether a loop that runs without a GPU is still refused where a GPU would refuse it. That reads the
// loop's source at its first call. The default is WEFT_CHECK, or on.
func CheckLoops(on bool) Option { return settings.CheckLoops.With(on) }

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
		for _, input := range inputs {
			// Package settings lies below this one, and so cannot name LinkData.
			if data, ok := input.(LinkData); ok {
				input = abi.Input{Name: data.Name, Data: data.Data}
			}
			settings.Link.Apply(o, input)
		}
	}
}
