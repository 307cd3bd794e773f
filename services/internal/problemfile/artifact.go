package problemfile

import (
	"io"
	"io/fs"
	"os"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

// Artifact reads a file as the sandbox collects one from a cell: a symlink, a file that is not
// regular and one that is too large are left unread, with the reason.
func Artifact(name string) (*verifierv1.Artifact, error) {
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return nil, unreadable(name, err)
	case info.Mode()&fs.ModeSymlink != 0:
		return &verifierv1.Artifact{Unread: "symlink"}, nil
	case !info.Mode().IsRegular():
		return &verifierv1.Artifact{Unread: "not_regular"}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	// A link may have taken the file's place since it was looked at.
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return &verifierv1.Artifact{Unread: "symlink"}, nil
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxArtifactBytes+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(content) > MaxArtifactBytes {
		return &verifierv1.Artifact{Unread: "too_large"}, nil
	}
	return &verifierv1.Artifact{Content: content}, nil
}
