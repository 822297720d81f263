// This module keeps gonum out of Weft's own requirements.
module github.com/weft-gpu/weft/tests/gonum

go 1.26.0

require (
	github.com/weft-gpu/weft v0.0.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/weft-gpu/weft => ../..
