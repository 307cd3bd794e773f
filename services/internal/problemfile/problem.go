// Package problemfile reads problems, artifacts and records from a client's disk, for upload.
// No server reads a path that a client names.
package problemfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/userfile"
)

// What a problem's folder holds. Anything else in it, such as a solution, is no part of the problem.
const (
	Manifest      = "problem.yaml"
	ShortManifest = "problem.yml"
	Verifier      = "verifier.py"
	Schema        = "schema.json"
	Public        = "public"
	Private       = "private"
	// Final holds a Public and a Private folder of its own.
	Final = "final"
	// Start, with a language's ending, is the program that a search starts from.
	Start = "initial_program"
)

// The limits on a problem and on an artifact.
const (
	MaxProblemBytes  = 64 << 20
	MaxProblemFiles  = 10_000
	MaxArtifactBytes = 16 << 20
)

// Belongs says whether the file at a slash-separated path in a problem's folder is part of the problem.
func Belongs(name string) bool {
	parts := strings.Split(name, "/")
	if len(parts) == 1 {
		return slices.Contains([]string{Manifest, ShortManifest, Verifier, Schema}, name) || IsStart(name)
	}
	if parts[0] == Final {
		parts = parts[1:]
	}
	return (parts[0] == Public || parts[0] == Private) && !slices.ContainsFunc(parts, isClutter)
}

// IsStart says whether a file of a problem's folder is a starting program.
func IsStart(name string) bool {
	return name == Start+filepath.Ext(name) && language.OfFile(name) != nil
}

func isClutter(base string) bool {
	return strings.HasPrefix(base, ".") || strings.HasSuffix(base, "~") ||
		slices.Contains([]string{"__pycache__", "Thumbs.db", "desktop.ini"}, base)
}

// Problem turns a command's argument into a source: a problem's folder, its YAML file, or else the
// name of a built-in problem. It also returns the folder, or "" for a name.
func Problem(arg string) (*verifierv1.ProblemSource, string, error) {
	folder := arg
	if base := filepath.Base(arg); base == Manifest || base == ShortManifest {
		folder = filepath.Dir(arg)
	}
	if !IsProblem(folder) {
		// A folder of results may well have the name of the built-in problem that they are for.
		if arg != "" && !strings.ContainsAny(arg, `./\`) {
			return &verifierv1.ProblemSource{Builtin: arg}, "", nil
		}
		return nil, "", userfile.Errorf(arg, 0, "not a problem, which is a folder with a %s; `assay problems` lists the built-in ones", Manifest)
	}
	files, err := Files(os.DirFS(folder))
	if mistake, ok := errors.AsType[*userfile.Error](err); ok {
		mistake.File = filepath.Join(folder, mistake.File)
	}
	return &verifierv1.ProblemSource{Files: files}, folder, err
}

// IsProblem says whether a folder has a problem's YAML file.
func IsProblem(folder string) bool {
	return folder != "" && (exists(filepath.Join(folder, Manifest)) || exists(filepath.Join(folder, ShortManifest)))
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// Files reads the files of the problem at the root of folder. It follows no link, for one could
// make private data public, or bring in any file of the user who runs another's problem.
func Files(folder fs.FS) ([]*corev1.File, error) {
	var files []*corev1.File
	room := int64(MaxProblemBytes)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unreadable(name, err)
		case name != "." && name != Public && name != Private && (name != Final || !entry.IsDir()) && !Belongs(name):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return nil
		case entry.Type()&fs.ModeSymlink != 0:
			return userfile.Errorf(name, 0, "it is a symlink, and a problem's links are never followed; put a copy in its place")
		case !entry.Type().IsRegular():
			return userfile.Errorf(name, 0, "it is not a regular file")
		}
		info, err := entry.Info()
		if err != nil {
			return unreadable(name, err)
		}
		if room -= info.Size(); room < 0 || len(files) == MaxProblemFiles {
			return userfile.Errorf(name, 0, "the problem goes over the limit of %d MiB or %d files", MaxProblemBytes>>20, MaxProblemFiles)
		}
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return unreadable(name, err)
		}
		files = append(files, &corev1.File{Path: name, Content: content})
		return nil
	})
	return files, err
}

func unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return userfile.Errorf(name, 0, "no such file")
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return userfile.Errorf(name, 0, "can't be read: %v", err)
}
