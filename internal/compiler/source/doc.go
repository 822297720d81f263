// Package source finds the Go source of a running program's functions and builds go/ssa for it.
//
// Type-checking a whole program takes seconds, and a kernel is compiled while the program waits. So only the
// declarations that the kernel reaches are type-checked, and the time taken depends on the kernel and not on the
// program around it. Three types share the work:
//
//   - A [Workspace] lists the program's packages, and parses each when it is first needed. All compilations share it.
//   - A [Loader] holds the set of declarations that one compilation wants. The set only grows.
//   - A [Program] is go/ssa for that set, as it was at one call of [Loader.Build].
//
// A client cannot know ahead what it will need. It asks the program, and if that lacks something, the question makes
// the loader want it, and the answer is [ErrNotLoaded]. So a client works in rounds, and keeps only the last:
//
//	for {
//		program, err := loader.Build()
//		...
//		result, err := translate(program)
//		if !loader.Grew() {
//			return result, err
//		}
//	}
//
// # An example
//
// This program launches the function literal on line 14:
//
//	 5	var gain = float32(math.Sqrt(2))
//	 6
//	 7	type filter struct{ floor float32 }
//	 8
//	 9	func (f filter) apply(x float32) float32 { return max(f.floor, gain*x) }
//	10	func (f filter) save(w io.Writer) error  { return json.NewEncoder(w).Encode(f) }
//	11
//	12	func main() {
//	13		go http.ListenAndServe(":8080", nil)
//	14		kernel := weft.JIT(func(t gpu.Thread, f filter, x []float32) { x[0] = f.apply(x[0]) })
//	15		...
//
// The runtime knows the func value's file, line and type. [Running] has "go list" name the program's packages and
// their files, and reads none of those yet.
//
// In the first round, the program has nothing but [Config.Runtime]. [Program.Func] parses package main, finds the
// literal on line 14, and wants it. There are no types yet, so the loader follows names: gpu.Thread and filter are
// declarations, and are wanted. The name "apply" follows a dot, so every method of that name is wanted, of every type
// that is wanted. Its body leads to gain. Nothing mentions "save", and the rest of main is left out, so encoding/json
// and net/http are not even parsed. The answer is ErrNotLoaded.
//
// For the second round, Build checks that the files are still those that the executable was made from, and hands
// go/types this in place of main.go:
//
//	var gain = float32(math.Sqrt(2))
//	type filter struct{ floor float32 }
//	func (f filter) apply(x float32) float32 { return max(f.floor, gain*x) }
//	func main() {
//		_ = func(t gpu.Thread, f filter, x []float32) { x[0] = f.apply(x[0]) }
//		for {}
//	}
//
// Func finds that the literal has the func value's type, and returns it. The client translates it, comes to gain, and
// asks for the code that gives its initial value ([Program.Initialiser]) and for the code that might change it
// ([Program.Users]). The first has not been built, as only gain's type was needed, so there is a third round.
//
// Following names wants too much at times, such as a method "apply" of another type. That costs only time, and a
// declaration that does not type-check is an error only if the client asks for it.
//
// # Files
//
//	running.go      finding the source of the running program
//	loose.go        guessing its files, if it was built from a list of them
//	command.go      running the go command, and what it lists
//	workspace.go    the packages of a program
//	parse.go        parsing the files of a package
//	portable.go     choosing those that have no assembly
//	standin.go      adding the stand-ins for parts of the standard library
//	decl.go         declarations, and the names that they mention
//	loader.go       which declarations are wanted, and how much of each
//	nested.go       wanting a function literal or local type without the code around it
//	local.go        the declarations of the variables that such a literal captures
//	fresh.go        refusing source that changed after the build
//	change.go       the signs of such a change
//	buildtime.go    when and where the executable was built
//	rebuild.go      asking the go command whether the source would give the same executable
//	basis.go        all that a compilation has depended on, for the disk cache
//	outline.go      the part of a file that it has depended on
//	stamp.go        telling that a file is the same, without reading it
//	recall.go       telling that a later build of the program has the same basis
//	build.go        type-checking what is wanted, and building go/ssa
//	program.go      what a client asks about functions
//	variable.go     what a client asks about package variables
//	naming.go       which of those the file that weft gen writes can name
//	relink.go       linking the running program again, for the addresses of those
//	func.go         from a func value to an ssa.Function
//	literal.go      the same for function literals, and values made in generic code
//	method.go       the same for method expressions
//	bound.go        the same for method values
//	dictionary.go   the type arguments of the generic code that has made a func value
//	capture.go      the variables that a func value holds
//	live.go         the code that the Go compiler looks at, in its order
//	length.go       loops that need only the length of an array, and so do not capture it
//	instantiate.go  instances of generic functions and methods
//	type.go         from a reflect.Type to a types.Type
//	match.go        comparing those two kinds of type
//	unify.go        comparing two types of the source, of which one is generic
//	tool.go         whole packages, and moving between programs, for tools
//	recognise.go    what tools refuse, since a launch could not tell it apart
//	span.go         the lines that a kernel is made from
//	reach.go        what gives those lines their meaning
//
// Of Weft's packages, it may import only those of internal/abi, and standin.
package source
