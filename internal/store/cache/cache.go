// Package cache keeps compiled code on disk, so that the next run of a program need not compile it again.
//
// The cache is only ever an aid: whatever goes wrong is a miss, and no function returns an error.
// What goes into a key is for the caller to decide.
//
// Each entry is one file, named by a hash of its key. It holds a checksum, and then the value in the encoding of
// package gob. Processes share the folder without locks, since an entry appears whole, by a rename, and one that is
// damaged all the same fails its checksum.
//
// The package imports nothing of Weft.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Store is a folder of entries. Any number of processes may use it at once.
type Store struct {
	Dir      string // the folder, which is made when the first entry is written
	MaxBytes int64  // how much of the disk the entries may take
}

const (
	defaultMaxBytes = 256 << 20

	// The folder may hold a user's files too. Only those whose names end in one of these are ever removed.
	entrySuffix   = ".weft"
	partialSuffix = ".weft-part" // of an entry that is being written, or whose writer died

	nameBytes = 20   // how much of the hash of a key goes into the name of its file
	diskBlock = 4096 // a file is counted as taking a whole number of these

	trimsToFill = 64 // how often the size is checked while MaxBytes are written, on average
)

// Default returns the store that WEFT_CACHE names, or else the one in the user's cache folder.
// It is nil if WEFT_CACHE is "off", or if the user has no such folder.
func Default() *Store {
	dir := os.Getenv("WEFT_CACHE")
	if dir == "off" {
		return nil
	}
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		dir = filepath.Join(base, "weft")
	}
	return &Store{Dir: dir, MaxBytes: defaultMaxBytes}
}

// Get decodes an entry into what value points to, and reports whether there was a whole one.
func (s *Store) Get(key string, value any) bool {
	path := s.path(key)
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return false
	}
	sum, payload := data[:sha256.Size], data[sha256.Size:]
	if !bytes.Equal(sum, checksum(key, payload)) {
		return false
	}

	// The time of modification serves as the time of last use, so this keeps trim away from the entry.
	_ = os.Chtimes(path, time.Time{}, time.Now())

	return gob.NewDecoder(bytes.NewReader(payload)).Decode(value) == nil
}

// Put writes an entry, and drops those used longest ago if the store has grown too large.
func (s *Store) Put(key string, value any) {
	var payload bytes.Buffer
	if err := gob.NewEncoder(&payload).Encode(value); err != nil {
		return
	}
	entry := append(checksum(key, payload.Bytes()), payload.Bytes()...)
	if err := s.write(s.path(key), entry); err != nil {
		return
	}

	// Listing a full folder takes longer than a launch from the cache. So that is left to chance, and happens about
	// once for each small share of the store that is written.
	if rand.Int64N(s.MaxBytes/trimsToFill+1) < max(int64(len(entry)), diskBlock) {
		s.trim()
	}
}

// path returns the file of a key's entry.
func (s *Store) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(s.Dir, hex.EncodeToString(sum[:nameBytes])+entrySuffix)
}

// checksum covers the key as well as the payload, so that an entry under another's name is no hit.
func checksum(key string, payload []byte) []byte {
	sum := sha256.Sum256(append([]byte(key), payload...))
	return sum[:]
}

// write makes a file under a name of its own and then renames it, so that no reader sees a part of it.
func (s *Store) write(path string, data []byte) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.Dir, "*"+partialSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) // in case it is not renamed

	_, writeErr := file.Write(data)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// trim keeps the entries that were used last, as far as they fit in MaxBytes, and removes the rest.
func (s *Store) trim() {
	files := s.files()
	newestFirst := func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
	slices.SortFunc(files, newestFirst)

	var total int64
	for _, file := range files {
		blocks := (file.Size() + diskBlock - 1) / diskBlock
		total += blocks * diskBlock
		if total > s.MaxBytes {
			_ = os.Remove(filepath.Join(s.Dir, file.Name()))
		}
	}
}

// files lists the store's own files, and skips any that another process removes meanwhile.
func (s *Store) files() []fs.FileInfo {
	var files []fs.FileInfo
	listing, _ := os.ReadDir(s.Dir)
	for _, item := range listing {
		isOurs := strings.HasSuffix(item.Name(), entrySuffix) || strings.HasSuffix(item.Name(), partialSuffix)
		if !isOurs {
			continue
		}
		if info, err := item.Info(); err == nil {
			files = append(files, info)
		}
	}
	return files
}
