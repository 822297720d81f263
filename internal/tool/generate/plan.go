package generate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/compiler"
	"github.com/weft-gpu/weft/internal/compiler/source"
	"github.com/weft-gpu/weft/internal/store/shipped"
	"github.com/weft-gpu/weft/internal/tool/discover"
)

// Plan is a package's kernels, accepted by the front end but not yet compiled further.
// It has nothing to do with the plan of an argument frame, whose version each stored kernel states.
type Plan struct {
	Dir string // the package's folder

	// Outdated names the kernels that the file of choices has only for other source or options than today's.
	Outdated []string

	// NeedSource has the instances that get no code, as [discover.Findings.NeedsSource] holds for them.
	NeedSource []*discover.Instance

	found     *discover.Findings
	kernels   []*kernel
	variables map[string]namedVariable // by their symbols

	transposes bool // see [discover.Findings.Transposes]
}

// kernel is one instance on its way from source to the bundle.
type kernel struct {
	instance *discover.Instance
	front    *compiler.Front
	stored   *shipped.Kernel // has no variants until [Plan.Compile]
	reach    *source.Reach

	// sourcesOfCode is the stored sources without the lines that only make func values. Format 1 has just these.
	sourcesOfCode []shipped.Source
}

// NewPlan runs the front end on all that was found. Its error names every kernel that cannot be compiled.
func NewPlan(found *discover.Findings) (*Plan, error) {
	_, _, dir := found.Workspace.Root()
	p := &Plan{variables: map[string]namedVariable{}, Dir: dir, found: found, transposes: found.Transposes()}

	var errs []error
	for _, doubt := range found.Unknown {
		if doubt.IsMistake {
			errs = append(errs, fmt.Errorf("%v: %s", doubt.Pos, doubt.Reason))
		}
	}
	for _, in := range withUnbound(found.Instances) {
		if found.NeedsSource(in) {
			if len(in.Inner) == 0 {
				p.NeedSource = append(p.NeedSource, in)
			}
			continue
		}
		err := p.add(in)
		if err == nil || !slices.Contains(found.Instances, in) {
			continue
		}
		// A launch may do without the code that is bound to what its closures hold.
		if len(in.Inner) == 0 || found.Check(in) != nil {
			errs = append(errs, cannotCompile(in, err))
		}
	}
	if errs != nil {
		return p, errors.Join(errs...)
	}
	return p, p.addChoices()
}

// withUnbound adds, for each instance that is bound to what its closures hold, one that serves whatever they hold.
// Source does not tell whether Go captures a variable by value, and only then is a launch bound to it.
// The most bound come first, since a launch takes the first that suits it.
func withUnbound(instances []*discover.Instance) []*discover.Instance {
	all := slices.Clone(instances)
	for _, in := range instances {
		if len(in.Inner) == 0 {
			continue
		}
		unbound := in.Unbound()
		if i := slices.IndexFunc(all, unbound.SameAs); i >= 0 {
			all[i].Merge(unbound)
		} else {
			all = append(all, unbound)
		}
	}
	slices.SortStableFunc(all, func(a, b *discover.Instance) int { return cmp.Compare(len(b.Inner), len(a.Inner)) })
	return all
}

// add adds the kernels for an instance, and for all that its data may hold.
func (p *Plan) add(in *discover.Instance) error {
	front, err := p.found.AnalyseForAnyData(in)
	if err != nil {
		return err
	}
	k, err := p.describe(in, front)
	if err != nil {
		return err
	}
	p.kernels = append(p.kernels, k)

	if narrow := in.Narrow(); narrow != nil {
		if k, err = p.analyse(narrow); err != nil {
			return err
		}
		p.kernels = append(p.kernels, k)
	}
	return nil
}

// IsEmpty reports whether the package has no kernels.
func (p *Plan) IsEmpty() bool { return len(p.kernels) == 0 }

func cannotCompile(in *discover.Instance, err error) error {
	return fmt.Errorf("%v: cannot compile %s: %w", in.Pos, in.Name(), err)
}

// analyse runs the front end on an instance, and fills in all that is stored of it but the code.
func (p *Plan) analyse(in *discover.Instance) (*kernel, error) {
	front, err := p.found.Analyse(in)
	if err != nil {
		return nil, err
	}
	return p.describe(in, front)
}

// describe is [Plan.analyse] once the front end has run.
func (p *Plan) describe(in *discover.Instance, front *compiler.Front) (_ *kernel, err error) {
	if !front.IsKernel {
		const rule = "it must take a gpu.Thread or a tile.Block first, and have no results"
		return nil, errors.New("it is not a kernel: " + rule)
	}

	k := &kernel{instance: in, front: front, sourcesOfCode: p.sources(front.Spans, front.Files)}
	front.Program.WantUses(in.AllUses())
	spans := front.Spans
	for _, span := range front.Program.Spans(nil) {
		if !slices.Contains(spans, span) {
			spans = append(spans, span)
		}
	}
	k.reach = front.Program.Reach()
	release, err := p.noteVariables(front)
	if err != nil {
		return nil, err
	}
	front.Program, front.LiveVariables = nil, nil // which are large, and of no more use

	k.stored = &shipped.Kernel{
		Key:         p.key(in),
		PlanVersion: abi.PlanVersion,
		Sources:     p.sources(spans, front.Files),
		Platform:    k.reach.Platform,
		Layouts:     p.layouts(in, front.Reach),
		Release:     release,
		Found:       p.foundKeys(in),
		Info:        p.portableInfo(front.Info),
	}
	k.stored.Packages, err = p.packages(k.reach, k.stored.Sources)
	return k, err
}

// reached returns what a kernel needs of a stored package. It is zero if the program has no such package.
func (p *Plan) reached(k *kernel, stored *shipped.Package) source.PackageReach {
	for _, reached := range k.reach.Packages {
		if p.folderOf(reached) == stored.Dir {
			return reached
		}
	}
	return source.PackageReach{}
}

// portableInfo returns a copy of info without the paths of this machine.
func (p *Plan) portableInfo(info abi.Info) abi.Info {
	info.Files = nil // they are among the kernel's sources, with relative paths
	info.Funcs = slices.Clone(info.Funcs)
	for i := range info.Funcs {
		pos := &info.Funcs[i].Pos
		pos.Filename = p.portable(pos.Filename)
	}
	return info
}

// sources lists the Go declarations that a kernel reaches, and the files that are linked to it.
// A change to any of them makes the generated code stale.
func (p *Plan) sources(spans []source.Span, files []abi.File) []shipped.Source {
	var sources []shipped.Source
	for _, span := range spans {
		if shipped.IsWeftsOwn(span.Package) { // generated code must outlive an upgrade of Weft
			continue
		}
		path := p.relative(span.File)
		if span.Module != "" {
			path = p.portable(span.File)
		}
		sources = append(sources, shipped.Source{
			Path:   path,
			First:  span.First,
			Last:   span.Last,
			Hash:   span.Hash,
			Module: span.Module,
		})
	}

	for _, file := range files {
		if file.Hash != "" { // otherwise it is only a place where a header was looked for
			sources = append(sources, shipped.Source{Path: p.relative(file.Path), Hash: file.Hash})
		}
	}
	return sources
}

// relative names a file from the package's folder, with slashes.
func (p *Plan) relative(file string) string {
	if path, err := filepath.Rel(p.Dir, file); err == nil {
		file = path
	}
	return filepath.ToSlash(file)
}

// portable names a file by its package's import path, as -trimpath does, so that every machine writes the same.
func (p *Plan) portable(file string) string {
	importPath, _, _ := p.found.Workspace.Locate(file)
	if importPath == "" {
		return file
	}
	return importPath + "/" + filepath.Base(file)
}
