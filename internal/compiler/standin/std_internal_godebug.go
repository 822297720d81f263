//go:build ignore

package godebug

// Every setting has its default, whatever GODEBUG says.

func (s *Setting) Value() string { return "" }

func (s *Setting) IncNonDefault() {}
