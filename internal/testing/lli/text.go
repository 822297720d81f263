package lli

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
)

// A kernel may store a string constant in the host's data, and the host then reads its bytes from the device. Here
// those end with the process. So the program writes them to its output: each as its address, its length and its bytes.

// textConstant matches the definition of a string constant. Its groups are the symbol and the length.
var textConstant = regexp.MustCompile(`(?m)^(@string\S*) = internal +constant \[(\d+) x i8\]`)

const writeTextsFunction = `
declare i64 @write(i32, ptr, i64)

@texts = internal constant [%d x { ptr, i64 }] [%s]

define internal void @writeTexts() {
entry:
  br label %%next
next:
  %%text = phi ptr [ @texts, %%entry ], [ %%after, %%write ]
  %%bytes = load ptr, ptr %%text
  %%isEnd = icmp eq ptr %%bytes, null
  br i1 %%isEnd, label %%done, label %%write
write:
  %%lengthAt = getelementptr i64, ptr %%text, i64 1
  %%length = load i64, ptr %%lengthAt
  call i64 @write(i32 1, ptr %%text, i64 16)
  call i64 @write(i32 1, ptr %%bytes, i64 %%length)
  %%after = getelementptr i64, ptr %%text, i64 2
  br label %%next
done:
  ret void
}
`

// textWriter returns the function writeTexts for a module. It writes nothing unless the kernel may store links.
func textWriter(module string, storesLinks bool) string {
	var entries []string
	if storesLinks {
		for _, groups := range textConstant.FindAllStringSubmatch(module, -1) {
			entries = append(entries, fmt.Sprintf("{ ptr, i64 } { ptr %s, i64 %s }", groups[1], groups[2]))
		}
	}
	entries = append(entries, "{ ptr, i64 } zeroinitializer")
	return fmt.Sprintf(writeTextsFunction, len(entries), strings.Join(entries, ", "))
}

// findText returns the bytes at an address, up to the end of their constant, from what writeTexts has written.
func findText(written []byte, address uint64) []byte {
	for len(written) > 0 {
		start, length := binary.NativeEndian.Uint64(written), binary.NativeEndian.Uint64(written[wordSize:])
		written = written[2*wordSize:]
		if address-start < length {
			return written[address-start : length]
		}
		written = written[length:]
	}
	return nil
}
