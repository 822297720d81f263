package discover

import (
	"errors"
	"fmt"
	"math"

	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/abi/settings"
)

// loopIndices returns how many indices the loop has that a function or method of package weft runs, or 0.
func loopIndices(name string) int {
	switch name {
	case "Each":
		return 1
	case "Each2":
		return 2
	case "Each3":
		return 3
	}
	return 0
}

// noteLoop adds the instances that a call of Each or its kin has. Its error says what the source does not show.
func (f *finder) noteLoop(call site) error {
	args := call.arguments()
	body, options := args[len(args)-2], args[len(args)-1]

	origins := f.origins(body)
	funcs := funcsAmong(origins)
	if len(origins) == 1 && isNil(origins[0]) {
		return mistake{errors.New("the body is nil")}
	}
	if len(funcs) == 0 {
		return errors.New("source does not show which function the body is")
	}
	allSettings, _, err := f.options(options)
	if err != nil {
		return err
	}

	loop := record.LoopFor(loopIndices(weftCallee(call.Common())), math.MaxInt)
	block := loop.Block()
	threads := block[0] * block[1] * block[2]
	pos, _ := f.position(call)

	var refusal error
	isAccepted := false
	for _, chosen := range allSettings {
		if chosen.MaxThreads > 0 && chosen.MaxThreads < threads {
			refusal = fmt.Errorf("MaxThreads(%d): a loop runs in blocks of %d threads", chosen.MaxThreads, threads)
			continue
		}
		isAccepted = true
		for _, fn := range funcs {
			in := Instance{Func: fn, Pos: pos, Settings: chosen}
			f.add(in.inBlocksOf(loop))
		}
	}
	if !isAccepted {
		return mistake{refusal}
	}
	return nil
}

// inBlocksOf returns a copy of the instance, as the body of a loop of that shape.
func (in *Instance) inBlocksOf(loop record.Loop) *Instance {
	other := in.With(func(s *settings.Settings) { s.Loop = loop })
	other.Shapes = []Shape{ShapeOf(loop)}
	return other
}

// ShapeOf returns the shape of a loop's launch. The compiler has the last word on its blocks.
func ShapeOf(loop record.Loop) Shape { return Shape{Block: loop.Block(), Axes: loop.Axes()} }

// IsLoop reports whether the instance's function is the body of a loop, and not a kernel.
func (in *Instance) IsLoop() bool { return in.Settings.Loop.IsSet() }

// Narrow returns what a call of Each2 launches in the instance's place if it has few columns. It is nil for all else.
func (in *Instance) Narrow() *Instance {
	if in.Settings.Loop != record.Plane {
		return nil
	}
	return in.inBlocksOf(record.Narrow)
}
