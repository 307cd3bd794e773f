package userfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// Read loads one file, or a pipe, for upload under its base name. The bytes are unchanged.
func Read(name string) (*corev1.File, error) {
	content, err := readLimited(name, MaxBytes)
	if err != nil {
		return nil, err
	}
	return &corev1.File{Path: strings.ToValidUTF8(filepath.Base(name), "\ufffd"), Content: content}, nil
}

// ReadText loads one file and decodes it as [Text] does.
func ReadText(name string) (string, error) {
	file, err := Read(name)
	if err != nil {
		return "", err
	}
	return Text(name, file.GetContent())
}

// Entry is a file on disk.
type Entry struct {
	// Path is where it is, and Name its path within the folder that was listed.
	Path, Name string
	// Size is zero for a pipe.
	Size int64
}

// ReadTree loads the files that [ListTree] lists.
func ReadTree(name string) ([]*corev1.File, error) {
	entries, err := ListTree(name)
	if err != nil {
		return nil, err
	}
	files, room := make([]*corev1.File, len(entries)), MaxBytes
	for i, entry := range entries {
		content, err := readLimited(entry.Path, room)
		if err != nil {
			return nil, err
		}
		files[i], room = &corev1.File{Path: entry.Name, Content: content}, room-len(content)
	}
	return files, nil
}

// ListTree lists a file under its base name, or every file of a folder under its relative path, in
// order. It leaves out hidden files, caches and virtual environments, and follows links.
func ListTree(name string) ([]Entry, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, pathError(name, err)
	}
	tree := treeReader{root: name}
	if info.IsDir() {
		err = tree.folder("", []fs.FileInfo{info})
	} else {
		err = tree.file(name, filepath.Base(name), info)
	}
	if err == nil && len(tree.files) == 0 {
		err = Errorf(name, 0, "the folder holds no files")
	}
	return tree.files, err
}

type treeReader struct {
	root  string
	files []Entry
}

func (t *treeReader) folder(relative string, ancestors []fs.FileInfo) error {
	folder := filepath.Join(t.root, relative)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return pathError(folder, err)
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if isClutter(name) {
			continue
		}
		info, err := os.Stat(name)
		switch inner := path.Join(relative, entry.Name()); {
		case err != nil:
			err = pathError(name, err)
		case info.Mode().IsRegular():
			err = t.file(name, inner, info)
		case info.IsDir() && !isEnvironment(name) && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			err = t.folder(inner, append(ancestors, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *treeReader) file(name, relative string, info fs.FileInfo) error {
	if len(t.files) == MaxFiles {
		return Errorf(t.root, 0, "the folder holds more than the limit of %d files", MaxFiles)
	}
	t.files = append(t.files, Entry{Path: name, Name: strings.ToValidUTF8(relative, "\ufffd"), Size: info.Size()})
	return nil
}

// isClutter picks out what tools leave in a folder. Hidden files include `.env`, which must never be uploaded.
func isClutter(name string) bool {
	base := filepath.Base(name)
	return strings.HasPrefix(base, ".") || strings.HasSuffix(base, "~") || strings.HasSuffix(base, ".pyc") ||
		slices.Contains([]string{"__pycache__", "__MACOSX", "node_modules", "Thumbs.db", "desktop.ini"}, base)
}

func isEnvironment(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "pyvenv.cfg"))
	return err == nil
}

func readLimited(name string, limit int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, pathError(name, err)
	}
	defer file.Close()
	tooLarge := Errorf(name, 0, "goes over the limit of %d MiB for one upload; gzip or split it", MaxBytes>>20)
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, Errorf(name, 0, "is a folder, where a file is needed")
	} else if err == nil && info.Size() > int64(limit) {
		return nil, tooLarge
	} else if err == nil {
		content.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil {
		return nil, pathError(name, err)
	}
	if content.Len() > limit {
		return nil, tooLarge
	}
	return content.Bytes(), nil
}

func pathError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return Errorf(name, 0, "no such file or folder")
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return Errorf(name, 0, "can't be read: %v", err)
}
