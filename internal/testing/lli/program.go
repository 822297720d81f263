package lli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler/intrinsic"
	"github.com/weft-gpu/weft/internal/compiler/ir"
)

// This file writes the main function that makes a program of a kernel.

const warpSize = 32

// mainStart maps the file that is the program's argument at the address base, so that the device's pointers hold,
// and what the kernel writes goes to the file.
const mainStart = `
declare i32 @open(ptr, i32, ...)
declare i64 @lseek(i32, i64, i32)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define i32 @main(i32 %%argc, ptr %%argv) {
entry:
  %%second = getelementptr ptr, ptr %%argv, i64 1
  %%path = load ptr, ptr %%second
  %%fd = call i32 (ptr, i32, ...) @open(ptr %%path, i32 %d)
  %%size = call i64 @lseek(i32 %%fd, i64 0, i32 %d)
  %%memory = call ptr @mmap(ptr inttoptr (i64 %d to ptr), i64 %%size, i32 %d, i32 %d, i32 %%fd, i64 0)
`

// The arguments of the C library's functions.
const (
	openReadWrite  = 2    // O_RDWR
	seekEnd        = 2    // SEEK_END
	protReadWrite  = 0x3  // PROT_READ | PROT_WRITE
	mapSharedFixed = 0x11 // MAP_SHARED | MAP_FIXED
)

// dimension is one of the six numbers that tell threads apart.
type dimension struct {
	index, size ir.Special
	sizeAt      int64 // where in memory the launch has put the size
}

// dimensions returns them with the one that varies fastest first: the thread's X, Y and Z, and then the block's.
func dimensions() []dimension {
	axesOf := func(index, size ir.Register, sizesAt int64) []dimension {
		var axes []dimension
		for axis := range uint8(3) {
			axes = append(axes, dimension{
				index:  ir.Special{Register: index, Axis: axis},
				size:   ir.Special{Register: size, Axis: axis},
				sizeAt: sizesAt + wordSize*int64(axis),
			})
		}
		return axes
	}
	return append(axesOf(ir.ThreadIdx, ir.BlockDim, blockAt), axesOf(ir.BlockIdx, ir.GridDim, gridAt)...)
}

// mainWriter holds the text of the main function while that is written.
type mainWriter struct {
	globals strings.Builder
	code    strings.Builder
	temps   int
}

// mainFunction returns a function that calls the kernel once for each thread of the launch that it finds in memory.
func mainFunction(module, entry string, params []abi.Param) string {
	var w mainWriter
	fmt.Fprintf(&w.code, mainStart, openReadWrite, seekEnd, int64(base), protReadWrite, mapSharedFixed)
	args := w.arguments(entryTypes(module, entry), params)

	dims := dimensions()
	sizes := make([]string, len(dims))
	threads := "1"
	for i, d := range dims {
		sizes[i] = w.load("i64", "%memory", d.sizeAt)
		w.setRegister(d.size, sizes[i])
		threads = w.temp("mul i64 %s, %s", threads, sizes[i])
	}
	blockSize := w.temp("mul i64 %s, %s", w.temp("mul i64 %s, %s", sizes[0], sizes[1]), sizes[2])

	// One loop counts all threads. The digits of its count, with the sizes as bases, are the indices.
	w.line("br label %%thread")
	w.line("thread:")
	w.line("%%count = phi i64 [ 0, %%entry ], [ %%next, %%thread ]")
	rest := "%count"
	for i, d := range dims {
		w.setRegister(d.index, w.temp("urem i64 %s, %s", rest, sizes[i]))
		rest = w.temp("udiv i64 %s, %s", rest, sizes[i])
	}
	inBlock := w.temp("urem i64 %%count, %s", blockSize)
	w.setRegister(ir.Special{Register: ir.LaneID}, w.temp("urem i64 %s, %d", inBlock, warpSize))

	w.line("call void @%s(%s)", entry, strings.Join(args, ", "))
	w.line("%%next = add i64 %%count, 1")
	w.line("br i1 %s, label %%thread, label %%done", w.temp("icmp ult i64 %%next, %s", threads))
	w.line("done:")
	w.line("call void @writeTexts()")
	allAligned := w.temp("icmp eq i64 %s, 0", w.load("i64", "@misaligned", 0))
	w.line("ret i32 %s", w.temp("select i1 %s, i32 0, i32 %d", allAligned, misalignedStatus))
	return w.globals.String() + w.code.String() + "}\n"
}

// entryTypes returns the first word of each of the entry's parameters. That is its type, unless it is an array.
func entryTypes(module, entry string) []string {
	header := regexp.MustCompile(`define void @` + regexp.QuoteMeta(entry) + `\((.*)\) convergent`)
	var types []string
	for param := range strings.SplitSeq(header.FindStringSubmatch(module)[1], ", ") {
		types = append(types, strings.Fields(param)[0])
	}
	return types
}

// arguments returns what the entry is called with: its own arguments from the frame, the extras, the context and
// the tag.
func (w *mainWriter) arguments(types []string, params []abi.Param) []string {
	frame := w.temp("getelementptr i8, ptr %%memory, i64 %s", w.load("i64", "%memory", frameOffsetAt))
	var args []string
	for i, param := range params {
		if param.Bytes > 0 { // it is passed by its address
			args = append(args, "ptr "+w.address(frame, param.Offset))
		} else {
			args = append(args, types[i]+" "+w.load(types[i], frame, param.Offset))
		}
	}
	extras := w.temp("getelementptr i8, ptr %%memory, i64 %s", w.load("i64", "%memory", extrasOffsetAt))
	for i, t := range types[len(params) : len(types)-2] {
		args = append(args, t+" "+w.load(t, extras, wordSize*int64(i)))
	}
	return append(args, "ptr "+w.address("%memory", contextAt), "i64 "+w.load("i64", "%memory", tagAt))
}

// setRegister declares the variable that stands for one of the GPU's registers, and stores an i64 in it.
func (w *mainWriter) setRegister(register ir.Special, value string) {
	variable := intrinsic.RegisterVariable(register)
	fmt.Fprintf(&w.globals, "%s = internal global i32 0\n", variable)
	w.line("store i32 %s, ptr %s", w.temp("trunc i64 %s to i32", value), variable)
}

func (w *mainWriter) address(from string, offset int64) string {
	return w.temp("getelementptr i8, ptr %s, i64 %d", from, offset)
}

func (w *mainWriter) load(t, from string, offset int64) string {
	return w.temp("load %s, ptr %s", t, w.address(from, offset))
}

// temp writes an instruction, and returns the name of its result.
func (w *mainWriter) temp(format string, args ...any) string {
	w.temps++
	name := fmt.Sprintf("%%t%d", w.temps)
	w.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (w *mainWriter) line(format string, args ...any) {
	fmt.Fprintf(&w.code, "  %s\n", fmt.Sprintf(format, args...))
}
