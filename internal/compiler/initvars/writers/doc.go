// Package writers finds the code that may change a package variable, or memory that it points to.
//
// A kernel gets a copy of the variable, made when it is compiled. That is right only if the variable never changes
// once its package has been initialised. The code that writes it until then must be known too, since the compiler
// runs that code to make the copy.
//
// The analysis follows references to the variable's memory through go/ssa, from each place that names the variable:
// into callees, closures and local memory, and out to callers. A reference that goes anywhere else counts as a write.
//
//	var table [4]int
//	var weights = []float32{1, 2}
//
//	func init()          { fill(&table) }        // table: AtInit has init, on whose behalf fill runs
//	func fill(t *[4]int) { t[0] = 1 }
//	func reset()         { table[1] = 0 }        // table: Later, for certain
//	func scale()         { weights[0] *= 2 }     // weights: Behind, for certain
//	func leak(s *state)  { s.weights = weights } // weights: Behind, perhaps, as s is not followed
//
// The files:
//
//	writers.go  where the search starts, and what a write counts as
//	flow.go     following a reference within a function
//	call.go     following it into callees, and out to callers
//	once.go     code that runs under a sync.Once
//	timing.go   whether code runs only while the package is initialised
//
// Of Weft's packages, it may import only compiler/source.
package writers
