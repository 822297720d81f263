package intrinsic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// The rows of this file and of tileproduct.go are those that operations on tiles turn into. They come in many forms,
// so they are made on demand. An address in shared memory is an I32. One that starts with a Bool does nothing, and
// gives zeros, unless that holds.

// SharedAddress gives the address within shared memory of a pointer into it.
var SharedAddress = &ir.Intrinsic{
	Name:     "shared-address",
	Operands: []ir.Operand{{Type: ir.Ptr, Space: ir.SharedSpace}},
	Results:  []ir.Type{ir.I32},
	PTX:      "cvt.u32.u64 $0, $1;",
}

// PackHalves joins two I16, the first of which is the low half.
var PackHalves = &ir.Intrinsic{
	Name:     "pack",
	Operands: ir.OperandsOf(ir.I16, ir.I16),
	Results:  []ir.Type{ir.I32},
	PTX:      "mov.b32 $0, {$1, $2};",
}

// WidenFloat16 gives the F32 that the bits of a float16 stand for.
var WidenFloat16 = &ir.Intrinsic{
	Name:     "widen",
	Operands: ir.OperandsOf(ir.I16),
	Results:  []ir.Type{ir.F32},
	PTX:      "cvt.f32.f16 $0, $1;",
}

// RoundToTF32 gives the bits of the nearest number that has only 10 bits of digits.
var RoundToTF32 = &ir.Intrinsic{
	Name:     "tf32",
	Operands: ir.OperandsOf(ir.F32),
	Results:  []ir.Type{ir.I32},
	Arch:     "sm_80",
	PTX:      "cvt.rna.tf32.f32 $0, $1;",
}

// Piece is what one instruction moves for one thread: up to 16 bytes, as words of one type. Fewer than four bytes are
// the low ones of an I32.
type Piece struct {
	Word  ir.Type // I32 or I64
	Bytes int
}

// Words returns how many registers the piece takes.
func (p Piece) Words() int { return max(p.Bytes/int(p.Word.Size()), 1) }

func (p Piece) types() []ir.Type { return slices.Repeat([]ir.Type{p.Word}, p.Words()) }

// suffix returns the end of the instruction's name.
func (p Piece) suffix() string {
	switch {
	case p.Bytes < int(p.Word.Size()):
		return fmt.Sprintf(".u%d", 8*p.Bytes)
	case p.Words() == 1:
		return "." + ptxType('b', p.Word)
	}
	return fmt.Sprintf(".v%d.%s", p.Words(), ptxType('b', p.Word))
}

// registers returns the piece's operand, if its first register has that number.
func (p Piece) registers(first int) string {
	if p.Words() == 1 {
		return fmt.Sprint("$", first)
	}
	return vector(first, p.Words())
}

// vector returns an operand such as {$2, $3}.
func vector(first, n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("$", first+i)
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// action returns a row that has an effect and no result. Its name is the instruction's.
func action(effect ir.Effect, arch, ptx string, operands ...ir.Operand) *ir.Intrinsic {
	words := strings.Fields(strings.TrimSuffix(ptx, ";"))
	isName := func(word string) bool { return !strings.HasPrefix(word, "@") }
	name := words[slices.IndexFunc(words, isName)]
	return &ir.Intrinsic{
		Name: name, Operands: append([]ir.Operand{}, operands...), Effect: effect, Arch: arch, PTX: ptx,
	}
}

var (
	inGlobal = ir.Operand{Type: ir.Ptr, Space: ir.GlobalSpace}
	aPointer = ir.Operand{Type: ir.Ptr}
	aWord    = ir.Operand{Type: ir.I32}
	aBool    = ir.Operand{Type: ir.Bool}
)

// LoadShared reads a piece, given its address.
func LoadShared(p Piece) *ir.Intrinsic {
	row := action(ir.Reads, "", fmt.Sprintf("ld.shared%s %s, [$%d];", p.suffix(), p.registers(0), p.Words()), aWord)
	row.Results = p.types()
	return row
}

// StoreShared writes a piece, given a Bool, the address and the words.
func StoreShared(p Piece) *ir.Intrinsic {
	ptx := fmt.Sprintf("@$0 st.shared%s [$1], %s;", p.suffix(), p.registers(2))
	return action(ir.Writes, "", ptx, append([]ir.Operand{aBool, aWord}, ir.OperandsOf(p.types()...)...)...)
}

// LoadGlobal reads a piece, given a Bool and a pointer. Unchanging says that nothing writes it while the kernel runs.
func LoadGlobal(p Piece, unchanging bool) *ir.Intrinsic {
	name, n := "ld.global", p.Words()
	if unchanging {
		name += ".nc"
	}
	row := action(ir.Reads, "", fmt.Sprintf("@$%d %s%s %s, [$%d];", n, name, p.suffix(), p.registers(0), n+1),
		aBool, inGlobal)
	for i := range n {
		row.PTX = fmt.Sprintf("mov.%s $%d, 0; ", ptxType('b', p.Word), i) + row.PTX
	}
	row.Results = p.types()
	return row
}

// StoreGlobal writes a piece, given a Bool, a pointer and the words.
func StoreGlobal(p Piece) *ir.Intrinsic {
	ptx := fmt.Sprintf("@$0 st.global%s [$1], %s;", p.suffix(), p.registers(2))
	return action(ir.Writes, "", ptx, append([]ir.Operand{aBool, inGlobal}, ir.OperandsOf(p.types()...)...)...)
}

// AddGlobal adds to a number atomically, given a Bool, a pointer and what to add.
func AddGlobal(t ir.Type) *ir.Intrinsic {
	class := 'u'
	if t.IsFloat() {
		class = 'f'
	}
	return action(ir.Writes, "", "@$0 red.global.add."+ptxType(class, t)+" [$1], $2;", aBool, inGlobal,
		ir.Operand{Type: t})
}

func matricesSuffix(count int, transposed bool) string {
	suffix := fmt.Sprintf(".sync.aligned.m8n8.x%d", count)
	if transposed {
		suffix += ".trans"
	}
	return suffix + ".shared.b16"
}

// LoadMatrices has a warp read 1, 2 or 4 matrices of 8×8 halves. Each lane gives the address of one row, and gets a
// word of each matrix.
func LoadMatrices(count int, transposed bool) *ir.Intrinsic {
	ptx := fmt.Sprintf("ldmatrix%s %s, [$%d];", matricesSuffix(count, transposed), vector(0, count), count)
	row := action(ir.Cooperate, "", ptx, aWord)
	row.Results = slices.Repeat([]ir.Type{ir.I32}, count)
	return row
}

// StoreMatrices is the inverse of [LoadMatrices]. It takes the address, and then the words.
func StoreMatrices(count int, transposed bool) *ir.Intrinsic {
	ptx := fmt.Sprintf("stmatrix%s [$0], %s;", matricesSuffix(count, transposed), vector(1, count))
	return action(ir.Cooperate, "sm_90", ptx, slices.Repeat([]ir.Operand{aWord}, 1+count)...)
}

// PartialBarrier makes that many threads of a block wait for each other. Other threads are free meanwhile.
func PartialBarrier(threads int) *ir.Intrinsic {
	return action(ir.Cooperate, "", fmt.Sprintf("bar.sync 1, %d;", threads))
}

// Two warpgroups hand over to each other at a barrier, given its number. Only the one that takes over waits.
var (
	HandOver      = action(ir.Cooperate, "", "bar.arrive $0, 256;", aWord)
	AwaitHandOver = action(ir.Cooperate, "", "bar.sync $0, 256;", aWord)
)

// PairBarrier makes all threads of a cluster wait for each other, and see the mbarriers that any has set up.
var PairBarrier = action(ir.Cooperate, "sm_90",
	"fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;")

// CopyInPlace gives its operand. libNVVM cannot move it, nor what is computed from it, out of a loop.
var CopyInPlace = &ir.Intrinsic{
	Name:     "copy-in-place",
	Operands: ir.OperandsOf(ir.I32),
	Results:  []ir.Type{ir.I32},
	Effect:   ir.Reads,
	PTX:      "mov.b32 $0, $1;",
}

// WarpBarrier makes all lanes of a warp wait for each other.
var WarpBarrier = action(ir.Cooperate, "", "bar.warp.sync 0xFFFFFFFF;")

// An mbarrier is 8 bytes of shared memory. A phase of it ends when all its arrivals, and all bytes that are expected,
// have come. These rows take its address first, but after a Bool.
var (
	// InitPhases also takes the number of arrivals.
	InitPhases = action(ir.Cooperate, "sm_80", "mbarrier.init.shared.b64 [$0], $1;", aWord, aWord)
	// ArriveIf counts as one arrival, and publishes what the thread has written.
	ArriveIf = action(ir.Cooperate, "sm_80", "@$0 mbarrier.arrive.shared.b64 _, [$1];", aBool, aWord)
	// ArriveInBlockIf is ArriveIf for the same mbarrier of a block of the cluster, whose rank it takes last.
	ArriveInBlockIf = &ir.Intrinsic{
		Name: "mbarrier.arrive", Operands: []ir.Operand{aBool, aWord, aWord}, Effect: ir.Cooperate, Arch: "sm_90",
		PTX: "{ .reg .u32 there; mapa.shared::cluster.u32 there, $1, $2; " +
			"@$0 mbarrier.arrive.shared::cluster.b64 _, [there]; }",
	}
	// ArriveExpecting arrives, and adds a number of bytes that are to come.
	ArriveExpecting = action(ir.Cooperate, "sm_90", "mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;", aWord, aWord)
	// HoldUntilCopied keeps the phase from ending before the thread's [CopyChunk]s so far have.
	HoldUntilCopied = action(ir.Cooperate, "sm_80", "cp.async.mbarrier.arrive.shared.b64 [$0];", aWord)
)

// AwaitParity waits until the phase of an mbarrier that has some parity is over. It takes the address and the parity.
// With a deadline it traps after ten seconds, which keeps a fault of the compiler from hanging a test.
func AwaitParity(arch string, deadline bool) *ir.Intrinsic {
	test := "mbarrier.test_wait.parity.shared.b64 over, [$0], $1;"
	if Satisfies(arch, "sm_90") { // which can sleep
		test = strings.Replace(test, "test_wait", "try_wait", 1)
	}
	row := action(ir.Cooperate, "sm_80", test, aWord, aWord)
	row.PTX = "{ .reg .pred over; again: " + test + " @!over bra again; }"
	if deadline {
		row.PTX = "{ .reg .pred over; .reg .u64 now, end; " + test + " @over bra done; " +
			"mov.u64 end, %globaltimer; add.u64 end, end, 10000000000; again: " + test + " @over bra done; " +
			"mov.u64 now, %globaltimer; setp.lt.u64 over, now, end; @over bra again; trap; done: }"
	}
	return row
}

// CopyChunk starts to copy 16 bytes to shared memory. It takes their address there, a pointer, and how many of them to
// read. The rest become zeros.
var CopyChunk = action(ir.Writes, "sm_80", "cp.async.cg.shared.global [$0], [$1], 16, $2;", aWord, inGlobal, aWord)

// The copy engine moves a box of a tensor, given a pointer to an abi.TensorMap and three coordinates.
var (
	// LoadBox takes the address in shared memory before those, and an mbarrier after them, which counts the bytes.
	LoadBox = action(ir.Writes, "sm_90",
		"cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1, {$2, $3, $4}], [$5];",
		aWord, aPointer, aWord, aWord, aWord, aWord)
	// LoadBoxForPair is LoadBox into both blocks of a cluster, each of which counts the bytes.
	LoadBoxForPair = action(ir.Writes, "sm_90a",
		"cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "+
			"[$0], [$1, {$2, $3, $4}], [$5], 3;",
		aWord, aPointer, aWord, aWord, aWord, aWord)
	// StoreBox takes a Bool before them, and the address in shared memory after them.
	StoreBox = action(ir.Writes, "sm_90",
		"@$0 cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$1, {$2, $3, $4}], [$5]; cp.async.bulk.commit_group;",
		aBool, aPointer, aWord, aWord, aWord, aWord)
	// PrefetchMap brings a tensor map into the engine's cache.
	PrefetchMap = action(ir.Writes, "sm_90", "prefetch.tensormap [$0];", aPointer)
	// FenceEngines lets the copy engine and warpgroup products see what threads have written to shared memory.
	FenceEngines = action(ir.Cooperate, "sm_90", "fence.proxy.async.shared::cta;")
)

// AwaitBoxesWritten waits until the thread's [StoreBox]es have ended, and puts the engine's writes in order with its
// own.
var AwaitBoxesWritten = action(ir.Cooperate, "sm_90", "cp.async.bulk.wait_group 0; fence.proxy.async;")

// AwaitBoxesRead waits until at most that many of the thread's [StoreBox]es may still read shared memory.
func AwaitBoxesRead(left int) *ir.Intrinsic {
	return action(ir.Cooperate, "sm_90", fmt.Sprintf("cp.async.bulk.wait_group.read %d;", left))
}

// SetRegisters changes how many registers each thread of a warpgroup has. To take more it waits until others have
// given theirs up.
func SetRegisters(count int, more bool) *ir.Intrinsic {
	direction := "dec"
	if more {
		direction = "inc"
	}
	return action(ir.Cooperate, "sm_90a", fmt.Sprintf("setmaxnreg.%s.sync.aligned.u32 %d;", direction, count))
}
