module github.com/weft-gpu/weft

go 1.26.0

require (
	golang.org/x/sync v0.25.0
	golang.org/x/tools v0.53.0
)

require (
	github.com/ebitengine/purego v0.11.3
	golang.org/x/mod v0.43.0
)
