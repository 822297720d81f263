package sim

import (
	"reflect"
	"slices"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/device"
)

// TileBlock has the memory layout of a tile.Block.
type TileBlock struct{ Index, Grid [3]int }

// tileRunner returns what runs a function of tiles. That has no threads, so its blocks are the iterations of a loop.
func tileRunner(l *device.Launch) func() error {
	fn, grid, blocks, args := l.Func, l.Grid, int(l.Blocks()), arguments(l)
	body := func(number int) {
		block := reflect.New(fn.Type().In(0))
		*(*TileBlock)(block.UnsafePointer()) = TileBlock{Index: position(int64(number), grid), Grid: grid}
		own := slices.Clone(args)
		own[0] = block.Elem()
		fn.Call(own)
	}

	literals := l.Info.Funcs
	return func() error {
		failure := (&loop{body1: body, literals: literals, cols: blocks, count: blocks}).run()
		if failure == nil {
			return nil
		}
		block := position(int64(failure.number), grid)
		return &record.Panic{Message: failure.Message, Block: block, Stack: failure.Stack}
	}
}
