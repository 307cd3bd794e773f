// Package snapshot reads a project from a folder, a commit or an archive, and writes changes to a folder.
package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/internal/userfile"
)

// Snapshot is a project's files at one time.
type Snapshot struct {
	Name  string
	Files tree.Tree
	// GitDescription is what `git describe` says of it, where it is in a repository.
	GitDescription string

	size int
	// contents has a way to get each content, by its blob.
	contents map[string]func() ([]byte, error)
}

func newSnapshot(place string) *Snapshot {
	absolute, _ := filepath.Abs(place) // Without it, the name is "."
	return &Snapshot{Name: strings.ToValidUTF8(filepath.Base(absolute), "?"), Files: tree.Tree{}, contents: map[string]func() ([]byte, error){}}
}

// admit refuses a file before it is read, if it would take the project over a limit.
func (s *Snapshot) admit(name string, size int64) error {
	if len(s.Files) >= tree.MaxFiles {
		return userfile.Errorf(s.Name, 0, "has more than the limit of %d files; name what the tests don't need in .gitignore", tree.MaxFiles)
	}
	return cmp.Or(tree.CheckPath(name), tree.CheckSize(name, size, &s.size))
}

// add takes a file. Where reread is nil, the content is kept in memory.
func (s *Snapshot) add(name string, content []byte, mode fs.FileMode, reread func() ([]byte, error)) {
	if mode&fs.ModeSymlink != 0 {
		s.Files[name] = &corev1.TreeFile{Path: name, Link: strings.ToValidUTF8(filepath.ToSlash(string(content)), "?")}
		return
	}
	if reread == nil {
		reread = func() ([]byte, error) { return content, nil }
	}
	s.Files[name] = tree.NewFile(name, content, mode&0o100 != 0)
	s.contents[s.Files[name].GetBlob()] = reread
}

// Content returns the content of one of the snapshot's files.
func (s *Snapshot) Content(file *corev1.TreeFile) ([]byte, error) {
	read := s.contents[file.GetBlob()]
	switch {
	case file.GetLink() != "":
		return []byte(file.GetLink()), nil
	case read == nil:
		return nil, fmt.Errorf("%s has no file with the blob %.64q", s.Name, file.GetBlob())
	}
	return read()
}

// Include adds those of some files that the folder has, though git would ignore them.
func (s *Snapshot) Include(folder string, names []string) error {
	for _, name := range names {
		if s.Files[name] == nil && exists(folder, name) {
			if err := s.readFile(folder, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read takes a folder as it is now, without what git ignores, or a source archive.
func Read(ctx context.Context, place string) (*Snapshot, error) {
	info, err := os.Stat(place)
	if err != nil {
		return nil, userfile.Errorf(place, 0, "no such file or folder")
	}
	s := newSnapshot(place)
	if !info.IsDir() {
		return s, s.readArchive(place)
	}
	names, isCheckout, err := list(ctx, place)
	if err != nil {
		return nil, err
	}
	if isCheckout {
		s.GitDescription = describe(ctx, place, "HEAD")
	}
	for _, name := range names {
		if err := s.readFile(place, name); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Snapshot) readFile(folder, name string) error {
	place := filepath.Join(folder, filepath.FromSlash(name))
	info, err := os.Lstat(place)
	switch {
	case os.IsNotExist(err):
		return nil // Git still lists a file that was deleted.
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		// It stays a link, so nothing outside the project is read.
		target, err := os.Readlink(place)
		s.add(name, []byte(target), info.Mode(), nil)
		return cmp.Or(err, s.admit(name, 0))
	case !info.Mode().IsRegular():
		return nil
	}
	if err := s.admit(name, info.Size()); err != nil {
		return err
	}
	read := func() ([]byte, error) { return os.ReadFile(place) }
	content, err := read()
	s.add(name, content, info.Mode(), read)
	return err
}

// caches are the folders that tools fill, and that no project needs.
var caches = []string{".git", ".hg", ".svn", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", "__MACOSX"}

// isClutter reports whether a folder or file that git does not track is a cache or an environment.
func isClutter(folder, name string) bool {
	if slices.Contains(caches, path.Base(name)) || name == "node_modules" || path.Base(name) == ".DS_Store" {
		return true
	}
	return slices.ContainsFunc([]string{"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}, func(mark string) bool { return exists(folder, name, mark) })
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}
