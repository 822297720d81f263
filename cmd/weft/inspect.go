package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/settings"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/lower"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// inspection is one run of "weft inspect".
type inspection struct {
	stage string // what to show of a function
	arch  string // the GPU to compile for
	debug bool   // compile as with weft.Debug(true)

	pattern  string             // names the package
	found    *discover.Findings // in that package
	defaults *settings.Settings // for a function that no call of weft.JIT gives options
}

// inspect is "weft inspect".
func inspect(args []string) error {
	var ins inspection
	flags := flag.NewFlagSet("weft inspect", flag.ExitOnError)
	flags.StringVar(&ins.stage, "show", "types",
		"the `stage`: types, checks, allocations, unsupported, llvm, ptx, sass, graph or resources")
	flags.StringVar(&ins.arch, "arch", settings.DefaultArch, "the GPU to compile for")
	flags.BoolVar(&ins.debug, "debug", false, "compile as with Debug(true)")
	tags := flags.String("tags", "", "build tags, with commas")
	operands, err := parseFlags(flags, args, 2)
	if err != nil {
		return err
	}

	// Both the package and the name may be left out, so a single operand is told by its looks.
	hasPattern := len(operands) == 2 || len(operands) == 1 && looksLikePackage(operands[0])
	ins.pattern = "."
	if hasPattern {
		ins.pattern = operands[0]
		operands = operands[1:]
	}

	ins.defaults, err = settingsForArch(ins.arch)
	if err != nil {
		return err
	}
	ins.found, err = findKernels(ins.pattern, *tags)
	if err != nil {
		return err
	}

	if len(operands) == 0 {
		ins.listKernels()
		return nil
	}
	return ins.show(operands[0])
}

func looksLikePackage(word string) bool {
	isPath := strings.HasPrefix(word, ".") || strings.Contains(word, "/") || strings.HasSuffix(word, ".go")
	return isPath && !strings.Contains(word, ".go:")
}

// listKernels prints the name and position of each loop that the package runs, and each kernel that it launches or
// declares.
func (ins *inspection) listKernels() {
	for _, in := range ins.candidates() {
		isOnlyDeclared := !slices.Contains(ins.found.Instances, in)
		if isOnlyDeclared && !gotypes.IsKernel(in.Signature) {
			continue
		}
		fmt.Printf("%s\t%v\n", in.Name(), ins.found.Program.Fset.Position(in.Function.Pos()))
	}
}

// show prints the chosen stage for each function or instance that has the name, or is at that file:line.
func (ins *inspection) show(name string) error {
	isOther := func(in *discover.Instance) bool { return !isNamed(in, name) && !ins.isAt(in, name) }
	chosen := slices.DeleteFunc(ins.candidates(), isOther)
	if len(chosen) == 0 {
		return fmt.Errorf("%s has no function %s, or no instance of it; without a name, inspect lists the kernels and loops",
			ins.pattern, name)
	}

	for _, in := range chosen {
		text, err := ins.compile(in)
		if err != nil {
			return fmt.Errorf("%s: %w", in.Name(), err)
		}
		if len(chosen) > 1 {
			fmt.Println("//", in.Name())
		}
		fmt.Print(text)
	}
	return nil
}

// candidates returns all that can be inspected: the instances that were found, and then the package's other
// functions, since any of those could be a kernel or be called by one.
func (ins *inspection) candidates() []*discover.Instance {
	all := slices.Clone(ins.found.Instances)
	for _, fn := range ins.found.Funcs {
		isBlank := fn.Name() == "_" // as are the functions that hold the initial values of variables
		isGeneric := fn.TypeParams().Len() > 0
		isListed := slices.ContainsFunc(all, func(in *discover.Instance) bool { return in.Function == fn })
		if !isBlank && !isGeneric && !isListed {
			all = append(all, &discover.Instance{Func: discover.Func{Function: fn}, Settings: ins.defaults})
		}
	}
	return all
}

// isNamed accepts a name with or without its package, its type arguments and its bindings.
// So "apply", "apply[int]" and "main.apply[int] for main.double" may all name one instance.
// A literal also goes by the name that it has in a stack, as in "main.func1".
func isNamed(in *discover.Instance, name string) bool {
	withoutTypeArgs, _, _ := strings.Cut(in.Function.Name(), "[")
	spellings := []string{in.Name(), compiler.ShortName(in.Function), withoutTypeArgs}
	if in.Parent() != nil {
		spellings = append(spellings, abi.ShortName(lower.RuntimeName(in.Function)))
	}
	for _, spelling := range spellings {
		_, withoutPackage, _ := strings.Cut(spelling, ".")
		if name == spelling || name == withoutPackage {
			return true
		}
	}
	return false
}

// isAt reports whether a place, such as "main.go:12", is where an instance's function starts, or where it is launched
// as a loop or made a kernel.
func (ins *inspection) isAt(in *discover.Instance, place string) bool {
	matches := func(pos token.Position) bool {
		whole := fmt.Sprintf("/%s:%d", filepath.ToSlash(pos.Filename), pos.Line)
		return strings.HasSuffix(whole, "/"+path.Clean(filepath.ToSlash(place)))
	}
	return matches(in.Pos) || matches(ins.found.Program.Fset.Position(in.Function.Pos()))
}

// compile returns the text of the chosen stage, for the usual launch in the first shape that source shows.
// It has all that the data may hold, as generated code does.
func (ins *inspection) compile(in *discover.Instance) (string, error) {
	if ins.debug {
		in.Settings.Debug = true
		in.Settings.Optimize = false
	}
	front, err := ins.found.AnalyseForAnyData(in)
	if err != nil {
		return "", err
	}

	launch := front.Usual()
	if in.IsLoop() {
		launch = discover.ShapeOf(front.Loop).UsualLaunch()
	} else if len(in.Shapes) > 0 {
		launch = in.Shapes[0].UsualLaunch()
	}
	unit, err := front.Variant(launch, nil, ins.arch)
	if err != nil {
		return "", err
	}
	return stageText(unit, ins.stage)
}

// stageText compiles a unit as far as a stage needs, and returns what there is to see.
func stageText(unit abi.Unit, stage string) (string, error) {
	switch stage {
	case "types":
		return unit.Types()
	case "checks":
		return cmp.Or(unit.Checks(), "no checks remain\n"), nil
	case "allocations":
		return cmp.Or(unit.Allocations(), "nothing is allocated\n"), nil
	case "unsupported":
		return cmp.Or(unit.Unsupported(), "a GPU can run all of it\n"), nil
	case "llvm":
		return unit.LLVM(), nil
	case "ptx":
		return unit.PTX()
	case "sass":
		return unit.SASS()
	case "graph":
		return unit.FlowGraph()
	case "resources":
		return resourcesText(unit)
	default:
		return "", fmt.Errorf("there is no stage %q; -h lists them", stage)
	}
}

func resourcesText(unit abi.Unit) (string, error) {
	binary, err := unit.Link(nil)
	if err != nil {
		return "", err
	}
	const format = "%d registers, %d bytes of spill stores, %d of spill loads, " +
		"%d of shared memory, %d of local memory\n"
	r := binary.Resources
	return fmt.Sprintf(format, r.Registers, r.SpillStores, r.SpillLoads, r.SharedBytes, r.LocalBytes), nil
}
