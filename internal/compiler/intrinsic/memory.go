package intrinsic

import "github.com/weft-gpu/weft/internal/compiler/ir"

var memoryRows = []*ir.Intrinsic{
	fence("cta", "FenceBlock"),
	FenceDevice,
	fence("sys", "FenceSystem"),
	IsLocal,
	IsLoadedLocal,
	Nap,
	LoadFailed,
}

// Nap lets other threads run for about four microseconds.
var Nap = &ir.Intrinsic{Name: "nap", PTX: "nanosleep.u32 4000;", Effect: ir.Writes, StandIn: doNothing}

// FenceDevice orders a thread's accesses for all threads of its device.
var FenceDevice = fence("gl", "FenceDevice")

// fence makes a row that orders a thread's accesses for its block ("cta"), its device ("gl") or the system ("sys").
func fence(scope, goName string) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:    "llvm.nvvm.membar." + scope,
		Go:      []string{gpu + goName},
		Effect:  ir.Cooperate,
		Fences:  true,
		StandIn: doNothing,
	}
}

// IsLocal tells whether a pointer points into the thread's own frame, where an atomic would fault.
var IsLocal = &ir.Intrinsic{
	Name:     "llvm.nvvm.isspacep.local",
	Operands: ir.OperandsOf(ir.Ptr),
	Results:  []ir.Type{ir.Bool},
	StandIn:  &ir.StandIn{Code: "%r = or i1 false, false"}, // the host's atomics work on any memory
}

// IsLoadedLocal is [IsLocal] for a pointer that may have been loaded. libNVVM changes the type of such a load to suit
// its uses, forgets the intrinsic's operand, and then rejects its own code.
var IsLoadedLocal = &ir.Intrinsic{
	Name:     "is-local",
	Operands: ir.OperandsOf(ir.Ptr),
	Results:  []ir.Type{ir.Bool},
	PTX:      "isspacep.local $0, $1;",
	StandIn:  IsLocal.StandIn,
}

// LoadFailed reads record.Context.Failed, given its address. Only what earlier kernels wrote there matters, so the
// value may come from a cache that is not kept coherent, and the load counts as pure.
var LoadFailed = &ir.Intrinsic{
	Name:     "failed",
	Operands: ir.OperandsOf(ir.Ptr),
	Results:  []ir.Type{ir.I64},
	PTX:      "ld.global.nc.u64 $0, [$1];",
	StandIn:  loadStandIn(ir.I64),
}

// Mention uses a value as far as libNVVM can tell, and is only a comment to the assembler.
var Mention = family([]ir.Type{ir.I16, ir.I32, ir.I64, ir.Ptr, ir.F32, ir.F64}, func(t ir.Type) *ir.Intrinsic {
	return &ir.Intrinsic{
		Name:     "mention." + t.String(),
		Operands: ir.OperandsOf(t),
		Effect:   ir.Writes,
		PTX:      "// $0 is mentioned",
		StandIn:  &ir.StandIn{},
	}
})

// HintedRegister returns the type in which a hinted access takes or gives a t. PTX has no registers of one byte.
func HintedRegister(t ir.Type) ir.Type {
	if t.Size() == 1 {
		return ir.I16
	}
	return t
}

// HintedLoad returns the row for an [ir.OpLoad] with a cache hint. T is not Bool.
func HintedLoad(hint ir.CacheHint, t ir.Type) *ir.Intrinsic {
	row := &ir.Intrinsic{
		Name:     "ld." + hint.String() + "." + ptxType('b', t),
		Operands: ir.OperandsOf(ir.Ptr),
		Results:  []ir.Type{HintedRegister(t)},
		Effect:   ir.Reads,
		StandIn:  loadStandIn(t),
	}
	row.PTX = row.Name + " $0, [$1];"
	if t == ir.I8 {
		row.StandIn = &ir.StandIn{Code: "%byte = load i8, ptr %0\n%r = zext i8 %byte to i16"}
	}
	if hint == ir.Uncached { // a load that only reads would be made once, before the loop that polls with it
		row.Effect = ir.Cooperate
		row.Fences = true
	}
	return row
}

// HintedStore returns the row for an [ir.OpStore] with a cache hint. T is not Bool.
func HintedStore(hint ir.CacheHint, t ir.Type) *ir.Intrinsic {
	row := &ir.Intrinsic{
		Name:     "st." + hint.String() + "." + ptxType('b', t),
		Operands: ir.OperandsOf(ir.Ptr, HintedRegister(t)),
		Effect:   ir.Writes,
		StandIn:  storeStandIn(t),
	}
	row.PTX = row.Name + " [$0], $1;"
	if t == ir.I8 {
		row.StandIn = &ir.StandIn{Code: "%byte = trunc i16 %1 to i8\nstore i8 %byte, ptr %0"}
	}
	return row
}

// hintedRows returns every hinted access.
func hintedRows() []*ir.Intrinsic {
	var rows []*ir.Intrinsic
	for _, t := range []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64, ir.Ptr} {
		for _, hint := range []ir.CacheHint{ir.Streaming, ir.OnlyL2, ir.LastUse, ir.Uncached} {
			rows = append(rows, HintedLoad(hint, t))
		}
		for _, hint := range []ir.CacheHint{ir.Streaming, ir.OnlyL2, ir.WriteThrough} {
			rows = append(rows, HintedStore(hint, t))
		}
	}
	return rows
}

func loadStandIn(t ir.Type) *ir.StandIn  { return standIn(t, "%r = load <T>, ptr %0") }
func storeStandIn(t ir.Type) *ir.StandIn { return standIn(t, "store <T> %1, ptr %0") }
