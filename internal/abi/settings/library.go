package settings

// These options are for the kernels of Weft's own library, and package weft has no functions for them.

var named = declare(Declaration[string]{
	name: "Named",
	set:  func(s *Settings, name string) { s.Name = name },
})

// Named is the option by which generated code knows a kernel of the library.
//
// Other kernels are known by their place in the source, but the lines of the library move from release to release,
// and what users have generated must still be found.
func Named(name string) Option { return named.With(name) }

var (
	revision = declareNumber("Revision", func(s *Settings, n int) { s.Tuning.Revision = n })
	threads  = declareNumber("Threads", func(s *Settings, n int) { s.Tuning.Threads = n })
	rows     = declareNumber("Rows", func(s *Settings, n int) { s.Tuning.Rows = n })
	tile     = declareNumber("Tile", func(s *Settings, n int) { s.Tuning.Tile = n })
	staged   = declareNumber("Staged", func(s *Settings, n int) { s.Tuning.Staged = n })
)

func declareNumber(name string, set func(*Settings, int)) *Declaration[int] {
	return declare(Declaration[int]{name: name, set: set})
}

// Revision sets that field of abi.Tuning.
func Revision(n int) Option { return revision.With(n) }

// Threads sets that field of abi.Tuning. Every kernel of the library has it, and for a function of tiles it is 1.
func Threads(n int) Option { return threads.With(n) }

// Rows sets that field of abi.Tuning.
func Rows(n int) Option { return rows.With(n) }

// Tile sets that field of abi.Tuning.
func Tile(n int) Option { return tile.With(n) }

// Staged sets that field of abi.Tuning.
func Staged(bytes int) Option { return staged.With(bytes) }
