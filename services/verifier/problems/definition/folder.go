package definition

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/userfile"
)

const (
	maxTextBytes = 1 << 20
	// Only so many files are described to a model, and only so much of each.
	maxPreviews  = 32
	previewBytes = 600
)

// folder is a problem's files in the order of their paths.
type folder []*corev1.File

// newFolder keeps the files that belong to a problem. An upload may hold any path at all.
func newFolder(files []*corev1.File) (folder, error) {
	var kept folder
	size, seen := 0, map[string]bool{}
	for _, file := range files {
		name := file.GetPath()
		if !fs.ValidPath(name) || strings.ContainsAny(name, "\\\x00") {
			return nil, userfile.Errorf(name, 0, "the path leaves the problem's folder; use a relative one with forward slashes")
		}
		if !problemfile.Belongs(name) {
			continue
		}
		if seen[name] {
			return nil, userfile.Errorf(name, 0, "the file is given twice")
		}
		if size += len(file.GetContent()); size > problemfile.MaxProblemBytes {
			return nil, userfile.Errorf(name, 0, "the problem goes over the limit of %d MiB", problemfile.MaxProblemBytes>>20)
		}
		seen[name], kept = true, append(kept, file)
	}
	for _, file := range kept {
		for parent := path.Dir(file.GetPath()); parent != "."; parent = path.Dir(parent) {
			if seen[parent] {
				return nil, userfile.Errorf(parent, 0, "it is given both as a file and as a folder")
			}
		}
	}
	slices.SortFunc(kept, func(a, b *corev1.File) int { return strings.Compare(a.GetPath(), b.GetPath()) })
	return kept, nil
}

func (f folder) find(name string) *corev1.File {
	if i := slices.IndexFunc(f, func(file *corev1.File) bool { return file.GetPath() == name }); i >= 0 {
		return f[i]
	}
	return nil
}

func (f folder) manifest() (name, text string, err error) {
	name = problemfile.Manifest
	switch long, short := f.find(name), f.find(problemfile.ShortManifest); {
	case long == nil && short == nil:
		return "", "", userfile.Errorf(name, 0, "the problem has no such file; `assay new-problem` writes one to start from")
	case long != nil && short != nil:
		return "", "", userfile.Errorf(name, 0, "the problem also has a %s; keep one of the two", short.GetPath())
	case short != nil:
		name = short.GetPath()
	}
	text, err = f.text(name)
	return name, text, err
}

func (f folder) text(name string) (string, error) {
	text, err := userfile.Text(name, f.find(name).GetContent())
	if len(text) > maxTextBytes {
		return "", userfile.Errorf(name, 0, "it goes over the limit of 1 MiB; data belongs in %s/ or %s/", problemfile.Public, problemfile.Private)
	}
	return text, err
}

// under returns the files of one subfolder, by their paths within it.
func (f folder) under(subfolder string) folder {
	var files folder
	for _, file := range f {
		if name, ok := strings.CutPrefix(file.GetPath(), subfolder+"/"); ok {
			files = append(files, &corev1.File{Path: name, Content: file.GetContent()})
		}
	}
	return files
}

// data returns the public and the private files. The final set is in no cell of a search.
func (f folder) data() []*corev1.File {
	return slices.DeleteFunc(slices.Clone(f), func(file *corev1.File) bool {
		top, _, isNested := strings.Cut(file.GetPath(), "/")
		return !isNested || top == problemfile.Final
	})
}

// overlaid returns the folder with other files added, in place of any of the same paths.
func (f folder) overlaid(others folder) folder {
	all := slices.Concat(others, f)
	slices.SortStableFunc(all, func(a, b *corev1.File) int { return strings.Compare(a.GetPath(), b.GetPath()) })
	return slices.CompactFunc(all, func(a, b *corev1.File) bool { return a.GetPath() == b.GetPath() })
}

func (f folder) starts() (starts []*verifierv1.StartingProgram, err error) {
	for _, file := range f {
		if !problemfile.IsStart(file.GetPath()) {
			continue
		}
		start, err := problemfile.StartingProgram(file.GetPath(), file.GetContent())
		if err != nil {
			return nil, err
		}
		starts = append(starts, start)
	}
	return starts, nil
}

func previews(files []*corev1.File) []*verifierv1.PublicFile {
	var described []*verifierv1.PublicFile
	for _, file := range files[:min(len(files), maxPreviews)] {
		content := file.GetContent()
		start := content[:min(len(content), previewBytes)]
		if end := bytes.LastIndexByte(start, '\n'); len(start) < len(content) && end > previewBytes/2 {
			start = start[:end+1]
		}
		// The cut may have split a character. More damage than that means that the file is not text.
		preview := strings.ToValidUTF8(string(start), "")
		if len(start)-len(preview) >= utf8.UTFMax || strings.ContainsRune(preview, 0) {
			preview = ""
		}
		described = append(described, &verifierv1.PublicFile{Path: file.GetPath(), SizeBytes: int32(len(content)), Preview: preview})
	}
	return described
}
