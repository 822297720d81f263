//go:build ignore

package errors

// isTarget reports whether target is a pointer, and whether an error could be stored where it points.
func isTarget(target any) (isPointer, takesErrors bool)

// assign stores err where target points and reports true, if the types allow that.
func assign(target any, err error) bool

func As(err error, target any) bool {
	if err == nil {
		return false
	}
	switch isPointer, takesErrors := isTarget(target); {
	case target == nil:
		panic("errors: target cannot be nil")
	case !isPointer:
		panic("errors: target must be a non-nil pointer")
	case !takesErrors:
		panic("errors: *target must be interface or implement error")
	}

	// The errors that are still to be searched, with the next one last.
	var waiting []error
	for {
		if assign(target, err) {
			return true
		}
		if own, ok := err.(interface{ As(any) bool }); ok && own.As(target) {
			return true
		}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			parts := joined.Unwrap()
			for i := range parts {
				waiting = append(waiting, parts[len(parts)-1-i])
			}
		}
		for err = Unwrap(err); err == nil; waiting = waiting[:len(waiting)-1] {
			if len(waiting) == 0 {
				return false
			}
			err = waiting[len(waiting)-1]
		}
	}
}
