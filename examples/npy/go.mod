// This module keeps gonum and npyio out of Weft's own requirements.
module github.com/weft-gpu/weft/examples/npy

go 1.26.0

require (
	codeberg.org/sbinet/npyio v0.14.0
	github.com/weft-gpu/weft v0.0.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/campoy/embedmd v1.0.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/nlpodyssey/gopickle v0.3.0 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/text v0.34.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/weft-gpu/weft => ../..
