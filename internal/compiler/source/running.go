package source

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/weft-gpu/weft/internal/abi/executable"
)

// sourceVariable is the environment variable that names the main package's folder, if the source has moved.
const sourceVariable = "WEFT_SOURCE"

// running holds the workspace of the running program, once it has been found. A failure is not kept.
var running struct {
	sync.Mutex
	workspace *Workspace
}

// Running returns the source of the running program, of which fn is a part.
func Running(fn Func) (*Workspace, error) {
	running.Lock()
	defer running.Unlock()
	if running.workspace != nil {
		return running.workspace, nil
	}

	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil, fmt.Errorf("%w: the executable holds no module information", ErrMissing)
	}

	var failures strings.Builder
	for _, dir := range candidateDirs(fn) {
		w, err := loadRunning(info, dir, fn)
		if err == nil {
			running.workspace = w
			return w, nil
		}
		fmt.Fprintf(&failures, "\n\t%s: %v", dir, err)
	}

	const advice = "a kernel is compiled from source: run the program where its module and the go command are, " +
		"or set " + sourceVariable + " to the main package's folder"
	return nil, fmt.Errorf("%w: cannot find %s, in %s. Looked in:%s\n%s",
		ErrMissing, fn.Name, fn.File, failures.String(), advice)
}

// forget makes the next call of [Running] start afresh, if it would have returned w.
func (w *Workspace) forget() {
	running.Lock()
	defer running.Unlock()
	if running.workspace == w {
		running.workspace = nil
	}
}

// candidateDirs returns the folders in which the go command may find the program, the likeliest first.
func candidateDirs(fn Func) []string {
	if dir := os.Getenv(sourceVariable); dir != "" {
		return []string{dir}
	}

	var dirs []string
	add := func(dir string) {
		// With -trimpath the executable names its files by import path, which is no folder.
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	add(filepath.Dir(executable.MainFile()))
	add(executable.StartDir)
	add(filepath.Dir(fn.File))
	add(filepath.Dir(executableFile()))
	return dirs
}

// loadRunning lists the running program from dir, and checks that fn is in what it finds there.
func loadRunning(info *debug.BuildInfo, dir string, fn Func) (*Workspace, error) {
	w, err := load(commandFor(info, dir, fn))
	if err != nil {
		return nil, err
	}

	hasFile := strings.HasSuffix(fn.File, ".go") // a wrapper that the compiler has made has none
	if hasFile && w.findFile(fn.File) == nil {
		return nil, fmt.Errorf("no package there holds %s", fn.File)
	}
	w.running = info
	return w, nil
}

// commandFor returns a command that chooses the same packages and files as the build that info describes.
func commandFor(info *debug.BuildInfo, dir string, fn Func) goCommand {
	c := goCommand{dir: dir, test: isTestBinary()}

	var tags []string
	for _, setting := range info.Settings {
		flag, isFlag := strings.CutPrefix(setting.Key, "-")
		switch {
		case setting.Key == "-tags":
			tags = append(tags, setting.Value)
		case isFlag && slices.Contains(sanitizers, flag):
			tags = append(tags, flag)
		case strings.HasPrefix(setting.Key, "GO"), strings.HasPrefix(setting.Key, "CGO_"):
			c.env = append(c.env, setting.Key+"="+setting.Value)
		}
	}
	c.tags = strings.Join(tags, ",")

	path := info.Path
	if c.test {
		path = strings.TrimSuffix(path, ".test")
	}
	if path == looseFilesPath {
		c.targets = looseFiles(dir, c.test, filepath.Base(executable.MainFile()), filepath.Base(fn.File))
	} else {
		c.targets = []string{path}
	}
	return c
}

// isTestBinary reports whether the go command has written the program's main function, to run tests.
func isTestBinary() bool { return filepath.Base(executable.MainFile()) == "_testmain.go" }
