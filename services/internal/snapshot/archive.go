package snapshot

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/internal/userfile"
)

var archiveEnding = regexp.MustCompile(`(?i)\.(tar\.gz|tgz|crate|tar|zip)$`)

// IsProject reports whether a path is a folder, or is named like a source archive.
func IsProject(place string) bool {
	info, err := os.Stat(place)
	return err == nil && info.IsDir() || archiveEnding.MatchString(place)
}

func (s *Snapshot) readArchive(place string) error {
	var err error
	switch ending := strings.ToLower(archiveEnding.FindString(place)); ending {
	case "":
		return userfile.Errorf(place, 0, "is neither a folder nor a .tar.gz, .tar or .zip archive")
	case ".zip":
		err = s.readZip(place)
	default:
		err = s.readTar(place, ending != ".tar")
	}
	if err != nil {
		return userfile.Errorf(place, 0, "can't be unpacked: %s", rpc.Message(err))
	}
	s.Name = archiveEnding.ReplaceAllString(s.Name, "")
	s.dropTopFolders()
	return nil
}

// addMember takes a file of an archive. Both readers hold a member to the size that it declares.
func (s *Snapshot) addMember(name string, size int64, mode fs.FileMode, content io.Reader) error {
	name = strings.TrimPrefix(name, "./")
	parts := strings.Split(name, "/")
	if slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(caches, part) }) || strings.HasPrefix(path.Base(name), "._") {
		return tree.CheckSize(name, size, &s.size)
	}
	if err := s.admit(name, size); err != nil {
		return err
	}
	read, err := io.ReadAll(content)
	s.add(name, read, mode, nil)
	return err
}

func (s *Snapshot) readZip(place string) error {
	archive, err := zip.OpenReader(place)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, member := range archive.File {
		if member.Mode().IsDir() {
			continue
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := cmp.Or(s.addMember(member.Name, int64(member.UncompressedSize64), member.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) readTar(place string, isGzipped bool) error {
	file, err := os.Open(place)
	if err != nil {
		return err
	}
	defer file.Close()
	var unpacked io.Reader = file
	if isGzipped {
		if unpacked, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	// Headers count too, so that an archive of nothing else ends.
	for archive := tar.NewReader(io.LimitReader(unpacked, 2*tree.MaxBytes)); ; {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case member.Typeflag == tar.TypeReg:
			err = s.addMember(member.Name, member.Size, member.FileInfo().Mode(), archive)
		case member.Typeflag == tar.TypeSymlink:
			err = s.addMember(member.Name, 0, fs.ModeSymlink, strings.NewReader(member.Linkname))
		case member.Typeflag == tar.TypeLink:
			if read := s.contents[s.Files[strings.TrimPrefix(member.Linkname, "./")].GetBlob()]; read != nil {
				content, _ := read() // It is in memory.
				err = s.addMember(member.Name, int64(len(content)), member.FileInfo().Mode(), bytes.NewReader(content))
			}
		}
		if err != nil {
			return err
		}
	}
}

// dropTopFolders takes off the folders that hold everything, such as `name-1.0`.
func (s *Snapshot) dropTopFolders() {
	names := s.Files.Paths()
	if len(names) == 0 {
		return
	}
	top := path.Dir(names[0])
	for top != "." && !strings.HasPrefix(names[len(names)-1], top+"/") {
		top = path.Dir(top)
	}
	files := s.Files.Files()
	for _, file := range files {
		file.Path = strings.TrimPrefix(file.GetPath(), top+"/")
	}
	s.Files = tree.New(files)
}
