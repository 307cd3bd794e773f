// Package cache builds folders once, safely among goroutines and processes.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	draftPrefix = "draft-"
	// A draft this old was left by a crash.
	abandonedAfter = 24 * time.Hour
)

// Key names a folder after everything that decides its content.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:12])
}

// Folder returns parent/key, which build fills first if it is absent. The folder appears whole or
// not at all. Two builders may race, and then the loser's work is thrown away.
func Folder(parent, key string, build func(draft string) error) (string, error) {
	path := filepath.Join(parent, key)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	sweep(parent)
	draft, err := os.MkdirTemp(parent, draftPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := build(draft); err != nil {
		return "", err
	}
	if err := makeReadable(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, path); err != nil {
		if _, missing := os.Stat(path); missing != nil {
			return "", err
		}
	}
	return path, nil
}

// makeReadable undoes a strict umask, since cells may run as another user.
func makeReadable(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}

// swept holds the parents that this process has swept. One may have a folder for each of many thousand builds.
var swept sync.Map

func sweep(parent string) {
	if _, isSwept := swept.LoadOrStore(parent, true); isSwept {
		return
	}
	drafts, _ := fs.Glob(os.DirFS(parent), draftPrefix+"*")
	for _, name := range drafts {
		draft := filepath.Join(parent, name)
		if info, err := os.Lstat(draft); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(draft)
		}
	}
}
