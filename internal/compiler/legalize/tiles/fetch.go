package tiles

import (
	"slices"

	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The fetchers run a copy of the function that has only its scalar code, and the loads that have rings. So they take
// the same ways as the threads that compute, and are ahead by as much as the rings hold, across loops and blocks of the
// grid.

const (
	// copyingThreads is how many fetchers there are if they copy anything themselves. The engine needs only one.
	copyingThreads = groupWarps * warpSize
	// elementsAtOnce is how many single elements a fetcher loads before it waits for the first.
	elementsAtOnce = 8
)

// copyForFetchers returns their copy of the function's blocks. It ends in finished wherever no load can follow.
func (e *emitter) copyForFetchers(body []*ir.Block, finished *ir.Block) (first *ir.Block) {
	copier := ir.NewCopier(e.entry)
	copies := copier.Copy(body)
	originals := map[*ir.Value]*ir.Value{}
	for original, copied := range copier.Values {
		originals[copied] = original
	}
	for i, b := range copies {
		if !e.leadsToRing(body[i]) {
			b.Reopen()
			ir.At(b, body[i].Loc).Jump(finished)
		}
	}
	for _, b := range copies {
		b.Rewrite(func(at *ir.Builder, v *ir.Value) {
			e.Builder = at
			switch original := originals[v]; {
			case !e.isAheadOfRing(original):
			case e.ringOf[original] != nil:
				e.fetch(original, copier)
			case v.IsTile(ir.TileBlock), v.IsTile(ir.TileGrid):
				v.ReplaceWith(e.blockNumber(v))
			case !isOfTiles(v) && !e.once[original] && v.Op != ir.OpRecord:
				at.Append(v)
			}
		})
	}
	return copies[0]
}

// fetch fills the next stage of a ring, when it has come to the last of its loads.
func (e *emitter) fetch(load *ir.Value, copier *ir.Copier) {
	r := e.ringOf[load]
	if load != r.loads[len(r.loads)-1] {
		return
	}
	argsOf := func(v *ir.Value) []*ir.Value {
		var args []*ir.Value
		for _, a := range v.Args {
			args = append(args, copier.Value(a).Current())
		}
		return args
	}
	t := e.nextTurn(r)

	if !r.byEngine {
		e.awaitRoom(t)
		for _, v := range r.loads {
			e.copyByThreads(e.windowOf(v, argsOf(v)), e.placeIn(t, v))
		}
		e.Intrinsic(intrinsic.HoldUntilCopied, t.full)
		e.Intrinsic(intrinsic.ArriveIf, e.Bool(true), t.full)
		return
	}

	e.When(e.Binary(ir.OpEq, e.thread, e.word(0)), func() {
		e.awaitRoom(t)
		bytes := 0
		for _, v := range r.loads {
			bytes += e.forms[v].bytes()
		}
		e.Intrinsic(intrinsic.ArriveExpecting, t.full, e.word(bytes))
		for _, v := range r.loads {
			e.copyByEngine(v, argsOf(v), e.placeIn(t, v), t.full)
		}
	})
}

func (e *emitter) copyByEngine(load *ir.Value, args []*ir.Value, to *sharedTile, full *ir.Value) {
	var box step
	box[to.inner], box[1-to.inner] = to.width()/to.size(), min(to.shape[1-to.inner], maxBoxRuns)

	isCommon := e.pairing != nil && e.pairing.common[load]
	if isCommon && box == to.shape {
		box[1-to.inner] /= pairSize
	}
	boxes := slices.Concat(powers(down, box[down], to.shape[down]), powers(across, box[across], to.shape[across]))

	// Of a load that a pair has in common, each block takes half of the boxes.
	row, first, start := intrinsic.LoadBox, [2]*ir.Value{e.word(0), e.word(0)}, to.address
	if last := len(boxes) - 1; isCommon {
		row, first = intrinsic.LoadBoxForPair, e.sumOfSteps(boxes[last:], e.rank())
		start = e.Binary(ir.OpAdd, start, e.Binary(ir.OpMul, e.rank(), e.word(to.plainOffset(boxes[last]))))
		boxes = boxes[:last]
	}

	// The tensor cores would cut off the digits that they do not use, which is less exact than rounding.
	users := e.users[load]
	isExact := func(v *ir.Value) bool { return v.Tile().Factor != ir.FactorTF32 }
	tensorMap := e.mapFor(load, box, !users.needRegisters && !slices.ContainsFunc(users.products, isExact))

	w := e.windowOf(load, args)
	for i := range 1 << len(boxes) {
		at := sumOf(boxes, i)
		address := e.Binary(ir.OpAdd, start, e.word(to.plainOffset(at)))
		coordinates := e.coordinates(load, args, w, e.plus(first, at))
		e.Intrinsic(row, slices.Concat([]*ir.Value{address, tensorMap}, coordinates, []*ir.Value{full})...)
	}
}

// copyByThreads copies a window in chunks if its alignment allows, and otherwise element by element.
func (e *emitter) copyByThreads(w *window, to *sharedTile) {
	e.If(e.isAligned(w, vectorBytes),
		func() []*ir.Value { e.copyChunks(e.adjacent(w), to); return nil },
		func() []*ir.Value { e.copyElements(w, to); return nil })
}

// eachShare builds a loop over the fetcher's share of a window, in pieces of some elements. Each trip visits a few.
func (e *emitter) eachShare(w *window, piece, atOnce int, visit func(positions [][2]*ir.Value)) {
	pieces, inRun := w.len()/piece, w.shape[w.inner]/piece
	atOnce = max(min(atOnce, pieces/copyingThreads), 1)

	header := len(e.Blocks)
	stride := e.word(atOnce * copyingThreads)
	e.Loop(e.thread, e.word(pieces), stride, nil, func(first *ir.Value, _ []*ir.Value) []*ir.Value {
		positions := make([][2]*ir.Value, atOnce)
		for i := range positions {
			n := e.Binary(ir.OpAdd, first, e.word(i*copyingThreads))
			positions[i][w.inner] = e.Binary(ir.OpMul, e.masked(n, inRun-1), e.word(piece))
			positions[i][1-w.inner] = e.Binary(ir.OpLShr, n, e.word(log2(inRun)))
		}
		visit(positions)
		return nil
	})
	e.Blocks[header].Unroll = 1
}

func (e *emitter) copyChunks(w *window, to *sharedTile) {
	const chunksAtOnce = 4
	chunk, outer := vectorBytes/w.size(), 1-w.inner
	e.eachShare(w, chunk, chunksAtOnce, func(positions [][2]*ir.Value) {
		for _, at := range positions {
			left := e.Binary(ir.OpSub, w.inside[w.inner], at[w.inner])
			count := e.Select(e.Binary(ir.OpSLt, left, e.word(chunk)), left, e.word(chunk))
			inside := e.Binary(ir.OpAnd, e.Binary(ir.OpSLt, at[outer], w.inside[outer]),
				e.Binary(ir.OpSLt, e.word(0), left))
			bytes := e.Select(inside, e.Binary(ir.OpMul, count, e.word(w.size())), e.word(0))
			e.Intrinsic(intrinsic.CopyChunk, e.sharedAddress(to, at), e.addressIn(w, w.first, at), bytes)
		}
	})
}

func (e *emitter) copyElements(w *window, to *sharedTile) {
	piece := pieceOf(w.elem, 1)
	e.eachShare(w, 1, elementsAtOnce, func(positions [][2]*ir.Value) {
		var words []*ir.Value
		for _, at := range positions {
			inside := e.Binary(ir.OpAnd, e.Binary(ir.OpSLt, at[0], w.inside[0]), e.Binary(ir.OpSLt, at[1], w.inside[1]))
			words = append(words, e.do(intrinsic.LoadGlobal(piece, false), inside, e.addressIn(w, w.first, at)))
		}
		for i, at := range positions {
			e.Intrinsic(intrinsic.StoreShared(piece), e.Bool(true), e.sharedAddress(to, at), words[i])
		}
	})
}
