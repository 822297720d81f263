package nccl

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/weft-gpu/weft"
)

// Op is how a reduction combines the ranks' numbers.
type Op int

// The operations.
const (
	Sum Op = iota
	Product
	Max
	Min
	Average
)

func bytesOf[T any](b *weft.Buffer[T]) uintptr { return uintptr(b.Len()) * unsafe.Sizeof(*new(T)) }

func checkLengths(dst, src, want int) error {
	if dst != want {
		return fmt.Errorf("the input has length %d, so the result must have %d, and has %d", src, want, dst)
	}
	return nil
}

func (c *Comm) checkRank(rank int) error {
	if rank < 0 || rank >= c.Size() {
		return fmt.Errorf("there is no rank %d among %d", rank, c.Size())
	}
	return nil
}

func (op Op) check() error {
	if op < Sum || op > Average {
		return fmt.Errorf("there is no operation %d", op)
	}
	return nil
}

// queue is [Comm.call], unless the arguments have a mistake. That leaves the job as it was.
func (c *Comm) queue(ctx context.Context, name string, mistake error, start func(stream uintptr, p []uintptr) int32, buffers ...weft.AnyBuffer) error {
	if mistake != nil {
		return c.explain(name, mistake)
	}
	return c.explain(name, c.call(ctx, start, buffers...))
}

// AllReduce queues setting dst, on every rank, to the ranks' src combined element by element. The two may be the same.
func AllReduce[T Number](ctx context.Context, c *Comm, dst, src *weft.Buffer[T], op Op) error {
	return c.queue(ctx, "AllReduce", cmp.Or(op.check(), checkLengths(dst.Len(), src.Len(), src.Len())), func(stream uintptr, p []uintptr) int32 {
		return c.lib.allReduce.Call(p[0], p[1], uintptr(src.Len()), dataType[T](), uintptr(op), c.handle, stream)
	}, src, dst)
}

// ReduceScatter is [AllReduce], but each rank gets only its own share of the result.
func ReduceScatter[T Number](ctx context.Context, c *Comm, dst, src *weft.Buffer[T], op Op) error {
	mistake := cmp.Or(op.check(), checkLengths(dst.Len(), src.Len(), src.Len()/c.Size()))
	if src.Len()%c.Size() != 0 {
		mistake = fmt.Errorf("%d elements cannot be shared evenly among %d ranks", src.Len(), c.Size())
	}
	return c.queue(ctx, "ReduceScatter", mistake, func(stream uintptr, p []uintptr) int32 {
		return c.lib.reduceScatter.Call(p[0], p[1], uintptr(dst.Len()), dataType[T](), uintptr(op), c.handle, stream)
	}, src, dst)
}

// AllGather queues setting dst, on every rank, to the ranks' src one after another.
func AllGather[T any](ctx context.Context, c *Comm, dst, src *weft.Buffer[T]) error {
	return c.queue(ctx, "AllGather", checkLengths(dst.Len(), src.Len(), src.Len()*c.Size()), func(stream uintptr, p []uintptr) int32 {
		return c.lib.allGather.Call(p[0], p[1], bytesOf(src), byteType, c.handle, stream)
	}, src, dst)
}

// Broadcast queues setting b, on every rank, to what it is on root.
func Broadcast[T any](ctx context.Context, c *Comm, b *weft.Buffer[T], root int) error {
	return c.queue(ctx, "Broadcast", c.checkRank(root), func(stream uintptr, p []uintptr) int32 {
		return c.lib.broadcast.Call(p[0], p[0], bytesOf(b), byteType, uintptr(root), c.handle, stream)
	}, b)
}

// Transfer is one side of a copy between two ranks, for [Comm.Exchange]. Both sides must have the same size.
type Transfer struct {
	buffer  weft.AnyBuffer
	bytes   uintptr
	peer    int
	sending bool
}

// Send returns the transfer of b to a rank.
func Send[T any](b *weft.Buffer[T], to int) Transfer { return Transfer{b, bytesOf(b), to, true} }

// Receive returns the transfer into b from a rank.
func Receive[T any](b *weft.Buffer[T], from int) Transfer {
	return Transfer{b, bytesOf(b), from, false}
}

// Exchange queues transfers. They run together, so two ranks can send to each other without a deadlock.
func (c *Comm) Exchange(ctx context.Context, transfers ...Transfer) error {
	var buffers []weft.AnyBuffer
	var mistake error
	for _, t := range transfers {
		buffers, mistake = append(buffers, t.buffer), cmp.Or(mistake, c.checkRank(t.peer))
	}
	return c.queue(ctx, "Exchange", mistake, func(stream uintptr, p []uintptr) int32 {
		code := c.lib.groupStart.Call()
		for i, t := range transfers {
			move := c.lib.receive
			if t.sending {
				move = c.lib.send
			}
			if c.lib.check(code) == nil {
				code = move.Call(p[i], t.bytes, byteType, uintptr(t.peer), c.handle, stream)
			}
		}
		if end := c.lib.groupEnd.Call(); c.lib.check(code) == nil {
			return end
		}
		return code
	}, buffers...)
}
