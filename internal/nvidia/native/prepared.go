package native

// Prepared is a call of a C function with up to eleven integers or pointers, for one that is made so often that the cost
// of [Func.Call] shows. It must lie on the heap, as must all that its arguments point to, and the caller keeps that
// alive. The function must not mind if it gets more arguments than it has.
//
// The assembly for amd64 knows this layout.
type Prepared struct {
	Func Func
	Args [11]uintptr
}
