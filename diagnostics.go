package weft

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-gpu/weft/gpu/diag"
	"github.com/weft-gpu/weft/internal/program"
)

// Trace compiles in the tracing of those categories. The default is WEFT_TRACE, or none.
func Trace(categories diag.Category) Option { return func(o *options) { o.trace = &categories } }

// Assertions sets which assertions are made. The default is WEFT_ASSERT, or else [diag.AssertSafety],
// and when tracing, [diag.AssertFussy].
func Assertions(level diag.Level) Option { return func(o *options) { o.assert = &level } }

// Warnings sets which warnings are printed. The default is WEFT_WARN, or else all, and when tracing, none.
func Warnings(class diag.Class) Option { return func(o *options) { o.warn = &class } }

// SetTracing pauses or resumes the tracing that [Trace] has compiled in, for later launches. It starts on.
func (k *Kernel) SetTracing(on bool) { k.tracingPaused.Store(!on) }

// diagnosticChoices holds what the options have set.
type diagnosticChoices struct {
	trace  *diag.Category
	assert *diag.Level
	warn   *diag.Class
}

// The names that the environment uses, in the order of the constants.
var (
	categoryNames = strings.Fields("loop loop-detail parallel parallel-detail sync sync-detail io io-detail wait task environment cancel memory")
	levelNames    = strings.Fields("none safety input fussy")
	classNames    = strings.Fields("none environment input fussy")
)

func (o *options) resolveDiagnostics() {
	if o.trace == nil {
		o.trace = new(o.traceFromEnvironment())
	}
	level, class := diag.AssertSafety, diag.WarnFussy
	if *o.trace != 0 {
		level, class = diag.AssertFussy, diag.WarnNone
	}
	const details = diag.LoopDetail | diag.ParallelDetail | diag.SyncDetail | diag.IODetail
	o.Diagnostics = program.Diagnostics{
		Trace:  uint32(*o.trace | *o.trace&details>>1),
		Assert: choose(o, o.assert, "WEFT_ASSERT", levelNames, level),
		Warn:   choose(o, o.warn, "WEFT_WARN", classNames, class),
	}
}

func choose[T ~uint8](o *options, set *T, variable string, names []string, otherwise T) uint8 {
	text := strings.ToLower(strings.TrimSpace(os.Getenv(variable)))
	switch {
	case set != nil:
		return uint8(*set)
	case slices.Contains(names, text):
		return uint8(slices.Index(names, text))
	case text != "":
		o.reject("%s is %q, and must be one of %s", variable, text, strings.Join(names, ", "))
	}
	return uint8(otherwise)
}

func (o *options) traceFromEnvironment() (traced diag.Category) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(os.Getenv("WEFT_TRACE")), func(r rune) bool { return r == ',' || r == ' ' }) {
		number, isUser := strings.CutPrefix(name, "user")
		n, err := strconv.ParseUint(number, 10, 4)
		switch {
		case name == "all":
			traced = diag.All
		case slices.Contains(categoryNames, name):
			traced |= 1 << slices.Index(categoryNames, name)
		case isUser && (err == nil || number == ""):
			traced |= diag.User << n
		case name != "none":
			o.reject("WEFT_TRACE has %q, and the categories are %s, user0 to user15, all and none", name, strings.Join(categoryNames, ", "))
		}
	}
	return traced
}
