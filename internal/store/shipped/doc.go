// Package shipped is the format of what "weft gen" embeds in a program, and finds kernels in it at run time.
//
// "weft gen" writes a [Bundle] for each package, and a Go file that hands it to [Register] as the program starts.
// At a kernel's first launch, [Find] looks for a stored [Kernel] with the same function, options and bindings, and
// makes sure that it is not stale. Then [Kernel.Choose] picks the machine code for the GPU and the kind of launch.
//
// # What the format depends on
//
// Users keep these files, so every later release must read and run them. A change to any of the following needs a
// new version, and code that still serves the old:
//
//   - The names and meanings of the fields of the types in format.go, and of all that they hold: the types of
//     package abi (Info, Options, Launch, Binary and theirs) and of package abi/record (Table and its own), with
//     the numeric values of their constants. A field may be added if its zero value means what holds without it.
//   - What the steps, claims and extras of package abi/guard compute, with the arithmetic of abi/interval; and the grid
//     with which package host launches an [abi.Bundle].
//   - For a function of tiles, what an [abi.MatrixKind] promises, and how an [abi.TileLaunch] is launched.
//   - The argument frame, whose plan package abi makes. This has a version of its own: see [Kernel.PlanVersion].
//   - What the steps, entries and shapes of package abi/reach mean, how data lies on a device, and the blocks of a loop.
//   - The launch's tag, and the memory that machine code shares with the host, both in abi/record/layout.go;
//     and how the values in a panic's report and in the log are written, which package abi/record decodes.
//   - The texts that identify a kernel: [TypeText], [Canonical], the hashes of package abi, and the names of
//     link inputs from package abi/settings. The text of a type spells out its fields, exported or not, and the
//     import paths of their types. So that of a gpu.View1 depends on even the name of strided.Layout.
//   - The texts in a [Choice] for a size class and for a grid, which package host writes.
//   - The text of a file's outline, whose hash tells whether a kernel is stale, and those of [Layouts].
//   - The defaults of options, which are part of a kernel's key, and the names given with settings.Named,
//     each with the way in which a launch of that kernel follows from its [abi.Tuning].
//
// # The files
//
//	format.go    the stored types, and their encoding
//	find.go      which stored kernel is that of a func value
//	match.go     whether a stored function is one of the running program
//	tuning.go    the kernels of Weft's own library that another release has tuned
//	autotune.go  the choices of the autotuner, and the file that takes them to "weft gen"
//	stale.go     whether it was made from the source that the program was built from
//	outline.go   what a file says about the names that matter to a kernel
//	layout.go    whether the standard library's types that it captures are what they were
//	variable.go  where the package variables are that the generated Go file names
//	build.go     the tags and modules that the program was built with
//	choose.go    which of its variants suits a GPU and a launch
//	typetext.go  the texts of package abi by which types and functions are recognised
//
// Of Weft, the package may import only abi and the packages below it. Above all it never imports the compiler,
// which a program with generated code can leave out.
package shipped
