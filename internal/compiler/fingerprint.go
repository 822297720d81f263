package compiler

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
)

// Fingerprint implements [abi.Front]. It leaves out paths, line numbers and Weft's own source, so that it is the same
// on another machine, after an edit elsewhere, and after an upgrade.
func (f *Front) Fingerprint() abi.Fingerprint {
	const digits = 12 // of each hash; a kernel has tens of them, and they are kept in a file that people read

	var hashes []string
	for _, span := range f.Spans {
		isWeftsOwn := strings.HasPrefix(span.Package, abi.ModulePath+"/gpu") ||
			span.Package == abi.ModulePath+"/tile" || strings.HasPrefix(span.Package, abi.ModulePath+"/internal/")
		if !isWeftsOwn {
			hashes = append(hashes, span.Hash[:digits])
		}
	}
	options, _ := json.Marshal(f.job.Options) // plain data, so it cannot fail
	hashes = append(hashes, abi.Hash(append(options, f.Name...), false)[:digits])

	slices.Sort(hashes)
	return abi.Fingerprint(strings.Join(slices.Compact(hashes), " "))
}
