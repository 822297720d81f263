//go:build !linux || !amd64

package native

// Call makes the call, and returns its result as a C int.
func (p *Prepared) Call() int32 { return p.Func.Call(p.Args[:]...) }
