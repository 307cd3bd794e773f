package store

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/cache"
)

const (
	archiveName = "files.tar"
	resultName  = "result.binpb"
	folderName  = "files"
)

// A Layer is the place of a folder's archive, which holds links and modes on any host.
type Layer struct {
	Key   string
	store *Store
}

// Layer returns the place for a key, whether or not anything is there.
func (s *Store) Layer(key string) Layer { return Layer{key, s} }

func (l Layer) path(names ...string) string {
	return filepath.Join(append([]string{l.store.dir, "layers", l.Key}, names...)...)
}

// Find returns the results of making the layer, or nil if it is not stored.
func (l Layer) Find() *sandboxv1.LayerResult {
	var result sandboxv1.LayerResult
	content, err := os.ReadFile(l.path(resultName))
	if err != nil || proto.Unmarshal(content, &result) != nil || !use(l.path()) {
		return nil
	}
	return &result
}

// Put stores the archive that write writes, and then the result as it is by then.
func (l Layer) Put(result *sandboxv1.LayerResult, write func(*tar.Writer) error) error {
	_, err := cache.Folder(filepath.Dir(l.path()), l.Key, func(draft string) error {
		file, err := os.Create(filepath.Join(draft, archiveName))
		if err != nil {
			return err
		}
		defer file.Close()
		buffer := bufio.NewWriterSize(file, 1<<16)
		archive := tar.NewWriter(buffer)
		if err := write(archive); err != nil {
			return err
		}
		content, err := proto.Marshal(result)
		return errors.Join(err, archive.Close(), buffer.Flush(), os.WriteFile(filepath.Join(draft, resultName), content, 0o644))
	})
	if err == nil {
		l.store.grew(l.path())
	}
	return err
}

// Open opens the layer's archive.
func (l Layer) Open() (*os.File, error) { return os.Open(l.path(archiveName)) }

// Folder returns the layer unpacked, to be mounted.
func (l Layer) Folder() (string, error) {
	return cache.Folder(l.path(), folderName, func(draft string) error {
		source, err := l.Open()
		if err != nil {
			return err
		}
		defer source.Close()
		// A cell chose the names and the links, and a root keeps them all inside.
		root, err := os.OpenRoot(draft)
		if err != nil {
			return err
		}
		defer root.Close()
		for archive := tar.NewReader(bufio.NewReader(source)); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = extract(root, header, archive)
			}
			if err != nil {
				return err
			}
		}
	})
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(header.Name, header.ModTime, header.ModTime))
}

// Archive writes a folder of the host to a layer's archive. No link is followed.
func Archive(folder string, archive *tar.Writer) error {
	files := os.DirFS(folder)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Format: tar.FormatPAX, Name: name, Mode: 0o755, ModTime: info.ModTime()}
		switch {
		case info.IsDir():
			header.Typeflag = tar.TypeDir
			return archive.WriteHeader(header)
		case !info.Mode().IsRegular():
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = fs.ReadLink(files, name)
			return errors.Join(err, archive.WriteHeader(header))
		case info.Mode()&0o100 == 0:
			header.Mode = 0o644
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = io.Copy(archive, file)
		return err
	})
}
