package generate

import (
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/abi/gotypes"
	"github.com/weft-gpu/weft/internal/abi/reach"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// packages returns those in which an edit, or a build with other tags, could change a kernel without a change to its
// sources. Each says which names to watch, and what its files say about them.
func (p *Plan) packages(reach *source.Reach, sources []shipped.Source) ([]shipped.Package, error) {
	var packages []shipped.Package
	for _, reached := range slices.Backward(reach.Packages) { // so that the root comes first
		interest := interestIn(reached, reach)
		mayWrite := reached.Version == "" && interest.AllImports || reached.IsRoot && interest.Followed != nil
		if shipped.IsWeftsOwn(reached.Path) || !reached.Reached && !mayWrite {
			continue
		}

		stored := shipped.Package{
			Path:      reached.Path,
			IsMain:    reached.Name == "main",
			Dir:       p.folderOf(reached),
			Module:    moduleOf(reached),
			ExtraTags: reached.ExtraTags,
			Swapped:   reached.Swapped,
			Interest:  interest,
		}
		var err error
		stored.Files, err = describeFiles(&stored, reached, sources)
		if err != nil {
			return nil, err
		}
		packages = append(packages, stored)
	}
	return packages, nil
}

// layouts returns [shipped.Kernel.Layouts] for an instance, whose plan may be nil.
func (p *Plan) layouts(in *discover.Instance, plan *reach.Plan) map[string]string {
	if plan == nil {
		return nil
	}
	var roots []abi.Type
	for _, t := range in.CapturedTypes() {
		roots = append(roots, gotypes.TypeOf(t))
	}
	isStandard := func(t abi.Type) bool {
		return p.found.Program.IsStandard(types.Unalias(gotypes.Source(t)).(*types.Named).Obj().Pkg())
	}
	if layouts := shipped.Layouts(roots, isReachedBy(plan), isStandard); len(layouts) > 0 {
		return layouts
	}
	return nil
}

// isReachedBy returns a test of whether a plan has a shape for a type.
func isReachedBy(plan *reach.Plan) func(abi.Type) bool {
	return func(t abi.Type) bool {
		return slices.ContainsFunc(plan.Shapes, func(shape reach.Shape) bool { return shape.Name == t.String() })
	}
}

func moduleOf(reached source.PackageReach) shipped.Module {
	return shipped.Module{Path: reached.Module, Version: reached.Version, Replace: reached.Replace}
}

// folderOf returns [shipped.Package.Dir].
func (p *Plan) folderOf(reached source.PackageReach) string {
	if reached.Version != "" {
		return reached.Path
	}
	return p.relative(reached.Dir)
}

// interestIn returns the names that matter to a kernel in one package.
func interestIn(reached source.PackageReach, reach *source.Reach) shipped.Interest {
	interest := shipped.Interest{Imports: reached.Imports}
	if reached.Reached {
		// A member that is named like a predeclared one, such as min, takes its place in the whole package.
		interest.Members = slices.Concat(reached.Members, types.Universe.Names())
		interest.Methods = reach.Methods
	}

	for _, member := range reach.Followed {
		isOwn := member.Package == reached.Path || member.Package == "main" && reached.IsRoot
		isImportable := token.IsExported(member.Name) && member.Package != "main"
		if isOwn || isImportable {
			interest.Followed = append(interest.Followed, member.Name)
		}

		// Other code is trusted to leave the variables of the standard library and of Weft alone.
		if !member.Standard && !shipped.IsWeftsOwn(member.Package) {
			interest.Bodies = reached.Bodies // which have shown that nothing else writes the variable
			interest.AllImports = interest.AllImports || isImportable
		}
	}
	return interest
}

// describeFiles describes a package's files as they are on the disk, by the interest that is stored for it.
func describeFiles(stored *shipped.Package, on source.PackageReach, sources []shipped.Source) ([]shipped.File, error) {
	var files []shipped.File
	for _, name := range shipped.GoFiles(os.DirFS(on.Dir)) {
		isBuilt := slices.Contains(on.Files, name)
		content, err := os.ReadFile(filepath.Join(on.Dir, name))
		if err != nil && isBuilt {
			return nil, err
		}

		file := stored.Describe(name, content, sources)
		file.Built = isBuilt
		files = append(files, file)
	}
	return files, nil
}
