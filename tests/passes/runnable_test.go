package passes_test

import (
	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gpu"
)

var refusingCases = []passCase{{
	pass: "limit-depth", claim: "a chain of 512 calls is refused",
	kernel: callDeeply, holds: isRefused("calls nest more than 500 deep"),
}, {
	pass: "refuse-map-writes", claim: "a map of the host cannot be changed",
	kernel: clearArgument, holds: isRefused("a map of the host"),
}, {
	pass: "refuse-escapes", claim: "a variable that outlives its trip of a loop is not left in the frame",
	kernel: linkNodes, holds: leaves(1, 0, 0),
}, {
	pass: "refuse-appends", claim: "a slice that may grow gets a heap",
	kernel: appendToArgument, holds: leaves(1),
}}

var runnableCases = []passCase{{
	pass: "inline-required", claim: "a debugger does not step into Weft's own functions",
	kernel: storeLane, options: []weft.Option{weft.Optimize(false)}, holds: lacks(ptx, `\bcall`),
}, {
	pass: "expand-dispatches", claim: "a func value is chosen as the kernel runs",
	kernel: applyInTurn, holds: leaves(3, 6, 9, 18),
}, {
	pass: "inline-leaking", claim: "a function returns the address of its variable",
	kernel: useConstructor, holds: needsNoHeap,
}, {
	pass: "move-to-heap", claim: "a variable outlives its trip of a loop",
	kernel: linkNodes, holds: isAccepted,
}, {
	pass: "expand-allocations", claim: "a slice grows",
	kernel: appendToArgument, holds: leaves(1),
}, {
	pass: "pass-local", claim: "a thread finds its heap",
	kernel: appendToArgument, holds: leaves(1),
}, {
	pass: "zero-shared", claim: "shared memory is written before anyone reads it",
	kernel: countLanes, holds: has(ptx, `st\.shared.*\bbar.*(atom|red)\S*\.shared`),
}, {
	pass: "keep-shared", claim: "a block does not end while another may reach its memory",
	kernel: storeInNeighbour, options: []weft.Option{weft.Cluster(2)},
	holds: has(ptx, `barrier\.cluster\.wait.*mapa.*exit;.*barrier\.cluster\.wait`),
}, {
	pass: "guard-stack", claim: "deep recursion panics",
	kernel: recurseDeeply, holds: panicsAndLeaves("stack overflow", 0),
}, {
	pass: "poll-in-spin-loops", claim: "a thread does not wait for one that has panicked",
	kernel: waitForFirst, holds: panicsAndLeaves("gone", 0, 1),
}, {
	pass: "skip-after-panic", claim: "a kernel asks about earlier ones before it stores",
	kernel: storeLane, holds: has(ptx, `ld\.global\.nc\.u64.*bra.*st\.global`),
}, {
	pass: "expand-panics", claim: "a panic reaches the host",
	kernel: storeBeyondEnd, holds: panicsAndLeaves("index out of range [1] with length 1", 5),
}, {
	pass: "guard-atomics", claim: "an atomic finds out whether its memory is the thread's own",
	kernel: addToEither, holds: has(ptx, `isspacep\.local`),
}, {
	pass: "expand-block-memory", claim: "a copy may overlap",
	kernel: shiftUp, holds: leaves(1, 1, 2, 3),
}, {
	pass: "expand-hints", claim: "a load carries its hint",
	kernel: copyStreaming, holds: has(ptx, `ld\.cs`),
}}

// A link calls the one inside it, so the depth of the type is that of the calls.
type (
	link[Next stepper] struct{}
	lastLink           struct{}
	stepper            interface{ step(x []int32) }

	fourLinks[Next stepper]    = link[link[link[link[Next]]]]
	sixteenLinks[Next stepper] = fourLinks[fourLinks[fourLinks[fourLinks[Next]]]]
	sixtyFourLinks             = sixteenLinks[sixteenLinks[sixteenLinks[sixteenLinks[lastLink]]]]
)

// Each link makes eight calls.
func (l link[Next]) step(x []int32)  { l.step2(x) }
func (l link[Next]) step2(x []int32) { l.step3(x) }
func (l link[Next]) step3(x []int32) { l.step4(x) }
func (l link[Next]) step4(x []int32) { l.step5(x) }
func (l link[Next]) step5(x []int32) { l.step6(x) }
func (l link[Next]) step6(x []int32) { l.step7(x) }
func (l link[Next]) step7(x []int32) { l.step8(x) }

func (link[Next]) step8(x []int32) {
	var next Next
	next.step(x)
}

func (lastLink) step(x []int32) { x[0]++ }

func callDeeply(_ gpu.Thread, x []int32) { sixtyFourLinks{}.step(x) }

type node struct {
	value int32
	next  *node
}

func linkNodes(_ gpu.Thread, x []int32) {
	var list *node
	for i := range x {
		list = &node{value: int32(i), next: list}
	}
	x[0] = list.next.value
}

func appendToArgument(_ gpu.Thread, x []int32) {
	x[0] = append(x, 1)[1]
}

func storeLane(t gpu.Thread, x []int32) {
	if len(x) > 0 {
		x[0] = int32(t.Lane())
	}
}

func applyInTurn(_ gpu.Thread, x []int32) {
	steps := [...]func(int32) int32{
		func(v int32) int32 { return v + 3 },
		func(v int32) int32 { return v * 2 },
	}
	var v int32
	for i := range x {
		v = steps[i%2](v)
		x[i] = v
	}
}

// newNode asks not to be inlined, so that only the need for it can have that done.
//
//weft:noinline
func newNode(value int32) *node { return &node{value: value} }

func useConstructor(_ gpu.Thread, x []int32) { x[0] = newNode(x[1]).value }

func countLanes(t gpu.Thread, x []int32) {
	counts := gpu.Shared[[32]int32](t)
	x[0] = gpu.AtomicAdd(&counts[t.Lane()], 1)
}

func storeInNeighbour(t gpu.Thread, x []int32) { *gpu.ClusterShared(t, gpu.Shared[int32](t), 1) = x[0] }

func triangle(n int32) int32 {
	if n == 0 {
		return 0
	}
	return n + triangle(n-1)
}

func recurseDeeply(_ gpu.Thread, x []int32) { x[0] = triangle(x[0] + 5000) }

// waitForFirst counts its tries in x[1]. It gives up in the end, so that the test ends without the pass too.
func waitForFirst(t gpu.Thread, x []int32) {
	if t.ThreadIdx().X == 0 {
		panic("gone")
	}
	for gpu.AtomicLoad(&x[0]) == 0 {
		if gpu.AtomicAdd(&x[1], 1) == 100 {
			return
		}
	}
}

func storeBeyondEnd(t gpu.Thread, x []int32) { x[t.ThreadIdx().X] = 5 }

func addToEither(_ gpu.Thread, x []int32) {
	var own int32
	counter := &own
	if x[0] > 0 {
		counter = &x[1]
	}
	gpu.AtomicAdd(counter, 1)
	x[2] = own
}

func shiftUp(_ gpu.Thread, x []int32) {
	for i := range x {
		x[i] = int32(i + 1)
	}
	copy(x[1:], x)
}

func copyStreaming(_ gpu.Thread, x []int32) { x[0] = gpu.LoadStreaming(&x[1]) }

func clearArgument(_ gpu.Thread, counts map[int32]int32) { clear(counts) }
