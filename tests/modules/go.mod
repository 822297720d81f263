// This module keeps the libraries that it tests out of Weft's own requirements.
module github.com/weft-gpu/weft/tests/modules

go 1.26.0

require (
	example.com/spread v0.0.0
	github.com/consensys/gnark-crypto v0.19.2
	github.com/weft-gpu/weft v0.0.0
	github.com/zeebo/xxh3 v1.1.0
	gonum.org/v1/gonum v0.17.0
)

require (
	github.com/bits-and-blooms/bitset v1.25.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/klauspost/cpuid/v2 v2.2.10 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/weft-gpu/weft => ../..

replace example.com/spread => ./testdata/spread
