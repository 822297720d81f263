package source

// Reading every file again would take longer than a first launch from the cache does. A stamp shows that a file is
// the same as in an earlier run without reading it.

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// stamp differs after any change to a file. The zero stamp is that of no file.
type stamp struct {
	Changed int64 // in nanoseconds
	Size    int64
	Inode   uint64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{Changed: changeTime(info).UnixNano(), Size: info.Size(), Inode: inode(info)}
}

// coarsestClock is the longest step of a file system's times.
const coarsestClock = 2 * time.Second

// forLater returns the stamp if a later run may rely on it, or else the zero one.
func (s stamp) forLater() stamp {
	changed := time.Unix(0, s.Changed)
	mayChangeUnseen := changed.Nanosecond() == 0 && time.Since(changed) < coarsestClock
	if mayChangeUnseen {
		return stamp{}
	}
	return s
}

// stampAsBuilt returns the stamp of a file, or the zero one if the file may have changed since the build.
func stampAsBuilt(path string) stamp {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		info, err = os.Stat(path)
		if fileTouchedSince(path, buildTime().time) != nil {
			return stamp{}
		}
	}
	if err != nil || changeTime(info).After(buildTime().time) {
		return stamp{}
	}
	return stampOf(info)
}

// folder is where a package's files are.
type folder struct {
	Dir   string
	Tests bool // its test files are a part of the program
}

// listed is what a folder held when the executable was built.
type listed struct {
	stamps    map[string]stamp // of its source files, by name; zero for those that may have changed since
	isAsBuilt bool             // none has, and none has come or gone
}

// listedFolders holds a func() listed for each folder. What was true of the build stays true, so all kernels share it.
var listedFolders sync.Map

// list looks at the folder, once in a process.
func (f folder) list() listed {
	once, _ := listedFolders.LoadOrStore(f, sync.OnceValue(f.read))
	return once.(func() listed)()
}

func (f folder) read() listed {
	entries, err := os.ReadDir(f.Dir)
	l := listed{stamps: map[string]stamp{}, isAsBuilt: true}
	for _, entry := range entries {
		if name := entry.Name(); f.isSource(name) {
			l.stamps[name] = stampAsBuilt(filepath.Join(f.Dir, name))
			l.isAsBuilt = l.isAsBuilt && l.stamps[name] != stamp{}
		}
	}

	// These come last, so that they also see what has happened while the files were looked at.
	built := buildTime().time
	isLost := func(name string) bool { _, found := l.stamps[name]; return !found }
	hasLostCode := slices.ContainsFunc(recordedFiles()[f.Dir], isLost)
	if err != nil || hasLostCode || folderTouchedSince(f.Dir, built) || redirectedSince(f.Dir, built) != nil {
		return listed{}
	}
	return l
}

// sourceExtensions are those of Go, of assembly, and of the one other kind of file that Weft's compiler embeds.
var sourceExtensions = []string{".go", ".s", ".cuh"}

// isSource reports whether a file may be a part of the program, whatever its build constraints say.
func (f folder) isSource(name string) bool {
	isIgnored := name[0] == '.' || name[0] == '_' || !f.Tests && strings.HasSuffix(name, "_test.go")
	return !isIgnored && slices.Contains(sourceExtensions, filepath.Ext(name))
}

// seal returns a text that differs after any change to the folder's source. It is "" if there may have been one
// since the build.
func (f folder) seal() string {
	l := f.list()
	if !l.isAsBuilt {
		return ""
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(l.stamps)) {
		s := l.stamps[name].forLater()
		if s == (stamp{}) {
			return ""
		}
		fmt.Fprintln(hash, name, s.Changed, s.Size, s.Inode)
	}
	return string(hash.Sum(nil))
}
