// Package patch applies unified diffs to trees, and writes them.
package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/internal/userfile"
)

// MaxBytes bounds a patch.
const MaxBytes = 64 << 20

// Git's modes.
const (
	modeFile       os.FileMode = 0o100644
	modeExecutable os.FileMode = 0o100755
	modeLink       os.FileMode = 0o120000
	modeSubmodule  os.FileMode = 0o160000
)

// Reader returns a file's content, or a link's target.
type Reader func(*corev1.TreeFile) ([]byte, error)

// application is a tree while a patch is applied to it.
type application struct {
	files tree.Tree
	read  Reader
	// written holds the new contents, by blob.
	written map[string][]byte
}

// Apply returns the changes that a diff makes to a tree, and their contents. A diff that is blank makes none.
// As with `git apply`, a hunk may have moved, but its lines must all match.
func Apply(base tree.Tree, diff []byte, read Reader) (changes []*corev1.TreeFile, contents [][]byte, err error) {
	parts, err := parse(diff)
	if err != nil {
		return nil, nil, err
	}
	a := &application{files: base.With(nil), read: read, written: map[string][]byte{}}
	for _, part := range parts {
		if err := a.apply(part); err != nil {
			return nil, nil, err
		}
	}
	if err := a.files.Check(); err != nil {
		return nil, nil, refuse("%s", rpc.Message(err))
	}
	changes = base.ChangesTo(a.files)
	for _, change := range changes {
		if content, isNew := a.written[change.GetBlob()]; isNew {
			contents = append(contents, content)
		}
	}
	return changes, contents, nil
}

// Paths lists the paths in a tree that a diff may read or write. One that is damaged has none.
func Paths(diff []byte) []string {
	parts, _ := parse(diff)
	var paths []string
	for _, part := range parts {
		for _, name := range []string{part.OldName, part.NewName} {
			if strings.HasPrefix(name, "a/") || strings.HasPrefix(name, "b/") {
				paths = append(paths, name[len("a/"):])
			}
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(name string) bool { return tree.CheckPath(name) != nil })
}

func refuse(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, "the patch does not apply: %s", fmt.Sprintf(format, args...))
}

func parse(diff []byte) ([]*gitdiff.File, error) {
	if len(diff) > MaxBytes {
		return nil, refuse("it is over the limit of %d MiB", MaxBytes>>20)
	}
	// A diff may hold files of any encoding, so it is decoded only where the whole was plainly saved again.
	firstLine, _, _ := bytes.Cut(diff, []byte("\n"))
	if text, err := userfile.Text("the patch", diff); err == nil && (bytes.ContainsAny(firstLine, "\r\x00\ufeff") || bytes.HasPrefix(diff, []byte("\x1f\x8b"))) {
		diff = []byte(text)
	}
	if len(bytes.TrimSpace(diff)) == 0 {
		return nil, nil
	}
	if !bytes.HasSuffix(diff, []byte("\n")) {
		diff = append(slices.Clip(diff), '\n')
	}
	parts, _, err := gitdiff.Parse(bytes.NewReader(diff))
	if err != nil {
		return nil, refuse("it is damaged: %.300s", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	if len(parts) == 0 {
		return nil, refuse("it is not a unified diff; write one with `git diff`")
	}
	return parts, nil
}

func (a *application) apply(part *gitdiff.File) error {
	oldName, newName := a.names(part)
	for _, name := range []string{oldName, newName} {
		if err := tree.CheckPath(name); err != nil {
			return refuse("%s", rpc.Message(err))
		}
	}
	old := a.files[oldName]
	switch isNew := part.IsNew || old == nil && len(part.TextFragments) == 1 && part.TextFragments[0].OldLines == 0; {
	case part.OldMode == modeSubmodule || part.NewMode == modeSubmodule:
		return refuse("%q is a submodule; check out the change, and use --base", newName)
	case old == nil && !isNew:
		return refuse("the project has no file %q", oldName)
	case a.files[newName] != nil && (isNew || oldName != newName):
		return refuse("%q exists already", newName)
	}
	content, err := a.patched(old, part, oldName)
	if err != nil {
		return err
	}
	if !part.IsCopy {
		delete(a.files, oldName)
	}
	switch mode := cmp.Or(part.NewMode, modeOf(old)); {
	case part.IsDelete && len(content) > 0 && !part.IsBinary && len(part.TextFragments) > 0:
		return refuse("%q holds more than the patch deletes", oldName)
	case part.IsDelete:
	case mode == modeLink:
		a.files[newName] = &corev1.TreeFile{Path: newName, Link: strings.ToValidUTF8(string(content), "\ufffd")}
	default:
		a.files[newName] = tree.NewFile(newName, content, mode&0o100 != 0)
		a.written[a.files[newName].GetBlob()] = content
	}
	return nil
}

// names returns a part's paths in the tree. Git's own prefixes are gone by now, but not those of `diff -ru`.
func (a *application) names(part *gitdiff.File) (oldName, newName string) {
	oldName, newName = cmp.Or(part.OldName, part.NewName), cmp.Or(part.NewName, part.OldName)
	if part.IsRename || part.IsCopy || part.OldOIDPrefix != "" || part.NewMode != 0 || a.files[oldName] != nil {
		return oldName, newName
	}
	top, rest, hasFolder := strings.Cut(newName, "/")
	isFolder := slices.ContainsFunc(a.files.Paths(), func(name string) bool { return strings.HasPrefix(name, top+"/") })
	if hasFolder && top != "" && top != ".." && (a.files[rest] != nil || !isFolder) {
		return rest, rest
	}
	return oldName, newName
}

func (a *application) patched(old *corev1.TreeFile, part *gitdiff.File, name string) ([]byte, error) {
	content, known := a.written[old.GetBlob()]
	if !known && old != nil {
		var err error
		if content, err = a.read(old); err != nil {
			return nil, err
		}
	}
	switch {
	case !part.IsBinary:
		return applyHunks(name, content, part.TextFragments)
	case part.IsDelete:
		return nil, nil
	case part.BinaryFragment == nil:
		return nil, refuse("it lacks the content of the binary file %q; write it with `git diff --binary`", name)
	}
	var out bytes.Buffer
	if err := gitdiff.Apply(&cappedWriter{&out, tree.MaxFileBytes}, bytes.NewReader(content), part); err != nil {
		return nil, refuse("%q: %v", name, err)
	}
	return out.Bytes(), nil
}

// cappedWriter stops a binary delta that unpacks without end.
type cappedWriter struct {
	out  io.Writer
	left int
}

func (w *cappedWriter) Write(data []byte) (int, error) {
	if w.left -= len(data); w.left < 0 {
		return 0, fmt.Errorf("it is over the limit of %d MiB", tree.MaxFileBytes>>20)
	}
	return w.out.Write(data)
}

func modeOf(file *corev1.TreeFile) os.FileMode {
	switch {
	case file.GetLink() != "":
		return modeLink
	case file.GetExecutable():
		return modeExecutable
	}
	return modeFile
}
