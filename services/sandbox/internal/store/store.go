// Package store keeps blobs and layers on disk, by hash, and forgets those used least lately.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// mostBytes is the size beyond which what is not in use is removed.
	mostBytes = 8 << 30
	// sweepEvery is how many bytes are written between two looks at the size.
	sweepEvery = 512 << 20
	// A job may wait for a slot, and then read what it found before.
	inUseFor = 10 * time.Minute
	// A job may have a layer mounted for as long as the longest wall limit, and then some.
	mountedFor = 12 * time.Hour
)

// ErrWrongHash marks a blob whose content is not what its name says.
var ErrWrongHash = errors.New("a blob does not have the hash that it was sent under")

// A Store is a folder that several processes may share.
type Store struct {
	dir       string
	mostBytes int64
}

// New returns the store in a folder, which is made on first use.
func New(dir string) *Store { return &Store{dir: dir, mostBytes: mostBytes} }

func (s *Store) blobPath(hash string) string { return filepath.Join(s.dir, "blobs", hash) }

// use reports whether a path exists, and notes that it is wanted.
func use(path string) bool {
	info, err := os.Stat(path)
	if now := time.Now(); err == nil && now.Sub(info.ModTime()) > inUseFor/10 {
		err = os.Chtimes(path, now, now)
	}
	return err == nil
}

// HasBlob reports whether a blob is stored. The hash is 64 hex digits.
func (s *Store) HasBlob(hash string) bool { return use(s.blobPath(hash)) }

// OpenBlob opens a stored blob.
func (s *Store) OpenBlob(hash string) (*os.File, error) { return os.Open(s.blobPath(hash)) }

// PutBlob stores what write writes, if that has the hash.
func (s *Store) PutBlob(hash string, write func(io.Writer) error) error {
	folder := filepath.Dir(s.blobPath(hash))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	sum := sha256.New()
	if err := errors.Join(write(io.MultiWriter(draft, sum)), draft.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != hash {
		return fmt.Errorf("%w: %s", ErrWrongHash, hash)
	}
	s.grew(draft.Name())
	return os.Rename(draft.Name(), s.blobPath(hash))
}

// grew sweeps once in sweepEvery bytes, on average. Chance needs no count shared among processes.
func (s *Store) grew(path string) {
	if rand.Int64N(sweepEvery) < sizeOf(path) {
		s.sweep()
	}
}

func sizeOf(root string) (size int64) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

func (s *Store) sweep() {
	type item struct {
		path string
		size int64
		used time.Time
	}
	var items []item
	var total int64
	for _, kind := range []string{"blobs", "layers"} {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				path := filepath.Join(s.dir, kind, entry.Name())
				items = append(items, item{path, sizeOf(path), info.ModTime()})
				total += items[len(items)-1].size
			}
		}
	}
	slices.SortFunc(items, func(a, b item) int { return a.used.Compare(b.used) })
	for _, item := range items {
		if total <= s.mostBytes || time.Since(item.used) < inUseFor {
			return
		}
		if _, err := os.Stat(filepath.Join(item.path, folderName)); err == nil && time.Since(item.used) < mountedFor {
			continue
		}
		// A layer must be whole or absent.
		if doomed := item.path + ".removed"; os.Rename(item.path, doomed) == nil && os.RemoveAll(doomed) == nil {
			total -= item.size
		}
	}
}
