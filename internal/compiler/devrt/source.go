package devrt

import (
	"bytes"
	"embed"

	"github.com/weft-gpu/weft/internal/abi/hashmap"
	"github.com/weft-gpu/weft/internal/abi/record"
)

//go:embed primitive.go panic.go print.go grid.go complex.go strings.go
var deviceFiles embed.FS

// Source returns the files that are compiled for the device, by name.
//
// They import no other package of Weft, so that the compiler need not find and load one for every kernel. So the
// file of package record that declares what they write is added to them, as if it were one of this package.
// So is the table of package hashmap.
func Source() map[string][]byte {
	layout := bytes.Replace(record.LayoutSource, []byte("package record"), []byte("package devrt"), 1)
	source := map[string][]byte{"context.go": layout}
	source["map.go"] = bytes.Replace(hashmap.TableSource, []byte("package hashmap"), []byte("package devrt"), 1)

	entries, _ := deviceFiles.ReadDir(".") // embedded files can always be read
	for _, entry := range entries {
		source[entry.Name()], _ = deviceFiles.ReadFile(entry.Name())
	}
	return source
}
