package record

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"
)

// Panic is the failure of a thread, on any device.
type Panic struct {
	Message       string
	Block, Thread [3]int          // the indices of the thread
	Index         []int           // the iteration of a loop, {i} or {r, c}; nil for a kernel
	Stack         []runtime.Frame // innermost first; only Function, File and Line are set
}

func (p *Panic) Error() string {
	return p.Message
}

// DecodePanic reads the report that compiled code has left. The table must be that of the report's module.
func DecodePanic(r *Report, table *Table) *Panic {
	sites := append([]uint32{r.Site}, r.Sites[:r.Depth]...)
	return &Panic{
		Index:   table.Loop.Index(indices(r.Block), indices(r.Thread)),
		Message: table.PanicMessage(r.Site, r.X, r.Y, r.Payload[:r.Size]),
		Block:   indices(r.Block),
		Thread:  indices(r.Thread),
		Stack:   table.Stack(sites),
	}
}

// indices converts the device's indices along three axes.
func indices(raw [3]uint32) [3]int {
	return [3]int{int(raw[0]), int(raw[1]), int(raw[2])}
}

// PrintLog prints the lines that compiled code has logged, and then how many had no room, if any.
// The lines may come from several kernels, so it asks for the table of each.
func PrintLog(log []byte, dropped uint64, tableOf func(module uint32) *Table) {
	for uint64(len(log)) >= HeaderSize {
		header := (*Header)(unsafe.Pointer(&log[0]))
		if header.Module == 0 { // the first line that did not fit has left this mark
			break
		}
		log = log[HeaderSize:]
		payload := log[:header.Size]
		log = log[header.Size:]

		table := tableOf(header.Module)
		out := outputFor(table.Sites[header.Site].Format)
		fmt.Fprint(out, table.Text(header.Site, payload))
	}

	if dropped > 0 {
		fmt.Fprintf(os.Stderr, "weft: %d printed lines were dropped, as the buffer for them was full\n", dropped)
	}
}

// outputFor returns where Go would print a line of that format.
func outputFor(format Format) *os.File {
	if format == BuiltinPrint || format == BuiltinPrintln {
		return os.Stderr
	}
	return os.Stdout
}
