package devrt

// failure is a run-time error. Its text is put together only if it is asked for, as that allocates.
type failure struct {
	text string
	x, y uint64
}

// These have the names of the Go runtime's types, as the message of a failed assertion shows them.
type (
	boundsError struct{ failure }
	errorString struct{ failure }
	plainError  struct{ failure }

	// TypeAssertionError stands for a pointer to the type of that name in package runtime.
	TypeAssertionError struct{ failure }
	// PanicNilError does so too.
	PanicNilError struct{ failure }
)

func (failure) RuntimeError() {}

func (e failure) Error() string { return e.text }

// Error puts the operands in the text: the first for %x, or for %d if it is negative, and the second for %y.
func (e boundsError) Error() string {
	const longestOperand = len("-9223372036854775808")
	out := make([]byte, len(e.text)+2*longestOperand)
	n := 0
	for i := 0; i < len(e.text); i++ {
		out[n] = e.text[i]
		if out[n] != '%' {
			n++
			continue
		}
		i++
		switch e.text[i] {
		case 'x':
			n = putDecimal(out, n, e.x)
		case 'y':
			n = putDecimal(out, n, e.y)
		default:
			out[n] = '-'
			n = putDecimal(out, n+1, -e.x)
		}
	}
	return string(out[:n])
}

// putDecimal writes the digits of x from out[at] on, and returns the index after them.
func putDecimal(out []byte, at int, x uint64) (end int) {
	const base = 10
	end = at + 1
	for rest := x / base; rest > 0; rest /= base {
		end++
	}
	for i := end - 1; i >= at; i-- {
		out[i] = '0' + byte(x%base)
		x /= base
	}
	return end
}

// WithoutPrefix returns the text of a run-time error as the host reports it.
func WithoutPrefix(text string) string {
	if len(text) >= len(ErrorPrefix) && text[:len(ErrorPrefix)] == ErrorPrefix {
		return text[len(ErrorPrefix):]
	}
	return text
}

// Only the methods whose names are mentioned are loaded, and a program may ask for this one without calling it.
var _ = failure.RuntimeError
