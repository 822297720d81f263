package lower

import (
	"math"
	"sync"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/record"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
	"github.com/weft-gpu/weft/internal/compiler/source"
)

// expansion emits the code that takes the place of a call, and returns the call's results.
type expansion func(f *function, c *call) value

// expansionTable lists the functions that the compiler provides, and that are not simply one intrinsic.
// Its keys are as [qualifiedName] gives them.
func expansionTable() map[string]expansion {
	const (
		gpu     = gpuPath + "."
		diag    = gpuPath + "/diag."
		strided = stridedPath + "."
		devrt   = source.RuntimePath + "."
	)
	table := map[string]expansion{
		// Threads and shared memory: intrinsic_thread.go.
		gpu + "Thread.ThreadIdx": readDim(ir.ThreadIdx),
		gpu + "Thread.BlockIdx":  readDim(ir.BlockIdx),
		gpu + "Thread.BlockDim":  readDim(ir.BlockDim),
		gpu + "Thread.GridDim":   readDim(ir.GridDim),
		gpu + "Thread.Lane":      (*function).readLane,
		gpu + "Thread.SyncGrid":  (*function).syncGrid,
		gpu + "Shared":           (*function).sharedMemory,
		gpu + "DynamicShared":    (*function).dynamicSharedMemory,

		// Buffers: intrinsic_buffer.go.
		abi.ModulePath + ".Buffer.Elems": (*function).bufferElems,
		abi.ModulePath + ".Buffer.Len":   (*function).bufferLen,

		// Shuffles of any type: intrinsic_warp.go.
		gpu + "shuffle":     shuffleWith(intrinsic.Shuffle),
		gpu + "shuffleUp":   shuffleWith(intrinsic.ShuffleUp),
		gpu + "shuffleDown": shuffleWith(intrinsic.ShuffleDown),
		gpu + "shuffleXor":  shuffleWith(intrinsic.ShuffleXor),

		// Atomics: intrinsic_atomic.go. Those of sync/atomic are added below.
		gpu + "AtomicLoad":           relaxedAtomic(ir.AtomicLoad),
		gpu + "AtomicStore":          relaxedAtomic(ir.AtomicStore),
		gpu + "AtomicSwap":           relaxedAtomic(ir.AtomicSwap),
		gpu + "AtomicCompareAndSwap": relaxedAtomic(ir.AtomicCAS),
		gpu + "AtomicAdd":            relaxedAtomic(ir.AtomicAdd),
		gpu + "AtomicAnd":            relaxedAtomic(ir.AtomicAnd),
		gpu + "AtomicOr":             relaxedAtomic(ir.AtomicOr),
		gpu + "AtomicXor":            relaxedAtomic(ir.AtomicXor),
		gpu + "inc32":                relaxedAtomic(ir.AtomicInc),
		gpu + "dec32":                relaxedAtomic(ir.AtomicDec),
		gpu + "integerMin":           relaxedAtomic(ir.AtomicMin),
		gpu + "integerMax":           relaxedAtomic(ir.AtomicMax),

		// Cache hints, alignment and views: intrinsic_memory.go.
		gpu + "LoadStreaming":     hintedLoad(ir.Streaming),
		gpu + "LoadL2":            hintedLoad(ir.OnlyL2),
		gpu + "LoadLastUse":       hintedLoad(ir.LastUse),
		gpu + "LoadUncached":      hintedLoad(ir.Uncached),
		gpu + "StoreStreaming":    hintedStore(ir.Streaming),
		gpu + "StoreL2":           hintedStore(ir.OnlyL2),
		gpu + "StoreWriteThrough": hintedStore(ir.WriteThrough),
		gpu + "assumeAligned":     (*function).assumeVectorAligned,
		gpu + "element":           (*function).viewElement,
		strided + "CheckIndex":    (*function).checkViewIndex,
		strided + "CheckRange":    (*function).checkViewRange,

		// Bits: intrinsic_bits.go. The counts and rotations of math/bits are added below.
		"math.Float32bits":     (*function).floatToBits,
		"math.Float64bits":     (*function).floatToBits,
		"math.Float32frombits": (*function).floatFromBits,
		"math.Float64frombits": (*function).floatFromBits,
		"math/bits.Mul64":      (*function).fullProduct,
		"math/bits.Add64":      withCarry(intrinsic.Add64),
		"math/bits.Sub64":      withCarry(intrinsic.Sub64),
		"math/bits.Sub32":      (*function).subtract32,
		"math/bits.Div64":      (*function).longQuotient,
		"math/bits.Rem64":      (*function).longRemainder,
		"math/bits.Reverse8":   (*function).reverseShort,
		"math/bits.Reverse16":  (*function).reverseShort,
		gpu + "bitsOf":         (*function).bitsAsInteger,
		gpu + "address":        (*function).bitsAsInteger,
		gpu + "factorBits":     (*function).bitsAsInteger,
		gpu + "factorFromBits": (*function).integerAsBits,
		// The Go compiler makes an instruction of this one, and its body only panics.
		"crypto/internal/constanttime.boolToUint8": (*function).bitsAsInteger,

		// Maps: map.go.
		"maps.Clone": (*function).cloneMap,

		// Floats: minmax.go.
		"math.Min": mathExtreme("min", math.Inf(-1)),
		"math.Max": mathExtreme("max", math.Inf(1)),

		// Printing and package diag: print.go and intrinsic_diag.go.
		"fmt.Print":         fmtPrint(record.Print),
		"fmt.Println":       fmtPrint(record.Println),
		"fmt.Printf":        fmtPrint(record.Printf),
		diag + "settings":   (*function).diagSettings,
		diag + "switchedOn": (*function).diagSwitchedOn,
		diag + "write":      (*function).diagWrite,
		diag + "fail":       (*function).diagFail,

		// What package standin declares: standin.go, reflect.go, format.go and formatparts.go.
		"fmt.fatal":                   (*function).fatal,
		"sync.fatal":                  (*function).fatal,
		"time.fatal":                  (*function).fatal,
		"errors.isTarget":             byType(0, isPointer, (*function).isErrorTarget),
		"errors.assign":               byType(0, takesErrors, (*function).assignError),
		"internal/reflectlite.length": byType(0, isSlice, (*function).sliceLength),
		"internal/reflectlite.swap":   byType(0, isSlice, (*function).swapElements),
		"fmt.putValue":                (*function).putValue,
		"fmt.typeText":                byType(0, isAnyType, (*function).typeText),
		"fmt.part":                    byOpenedType(0, isList, (*function).partOf),
		"fmt.describePart":            byOpenedType(0, isList, (*function).describePart),
		"fmt.entryAfter":              byOpenedType(0, isNoType, (*function).entryAfter),
		"fmt.callsThroughNil":         byType(0, isPointer, (*function).callsThroughNil),
		"fmt.addressOf":               byType(0, hasAddress, (*function).addressOf),
		"fmt.orderOf":                 byType(0, isOrdered, (*function).orderOf),
		"fmt.integerOf":               byType(0, isInteger, (*function).integerOf),

		// The primitives of package devrt: intrinsic_devrt.go.
		devrt + "context":        (*function).devrtContext,
		devrt + "launchTag":      (*function).devrtLaunchTag,
		devrt + "gridLeader":     (*function).devrtGridLeader,
		devrt + "encode":         (*function).devrtEncode,
		devrt + "local":          (*function).devrtLocal,
		devrt + "heapSize":       (*function).devrtHeapSize,
		devrt + "checkHeapSize":  (*function).devrtCheckHeapSize,
		devrt + "checkGotSlot":   (*function).devrtCheckGotSlot,
		devrt + "nap":            oneIntrinsic(intrinsic.Nap),
		devrt + "fence":          oneIntrinsic(intrinsic.FenceDevice),
		devrt + "anyInBlock":     oneIntrinsic(intrinsic.BarrierOr),
		devrt + "threadIdx":      devrtRegisters(ir.ThreadIdx),
		devrt + "blockIdx":       devrtRegisters(ir.BlockIdx),
		devrt + "blockDim":       devrtRegisters(ir.BlockDim),
		devrt + "gridDim":        devrtRegisters(ir.GridDim),
		devrt + "load":           devrtAtomic(ir.AtomicLoad),
		devrt + "add":            devrtAtomic(ir.AtomicAdd),
		devrt + "compareAndSwap": devrtAtomic(ir.AtomicCAS),
	}
	for name, expand := range tileExpansions() {
		table[tilePath+"."+name] = expand
	}
	for _, t := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr", "Pointer"} {
		table["sync/atomic.Load"+t] = orderedAtomic(ir.AtomicLoad)
		table["sync/atomic.Store"+t] = orderedAtomic(ir.AtomicStore)
		table["sync/atomic.Swap"+t] = orderedAtomic(ir.AtomicSwap)
		table["sync/atomic.CompareAndSwap"+t] = orderedAtomic(ir.AtomicCAS)
		table["sync/atomic.Add"+t] = orderedAtomic(ir.AtomicAdd)
		table["sync/atomic.And"+t] = orderedAtomic(ir.AtomicAnd)
		table["sync/atomic.Or"+t] = orderedAtomic(ir.AtomicOr)
	}
	for _, width := range []string{"", "8", "16", "32", "64"} {
		table["math/bits.LeadingZeros"+width] = (*function).leadingZeros
		table["math/bits.TrailingZeros"+width] = (*function).trailingZeros
		table["math/bits.Len"+width] = (*function).bitLength
		table["math/bits.RotateLeft"+width] = (*function).rotateLeft
	}
	return table
}

// expansions holds the table once it has been asked for. The table cannot be this variable's initial value:
// expansions lower calls, which consults the table, and Go refuses such a cycle of initialisation.
var expansions struct {
	once   sync.Once
	byName map[string]expansion
}

// expansionOf returns the expansion of the function with that qualified name, or nil.
func expansionOf(name string) expansion {
	expansions.once.Do(func() { expansions.byName = expansionTable() })
	return expansions.byName[name]
}
