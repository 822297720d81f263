package standin

import (
	"embed"
	"strings"
)

//go:embed std_*.go
var files embed.FS

// For returns the text of the file that joins the standard library's package with that path, or nil if none does.
func For(path string) []byte {
	text, _ := files.ReadFile("std_" + strings.ReplaceAll(path, "/", "_") + ".go")
	return text
}
