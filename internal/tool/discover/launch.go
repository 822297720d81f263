package discover

import "github.com/weft-gpu/weft/internal/abi/gotypes"

// use is what one launch, one call of Compile or one weft.For shows of how a kernel is used.
type use struct {
	args   []value // the kernel's arguments after the thread, as interfaces; nil if they are not known
	shapes []Shape // that the grid may have, where constants give them
	call   site    // of Launch or Compile; zero for weft.For
}

// noteLaunches reads the calls of Launch and Compile. It fills in [Findings.Launches], and returns the uses of each
// origin of a kernel. The origins that matter are calls of weft.JIT.
func (f *finder) noteLaunches() map[value][]use {
	uses := map[value][]use{}
	for _, call := range f.calls {
		if name := weftCallee(call.Common()); name == "Launch" || name == "Compile" {
			f.noteLaunch(call, uses)
		}
	}
	return uses
}

// noteLaunch adds what one call shows to uses.
func (f *finder) noteLaunch(call site, uses map[value][]use) {
	// The kernel is the receiver of Kernel.Launch and an argument of Stream.Launch, so go by types.
	args := call.arguments()
	kernel, hasKernel := argumentOfType(args, "Kernel")
	if !hasKernel { // as in the launch of a graph
		return
	}

	var shapes []Shape
	grid, hasGrid := argumentOfType(args, "Grid") // which Compile lacks
	if hasGrid {
		shapes = f.shapes(grid, 0)
	}
	lists, _ := f.lists(args[len(args)-1], 0)

	origins := f.origins(kernel)
	for i := 0; i < len(origins); i++ { // the list grows
		if weftName(origins[i].Value) == "Autotune" {
			origins = union(origins, f.autotuned(origins[i]))
		}
	}
	for _, origin := range origins {
		// A kernel without func or interface parameters profits from the shapes even if the arguments are not known.
		uses[origin] = append(uses[origin], use{shapes: shapes, call: call})
		for _, list := range lists {
			uses[origin] = append(uses[origin], use{args: list, shapes: shapes, call: call})
		}
	}

	if certain := f.defaults(kernel); hasGrid && len(certain) == 1 && len(lists) == 1 {
		f.noteCertainLaunch(call, certain[0], grid, lists[0])
	}
}

// noteCertainLaunch adds a launch to the findings if only one function can be its kernel. If there were several,
// "weft vet" might check the arguments against one that they never meet, and report a mistake where there is none.
func (f *finder) noteCertainLaunch(call site, kernel, grid value, args []value) {
	if weftName(kernel.Value) != "JIT" {
		return
	}
	funcs := f.kernelFuncs(kernel)
	if len(funcs) != 1 {
		return
	}

	pos, _ := f.position(call)
	launch := Launch{Pos: pos, Kernel: funcs[0].Function}
	if gotypes.IsOfTiles(launch.Kernel.Signature) {
		launch.gridError = f.checkTileGrid(grid)
	}
	for _, arg := range args {
		if held := f.unboxed(arg); len(held) == 1 {
			arg = held[0]
		}
		launch.Args = append(launch.Args, arg.Value)
	}
	f.Launches = append(f.Launches, launch)
}
