package devrt

import (
	"bytes"
	"embed"

	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/abi/record"
)

//go:embed primitive.go panic.go print.go grid.go complex.go strings.go
//go:embed recover.go errors.go
//go:embed local.go heap.go
var deviceFiles embed.FS

// Source returns the files that are compiled for the device, by name.
//
// They import no other package of Weft, so that the compiler need not find and load one for every kernel. So the
// files of package record that declare what they write are added to them, as if they were of this package.
// So is the table of package hashmap.
func Source() map[string][]byte {
	source := map[string][]byte{}
	for name, text := range map[string][]byte{"context.go": record.LayoutSource, "tiers.go": record.HeapSource} {
		source[name] = bytes.Replace(text, []byte("package record"), []byte("package devrt"), 1)
	}
	source["map.go"] = bytes.Replace(hashmap.TableSource, []byte("package hashmap"), []byte("package devrt"), 1)

	entries, _ := deviceFiles.ReadDir(".") // embedded files can always be read
	for _, entry := range entries {
		source[entry.Name()], _ = deviceFiles.ReadFile(entry.Name())
	}
	return source
}
