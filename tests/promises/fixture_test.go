package promises_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft-gpu/weft/internal/abi"
	"github.com/weft-gpu/weft/internal/store/shipped"
	. "github.com/weft-gpu/weft/internal/testing/kerneltest"
)

// fixture is a program in testdata, with the code that a release has generated for it.
type fixture struct {
	name    string // of its folder
	command string // the package in that which has the generated code
	spare   int    // how many of its kernels are for launches that it does not make
}

var record = flag.String("record", "", "write the .launches file of the fixture of this name, for scripts/make-fixture")

func (f fixture) dir() string { return filepath.Join("testdata", f.name) }

func (f fixture) module(t *testing.T) string {
	dir := newModule(t)
	OK(t, os.CopyFS(dir, os.DirFS(f.dir())))
	return dir
}

func (f fixture) data(t *testing.T) []byte { return read(t, f.dir(), f.command, shipped.DataFile) }

func (f fixture) bundle(t *testing.T) *shipped.Bundle { return Must(shipped.Decode(f.data(t)))(t) }

// Only a GPU runs the stored machine code. So only there does this show that the argument frame, the records of
// panics and printing, and the grids of package algo are still what that code expects.
func (f fixture) wantItRuns(t *testing.T) {
	t.Parallel()
	app := buildWithoutCompiler(t, f.module(t), f.command)
	onDevices(t, func(t *testing.T, env []string) {
		stdout, stderr := run(t, t.TempDir(), env, app)
		WantLines(t, stdout, strings.Split(strings.TrimSpace(string(read(t, f.dir(), "want.txt"))), "\n")...)
		WantText(t, stderr, "!stale")
	})
}

// wantLaunches builds the fixture with the text of some of Weft's files replaced. It must find each of its
// stored kernels, and launch those of algo just as the release that made them did.
//
// The simulator calls a kernel's Go function, and does not mind if it has no generated code. So this builds the
// fixture with a stand-in for a GPU, and with a shipped.Find that says what it finds.
//
// If a kernel is not found, the usual cause is that a type in its signature was renamed or moved, or got other fields.
// The stored key spells all that out, unexported names included; see shipped.TypeText.
//
// If a launch differs, package algo has changed how it follows from a kernel's tuning. The stored code would then give
// wrong results. Give the kernel a new revision, and keep the old launch for the earlier ones.
func (f fixture) wantLaunches(t *testing.T, replaced map[string]string) {
	_, stderr := runOnStandIn(t, f.module(t), f.command, replaced)

	found := map[string]bool{}
	var launches, funcs []string
	for line := range strings.Lines(stderr) {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "found":
			found[rest] = true
		case "launch":
			launches = append(launches, rest)
		case "func":
			funcs = append(funcs, line)
		default:
			t.Error(strings.TrimSpace(line))
		}
	}
	slices.Sort(funcs) // a launch may meet them in any order
	launches = append(launches, funcs...)
	Same(t, len(found), len(f.bundle(t).Kernels)-f.spare)
	if *record == f.name {
		write(t, f.dir()+".launches", []byte(strings.Join(launches, "")))
	}
	Same(t, launches, slices.Collect(strings.Lines(string(read(t, f.dir()+".launches")))))
}

// runOnStandIn builds a command in dir with the text of some of Weft's files replaced, and runs it on the device of
// testdata/standin.go.
func runOnStandIn(t *testing.T, dir, command string, replaced map[string]string) (stdout, stderr string) {
	replaced[filepath.Join(checkout, "internal/host/standin.go")] = string(read(t, "testdata/standin.go"))
	reportFinds(t, replaced)
	app := buildWithoutCompiler(t, dir, "-overlay="+overlay(t, replaced), command)
	return run(t, t.TempDir(), []string{"WEFT_DEVICE=cuda"}, app)
}

// reportFinds adds the files that put testdata/report.go around shipped.Find and Kernel.NumberOf.
func reportFinds(t *testing.T, replaced map[string]string) {
	rename := strings.NewReplacer("\nfunc Find(", "\nfunc unreportedFind(", ") NumberOf(", ") unreportedNumberOf(")
	dir := filepath.Join(checkout, "internal/store/shipped")

	replaced[filepath.Join(dir, "report.go")] = string(read(t, "testdata/report.go"))
	for _, file := range Must(filepath.Glob(filepath.Join(dir, "*.go")))(t) {
		if text := string(read(t, file)); rename.Replace(text) != text {
			replaced[file] = rename.Replace(text)
		}
	}
}

// overlay returns a file for the flag -overlay of go build, which gives each of some paths a text.
func overlay(t *testing.T, texts map[string]string) string {
	scratch := t.TempDir()
	files := map[string]string{}
	for path, text := range texts {
		files[path] = filepath.Join(scratch, fmt.Sprint(len(files), ".go"))
		write(t, files[path], []byte(text))
	}
	file := filepath.Join(scratch, "overlay.json")
	write(t, file, Must(json.Marshal(map[string]any{"Replace": files}))(t))
	return file
}

func (f fixture) wantEveryLaunchServed(t *testing.T) {
	for _, kernel := range f.bundle(t).Kernels {
		for _, launch := range launchesOf(kernel) {
			own := kernel.Choose(launch, nil, "sm_90")
			if own == nil || own.IsPTX || own.Assumes != launch {
				t.Errorf("%s has no machine code for the launch %+v on sm_90", kernel.Info.Name, launch)
			}
			later := kernel.Choose(launch, nil, "sm_120")
			if later == nil || !later.IsPTX || later.Assumes != launch {
				t.Errorf("%s has no PTX for the launch %+v on sm_120", kernel.Info.Name, launch)
			}
		}
	}
}

// launchesOf returns the kinds of launch for which a stored kernel must have code of their own.
func launchesOf(kernel *shipped.Kernel) []abi.Launch {
	usual := kernel.Info.Usual()
	if loop := kernel.Options.Loop; loop.IsSet() {
		usual.Block, usual.GridAxes = loop.Block(), loop.Axes()
	}
	if kernel.Options.ReadsInPlace {
		return []abi.Launch{{}}
	}
	return []abi.Launch{usual, {}}
}

// Package json passes over a field that it does not know, so one that was renamed would silently read as zero.
// If all that is stored comes out again when the decoded bundle is encoded, nothing was lost on the way in.
func (f fixture) wantItDecodesWhole(t *testing.T) {
	_, zipped, _ := bytes.Cut(f.data(t), []byte("\n"))
	stored := Must(io.ReadAll(Must(gzip.NewReader(bytes.NewReader(zipped)))(t)))(t)
	decoded := Must(json.Marshal(f.bundle(t)))(t)
	OK(t, findLoss("Bundle", untyped(t, stored), untyped(t, decoded)))
}

// neverRead matches the fields that the first release stored, but that no release has read from a bundle. Only the
// compiler needs them: whether a function literal is Weft's own, and in which cases a check is left out.
var neverRead = regexp.MustCompile(`\.Info\.Funcs\[\d+\]\.Hidden$|\.Table\.Sites\[\d+\]\.(Bounds|Unless)$`)

// untyped decodes JSON into maps and slices, with numbers kept exactly.
func untyped(t *testing.T, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	OK(t, decoder.Decode(&value))
	return value
}

// findLoss reports a part of stored that decoded lacks, or has with another value. Decoded may have more fields.
func findLoss(path string, stored, decoded any) error {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := decoded.(map[string]any)
		for name, value := range stored {
			field, ok := fields[name]
			if !ok && neverRead.MatchString(path+"."+name) {
				continue
			}
			if !ok {
				return fmt.Errorf("%s.%s is stored, and is not decoded", path, name)
			}
			if err := findLoss(path+"."+name, value, field); err != nil {
				return err
			}
		}
	case []any:
		elements, _ := decoded.([]any)
		if len(elements) != len(stored) {
			return fmt.Errorf("%s has %d elements, and %d are decoded", path, len(stored), len(elements))
		}
		for i, value := range stored {
			if err := findLoss(fmt.Sprintf("%s[%d]", path, i), value, elements[i]); err != nil {
				return err
			}
		}
	default:
		if stored != decoded {
			return fmt.Errorf("%s is stored as %.80v, and decoded as %.80v", path, stored, decoded)
		}
	}
	return nil
}
