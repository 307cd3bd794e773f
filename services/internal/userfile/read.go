package userfile

import (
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

// ReadTree loads a file as [Read] does, or every file of a folder under its relative path, in
// order. It leaves out hidden files, caches and virtual environments, and follows links.
func ReadTree(name string) ([]*corev1.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, pathError(name, err)
	}
	if !info.IsDir() {
		file, err := Read(name)
		if err != nil {
			return nil, err
		}
		return []*corev1.File{file}, nil
	}
	tree := treeReader{root: name, room: MaxBytes}
	if err := tree.folder("", []fs.FileInfo{info}); err != nil {
		return nil, err
	}
	if len(tree.files) == 0 {
		return nil, Errorf(name, 0, "the folder holds no files")
	}
	return tree.files, nil
}

type treeReader struct {
	root  string
	room  int
	files []*corev1.File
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
			err = t.file(name, inner)
		case info.IsDir() && !isEnvironment(name) && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			err = t.folder(inner, append(ancestors, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *treeReader) file(name, relative string) error {
	if len(t.files) == MaxFiles {
		return Errorf(t.root, 0, "the folder holds more than the limit of %d files", MaxFiles)
	}
	content, err := readLimited(name, t.room)
	if err != nil {
		return err
	}
	t.room -= len(content)
	t.files = append(t.files, &corev1.File{Path: strings.ToValidUTF8(relative, "\ufffd"), Content: content})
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
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, Errorf(name, 0, "is a folder, where a file is needed")
	} else if err == nil && info.Size() > int64(limit) {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, pathError(name, err)
	}
	if len(content) > limit {
		return nil, tooLarge
	}
	return content, nil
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
