package analysis_test

import (
	"math/rand/v2"

	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/opt"
)

// graph builds a random function over a few integer variables. Its blocks jump anywhere, as goto can.
type graph struct {
	*ir.Builder
	random    *rand.Rand
	variables []*ir.Value // their addresses
	types     []ir.Type   // of each variable
}

func randomGraph(random *rand.Rand) *ir.Func {
	wide := anyOf(random, ir.I16, ir.I32, ir.I64)
	types := []ir.Type{ir.I8, ir.I8, ir.I8, wide, wide}
	f := ir.NewFunc("random", &ir.Origin{}, types, types)
	g := graph{Builder: ir.At(f.Blocks[0], nil), random: random, types: types}
	for _, param := range f.Params {
		variable := g.Alloca(ir.Slot{Size: param.Type.Size(), Align: param.Type.Size()})
		g.Store(variable, param)
		g.variables = append(g.variables, variable)
	}

	var blocks []*ir.Block
	for range 3 + random.IntN(5) {
		blocks = append(blocks, f.NewBlock())
	}
	g.Jump(blocks[0])
	for i, b := range blocks[:len(blocks)-1] {
		g.Block = b
		for range random.IntN(4) {
			g.statement(2)
		}
		if other := anyOf(random, blocks...); other == blocks[i+1] {
			g.Jump(other)
		} else if random.IntN(2) == 0 {
			g.Branch(g.condition(), blocks[i+1], other)
		} else {
			g.Branch(g.condition(), other, blocks[i+1])
		}
	}
	g.Block = blocks[len(blocks)-1]
	g.returnAll()

	opt.Promote(f)
	opt.Simplify(f)
	return f
}

func (g graph) returnAll() {
	g.Check(g.condition(), &ir.Message{})
	var results []*ir.Value
	for i, variable := range g.variables {
		results = append(results, g.Load(g.types[i], variable))
	}
	g.Return(results...)
}

func (g graph) statement(depth int) {
	i := g.random.IntN(len(g.variables))
	variable, t := g.variables[i], g.types[i]
	switch choice := g.random.IntN(9); {
	case choice == 0:
		g.Check(g.condition(), &ir.Message{})
	case choice == 1:
		g.Store(variable, g.Binary(ir.OpAdd, g.Load(t, variable), g.Const(t, anyOf[int64](g.random, 1, -1, 3, -2))))
	case choice == 2 && depth > 0:
		g.When(g.condition(), func() { g.statement(depth - 1) })
	case choice == 3 && depth > 0:
		g.rangeLoop(variable, t, depth)
	case choice == 4 && depth > 0:
		g.countingLoop(variable, t, depth)
	default:
		g.Store(variable, g.expression(t, g.random.IntN(3)))
	}
}

// rangeLoop builds a loop that tests its counter at its end.
func (g graph) rangeLoop(counter *ir.Value, t ir.Type, depth int) {
	end := g.expression(t, 1)
	body, done := g.NewBlock(), g.NewBlock()
	g.Store(counter, g.Const(t, 0))
	g.Branch(g.Binary(ir.OpSLt, g.Const(t, 0), end), body, done)

	g.Block = body
	if g.random.IntN(3) == 0 { // the end moves, so the counter may be past this trip's
		end = g.expression(t, 1)
		g.Check(g.condition(), &ir.Message{})
	}
	g.statement(depth - 1)
	next := g.Binary(ir.OpAdd, g.Load(t, counter), g.Const(t, 1))
	g.Store(counter, next)
	g.Branch(g.Binary(ir.OpSLt, next, end), body, done)
	g.Block = done
}

// countingLoop builds a loop that tests first, in any way, and moves its counter up or down by any step.
func (g graph) countingLoop(counter *ir.Value, t ir.Type, depth int) {
	end, step := g.operand(t), anyOf(g.random, g.Const(t, 1), g.Const(t, 1), g.Const(t, 3), g.operand(t))
	header, body, done := g.NewBlock(), g.NewBlock(), g.NewBlock()
	g.Store(counter, g.operand(t))
	g.Jump(header)

	g.Block = header
	move := anyOf(g.random, ir.OpAdd, ir.OpSub)
	low, high := g.Binary(ir.OpAdd, g.Load(t, counter), g.Const(t, anyOf[int64](g.random, 0, 0, 2, -1))), end
	if move == ir.OpSub {
		low, high = high, low
	}
	g.Branch(g.Binary(anyOf(g.random, ir.OpSLt, ir.OpSLe, ir.OpULt, ir.OpULe, ir.OpNe), low, high), body, done)

	g.Block = body
	g.statement(depth - 1)
	g.Store(counter, g.Binary(move, g.Load(t, counter), step))
	g.Jump(header)
	g.Block = done
}

func (g graph) condition() *ir.Value {
	t := anyOf(g.random, g.types...)
	op := anyOf(g.random, ir.OpSLt, ir.OpSLt, ir.OpSLe, ir.OpSLe, ir.OpULt, ir.OpULe, ir.OpNe, ir.OpEq)
	return g.Binary(op, g.expression(t, g.random.IntN(2)), g.expression(t, g.random.IntN(2)))
}

func (g graph) expression(t ir.Type, depth int) *ir.Value {
	if depth == 0 {
		return g.operand(t)
	}
	x, y := g.expression(t, depth-1), g.operand(t)
	switch g.random.IntN(8) {
	case 0: // min
		return g.Select(g.Binary(ir.OpSLt, y, x), y, x)
	case 1: // max
		return g.Select(g.Binary(ir.OpSLt, x, y), y, x)
	case 2:
		return g.Binary(ir.OpAdd, x, g.Const(t, anyOf[int64](g.random, 1, -1, 2)))
	case 3:
		count := g.Binary(ir.OpAnd, y, g.Const(t, 7))
		return g.Binary(anyOf(g.random, ir.OpShl, ir.OpLShr, ir.OpAShr), x, count)
	case 4:
		g.Check(g.Binary(ir.OpNe, y, g.Const(t, 0)), &ir.Message{})
		return g.Binary(anyOf(g.random, ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem), x, y)
	}
	return g.Binary(anyOf(g.random, ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr), x, y)
}

// operand returns a constant or a variable, which mostly needs no conversion.
func (g graph) operand(t ir.Type) *ir.Value {
	if g.random.IntN(4) == 0 {
		return g.Const(t, anyNumber(g.random))
	}
	i := g.random.IntN(len(g.variables))
	if g.types[i] != t {
		i = g.random.IntN(len(g.variables))
	}
	return g.Resize(g.Load(g.types[i], g.variables[i]), t, g.random.IntN(2) == 0)
}

// anyNumber returns one that is small, or near an end of some type.
func anyNumber(random *rand.Rand) int64 {
	near := anyOf[int64](random, 0, 0, 0, 5, 5, 60, 1<<7, 1<<15, 1<<31, -1<<63)
	return near + random.Int64N(7) - 3
}

func anyOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }
