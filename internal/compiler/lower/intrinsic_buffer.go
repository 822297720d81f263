package lower

import "github.com/weft-gpu/weft/internal/compiler/ir"

// On a device, a *weft.Buffer points to a slice of its elements, which the launch has made.

// bufferElems expands Buffer.Elems. It panics for a nil buffer.
func (f *function) bufferElems(c *call) value {
	buffer := c.args[0].scalar()
	f.checkNotNil(buffer)
	length := f.Load(ir.I64, f.Offset(buffer, ir.Ptr.Size()))
	return sliceValue(f.Load(ir.Ptr, buffer), length, length)
}

// bufferLen expands Buffer.Len, which is 0 for a nil buffer.
func (f *function) bufferLen(c *call) value {
	buffer := c.args[0].scalar()
	return f.If(f.isZero(buffer),
		func() value { return value{f.Int64(0)} },
		func() value { return value{f.Load(ir.I64, f.Offset(buffer, ir.Ptr.Size()))} },
	)
}
