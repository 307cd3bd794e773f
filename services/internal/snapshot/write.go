package snapshot

import (
	"os"
	"path"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

// Write makes changes in a folder. It follows no link out of the folder, and a file that exists keeps its permissions.
func Write(folder string, changes []*corev1.TreeFile, read func(*corev1.TreeFile) ([]byte, error)) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range changes {
		info, err := root.Lstat(file.GetPath())
		if err == nil && (file.GetDeleted() || file.GetLink() != "" || !info.Mode().IsRegular()) {
			if err := root.Remove(file.GetPath()); err != nil {
				return err
			}
		}
	}
	for _, file := range changes {
		if !file.GetDeleted() {
			if err := writeFile(root, file, read); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFile(root *os.Root, file *corev1.TreeFile, read func(*corev1.TreeFile) ([]byte, error)) error {
	name := file.GetPath()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if file.GetLink() != "" {
		return root.Symlink(file.GetLink(), name)
	}
	content, err := read(file)
	if err != nil {
		return err
	}
	if err := root.WriteFile(name, content, 0o666); err != nil {
		return err
	}
	info, err := root.Stat(name)
	if err != nil || file.GetExecutable() == (info.Mode()&0o100 != 0) {
		return err
	}
	mode := info.Mode() &^ 0o111
	if file.GetExecutable() {
		mode |= mode & 0o444 >> 2
	}
	return root.Chmod(name, mode)
}
