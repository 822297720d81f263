package weft

import (
	"github.com/weft-gpu/weft/gpu/diag"
)

// Trace compiles in the tracing of those categories. The default is WEFT_TRACE, or none.
func Trace(categories diag.Category) Option { return func(o *options) { o.WantTrace = &categories } }

// Assertions sets which assertions are made. The default is WEFT_ASSERT, or else [diag.AssertSafety],
// and when tracing, [diag.AssertFussy].
func Assertions(level diag.Level) Option { return func(o *options) { o.WantAssert = &level } }

// Warnings sets which warnings are printed. The default is WEFT_WARN, or else all, and when tracing, none.
func Warnings(class diag.Class) Option { return func(o *options) { o.WantWarn = &class } }

// SetTracing pauses or resumes the tracing that [Trace] has compiled in, for later launches. It starts on.
func (k *Kernel) SetTracing(on bool) { k.tracingPaused.Store(!on) }
