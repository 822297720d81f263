package shipped

import (
	"cmp"
	"fmt"
	"go/build"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// buildRecord is what the go command has recorded of a program's build. If it has recorded nothing, all is empty.
type buildRecord struct {
	*debug.BuildInfo
}

var thisBuild = sync.OnceValue(func() buildRecord {
	info, _ := debug.ReadBuildInfo()
	return buildRecord{cmp.Or(info, new(debug.BuildInfo))}
})

// setting returns the value of a flag or of an environment variable, or "".
func (b buildRecord) setting(key string) string {
	for _, s := range b.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// includes reports whether the build has compiled one of a package's files.
func (b buildRecord) includes(p *Package, file File) bool {
	// Nothing is recorded of a build by another tool, nor which files "go run a.go b.go" has named.
	isUnknown := len(b.Settings) == 0 || strings.HasPrefix(b.Path, "command-line-arguments") && p.Dir == "."
	if isUnknown || slices.Contains(p.Swapped, file.Name) {
		return file.Built
	}
	if strings.HasSuffix(file.Name, "_test.go") && b.Path != p.Path+".test" {
		return false
	}
	return b.satisfies(file, p.ExtraTags)
}

// satisfies reports whether the build meets the constraints in a file's name and text, given some more tags.
func (b buildRecord) satisfies(file File, extraTags []string) bool {
	context := build.Context{
		GOOS:        runtime.GOOS,
		GOARCH:      runtime.GOARCH,
		Compiler:    runtime.Compiler,
		CgoEnabled:  b.setting("CGO_ENABLED") == "1",
		BuildTags:   slices.Concat(strings.Split(b.setting("-tags"), ","), extraTags),
		ToolTags:    b.toolTags(),
		ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(file.Constraint + "\npackage p\n")), nil
		},
	}
	matches, err := context.MatchFile("", file.Name)
	return err == nil && matches && (context.CgoEnabled || !file.Cgo)
}

// toolTags returns the tags that the go command sets by itself: for sanitizers, experiments and the processor.
func (b buildRecord) toolTags() []string {
	// Those of package build hold the experiments that this release of Go has on by default.
	tags := slices.DeleteFunc(slices.Clone(build.Default.ToolTags), func(tag string) bool {
		return !strings.HasPrefix(tag, "goexperiment.")
	})
	for experiment := range strings.SplitSeq(b.setting("GOEXPERIMENT"), ",") {
		name, isOff := strings.CutPrefix(experiment, "no")
		tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == "goexperiment."+name })
		if !isOff {
			tags = append(tags, "goexperiment."+name)
		}
	}

	for _, sanitizer := range []string{"race", "msan", "asan"} {
		if b.setting("-"+sanitizer) == "true" {
			tags = append(tags, sanitizer)
		}
	}
	return append(tags, b.processorTags()...)
}

// processorTags returns amd64.v1 and amd64.v2 for GOAMD64=v2, and the like for GOARM64.
func (b buildRecord) processorTags() []string {
	var tags []string
	level, _ := strconv.Atoi(strings.TrimPrefix(b.setting("GOAMD64"), "v"))
	for i := 1; i <= level; i++ {
		tags = append(tags, fmt.Sprint("amd64.v", i))
	}

	var major, minor int
	if _, err := fmt.Sscanf(b.setting("GOARM64"), "v%d.%d", &major, &minor); err != nil {
		return tags
	}
	for i := range minor + 1 {
		tags = append(tags, fmt.Sprintf("arm64.v%d.%d", major, i))
	}
	if major == 9 { // v9.0 has all of v8.5, v9.1 all of v8.6, and so on
		for i := range min(minor+5, 9) + 1 {
			tags = append(tags, fmt.Sprint("arm64.v8.", i))
		}
	}
	return tags
}

// module returns where the program has a module from, and false if the build does not say.
func (b buildRecord) module(path string) (Module, bool) {
	i := slices.IndexFunc(b.Deps, func(m *debug.Module) bool { return m.Path == path })
	if i < 0 {
		return Module{}, false
	}

	linked := Module{Path: path, Version: b.Deps[i].Version}
	if replacement := b.Deps[i].Replace; replacement != nil {
		linked.Replace = replacement.Path
		linked.Version = replacement.Version
	}
	if linked.Version == "(devel)" {
		linked.Version = ""
	}
	return linked, true
}

// setsVariable reports whether the build had -ldflags="-X path.name=value".
func (b buildRecord) setsVariable(path, name string) bool {
	return strings.Contains(b.setting("-ldflags"), path+"."+name+"=")
}
