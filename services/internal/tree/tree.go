// Package tree holds a project's files by hash, so that each content is stored once.
package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// The limits on a project.
const (
	MaxFiles     = 100_000
	MaxFileBytes = 100 << 20
	MaxBytes     = 1 << 30
	maxPathBytes = 1024
)

// filePrefix starts the blob of every file. A caller names blobs by hash, and must not reach any of another kind.
const filePrefix = "assay file\n"

// Tree is a project's files, by their paths.
type Tree map[string]*corev1.TreeFile

// NewFile describes a file that has this content.
func NewFile(name string, content []byte, executable bool) *corev1.TreeFile {
	blob := sha256.New()
	blob.Write([]byte(filePrefix))
	blob.Write(content)
	return &corev1.TreeFile{
		Path: name, Sha256: Hash(content), Blob: hex.EncodeToString(blob.Sum(nil)), Size: int32(len(content)), Executable: executable,
	}
}

// Hash returns the SHA-256 of content, in hex.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// New returns the tree of these files.
func New(files []*corev1.TreeFile) Tree { return Tree{}.With(files) }

// With returns a copy of the tree with changes applied.
func (t Tree) With(changes []*corev1.TreeFile) Tree {
	changed := make(Tree, len(t)+len(changes))
	maps.Copy(changed, t)
	for _, file := range changes {
		if changed[file.GetPath()] = file; file.GetDeleted() {
			delete(changed, file.GetPath())
		}
	}
	return changed
}

// Paths lists the tree's paths in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Files lists the tree's files in order of their paths.
func (t Tree) Files() []*corev1.TreeFile {
	files := make([]*corev1.TreeFile, len(t))
	for i, name := range t.Paths() {
		files[i] = t[name]
	}
	return files
}

// ChangesTo returns what turns the tree into another, in order of the paths.
func (t Tree) ChangesTo(other Tree) []*corev1.TreeFile {
	changes := Tree{}
	for name := range t {
		if other[name] == nil {
			changes[name] = &corev1.TreeFile{Path: name, Deleted: true}
		}
	}
	for name, file := range other {
		if !proto.Equal(t[name], file) {
			changes[name] = file
		}
	}
	return changes.Files()
}

// CheckPath refuses a path that leaves the tree, or that reaches into git's own folder.
func CheckPath(name string) error {
	switch parts := strings.Split(name, "/"); {
	case path.IsAbs(name) || slices.Contains(parts, ".."):
		return invalid("the path %.200q leaves the tree", name)
	case !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) || len(name) > maxPathBytes:
		return invalid("%.200q is not a plain path in UTF-8 of at most %d bytes", name, maxPathBytes)
	case slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, ".git") }):
		return invalid("the path %.200q is in git's own folder", name)
	}
	return nil
}

// Check refuses a tree that is too large, or that can't be written to a folder.
func (t Tree) Check() error {
	if len(t) > MaxFiles {
		return invalid("the project has more than the limit of %d files", MaxFiles)
	}
	total := 0
	for name, file := range t {
		if err := CheckPath(name); err != nil {
			return err
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if t[folder].GetLink() != "" {
				return invalid("the path %q leaves the tree through the link %q", name, folder)
			} else if t[folder] != nil {
				return invalid("%q is both a file and the folder of %q", folder, name)
			}
		}
		if file.GetLink() == "" && (!isHash(file.GetSha256()) || !isHash(file.GetBlob())) {
			return invalid("the file %q lacks its `sha256` or its `blob`", name)
		}
		if err := CheckSize(name, int64(file.GetSize()), &total); err != nil {
			return err
		}
	}
	return nil
}

// CheckSize adds a file's size to a project's total, and refuses either if it is over its limit.
func CheckSize(name string, size int64, total *int) error {
	if size < 0 || size > MaxFileBytes {
		return invalid("%q is over the limit of %d MiB for a file; if the tests don't need it, name it in .gitignore", name, MaxFileBytes>>20)
	}
	if *total += int(size); *total > MaxBytes {
		return invalid("the project is over the limit of %d MiB; name what the tests don't need in .gitignore", MaxBytes>>20)
	}
	return nil
}

// Blobs lists the blobs that files need.
func Blobs(files []*corev1.TreeFile) []string {
	var blobs []string
	for _, file := range files {
		if file.GetBlob() != "" {
			blobs = append(blobs, file.GetBlob())
		}
	}
	return blobs
}

func isHash(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

func invalid(format string, args ...any) error {
	return status.Error(codes.InvalidArgument, fmt.Sprintf(format, args...))
}
