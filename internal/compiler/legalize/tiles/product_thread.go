package tiles

import (
	"math"
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file has the products that tensor cores cannot make. Each thread holds some rows times some columns of the sums,
// and reads its parts of both factors from shared memory.

const (
	// maxTripProducts bounds the multiplications in one trip of the loop along k, and so the size of the code.
	maxTripProducts = 1024
	// maxThreadVector is the most elements of a factor that are read at once.
	maxThreadVector = 4
)

func (p *product) vector() int { return min(vectorBytes/p.factor.Size(), maxThreadVector) }

func (p *product) threadSums(warps int) layout {
	d := newDealer(step{p.m, p.n})
	spare := max(log2(p.m*p.n)-laneBits-log2(warps), 0) // the bits of registers

	// A thread takes neighbours along an axis if it can read them at once.
	var l layout
	for _, axis := range []int{across, down} {
		if factor := [...]source{p.a, p.b}[axis]; !factor.alongDepth {
			l.registers = append(l.registers, d.take(axis, min(log2(p.vector()), spare-len(l.registers)))...)
		}
	}
	l.threads = slices.Concat(d.fill(across, 3), d.fill(down, laneBits-3))
	l.threads = append(l.threads, d.fillEvenly(log2(warps), l.registers)...)
	l.registers = append(l.registers, d.rest(across)...)
	return l
}

func (e *emitter) multiplyByThreads(p *product, sums, a, b *held) {
	places := e.inSharedMemory(a, b)
	trip := min(p.k, max(maxTripProducts/p.sums.len(), p.vector()))
	trip = min(trip, 4*maxThreadVector)

	header := len(e.Blocks)
	sums.registers = e.Loop(e.word(0), e.word(p.k), e.word(trip), sums.registers,
		func(start *ir.Value, before []*ir.Value) []*ir.Value {
			aAt := e.threadFactor(p, places[0].movedBy(across, start), across, trip)
			bAt := e.threadFactor(p, places[1].movedBy(down, start), down, trip)
			after := slices.Clone(before)
			for k := range trip {
				for i := range after {
					at := p.sums.position(i)
					after[i] = e.addProduct(after[i], aAt(step{at[down], k}), bAt(step{k, at[across]}))
				}
			}
			return after
		})
	e.Blocks[header].Unroll = 1
}

// threadFactor returns the elements of a factor as the type of the sums. It reads each when it is first asked for,
// which keeps few in registers.
func (e *emitter) threadFactor(p *product, from *sharedTile, depthAxis, trip int) func(at step) *ir.Value {
	own := step{p.m, p.n}
	own[depthAxis] = 1
	l := p.sums.within(own)
	l.registers = append(l.registers, powers(depthAxis, 1, trip)...)
	vector := powers(from.inner, 1, l.run(from.inner, p.vector()))

	widened := make([]*ir.Value, l.len())
	return func(at step) *ir.Value {
		if widened[l.register(at)] == nil {
			first := at
			first[from.inner] &^= 1<<len(vector) - 1
			for i, x := range e.readShared(from, layout{vector, l.threads}, first) {
				widened[l.register(first.plus(sumOf(vector, i)))] = e.widen(p.factor, x)
			}
		}
		return widened[l.register(at)]
	}
}

func (e *emitter) addProduct(sum, x, y *ir.Value) *ir.Value {
	if sum.Type.IsFloat() {
		return e.Binary(ir.OpFAdd, sum, e.Binary(ir.OpFMul, x, y))
	}
	return e.Binary(ir.OpAdd, sum, e.Binary(ir.OpMul, x, y))
}

// widen converts a factor to the type of its sums.
func (e *emitter) widen(f ir.Factor, x *ir.Value) *ir.Value {
	half := func(n int64) *ir.Value { return e.Const(ir.I16, n) }
	switch f {
	case ir.FactorInt8, ir.FactorUint8:
		return e.Resize(x, ir.I32, f == ir.FactorInt8)
	case ir.FactorBFloat16:
		return e.FromBits(e.Binary(ir.OpShl, e.Resize(x, ir.I32, false), e.word(16)), ir.F32)
	case ir.FactorFloat16:
		return e.do(intrinsic.WidenFloat16, x)
	case ir.FactorE5M2: // which is the upper half of a float16
		return e.do(intrinsic.WidenFloat16, e.Binary(ir.OpShl, e.Resize(x, ir.I16, false), half(8)))
	case ir.FactorE4M3: // its bits in those of a float16 give a 256th of it
		const sign, digits, nan = -0x8000, 0x3F80, 0x3F80
		bits := e.Binary(ir.OpAnd, e.Binary(ir.OpShl, e.Resize(x, ir.I16, true), half(7)), half(sign|digits))
		number := e.Binary(ir.OpFMul, e.do(intrinsic.WidenFloat16, bits), e.Float(ir.F32, 256))
		isNaN := e.Binary(ir.OpEq, e.Binary(ir.OpAnd, bits, half(digits)), half(nan))
		return e.Select(isNaN, e.Float(ir.F32, math.NaN()), number)
	}
	return x
}
