package workshop

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
)

// An Entry is a file, a link or a folder, or the absence of one.
type Entry struct {
	Kind Kind
	// Path is absolute.
	Path       string
	Executable bool
	// Modified is the present where it is zero.
	Modified time.Time
	Target   string
	Size     int64
	Content  io.Reader
}

// A Kind is what an entry is.
type Kind string

// The kinds of entry.
const (
	File    Kind = "file"
	Link    Kind = "link"
	Folder  Kind = "folder"
	Nothing Kind = "nothing"
)

var tarTypes = map[Kind]byte{File: tar.TypeReg, Link: tar.TypeSymlink, Folder: tar.TypeDir}

func mode(executable bool) int64 {
	if executable {
		return 0o755
	}
	return 0o644
}

// Put writes an entry. A failure inside the workshop is returned by the next Run or Pack.
func (w *Workshop) Put(entry Entry) error {
	var modified int64
	if !entry.Modified.IsZero() {
		modified = entry.Modified.UnixNano()
	}
	fields := []string{string(entry.Kind), entry.Path, fmt.Sprint(mode(entry.Executable)), fmt.Sprint(modified), entry.Target}
	return w.explain(w.wire.send(requestPut, fields, entry.Size, entry.Content))
}

// Unpack copies a layer's archive into a folder.
func (w *Workshop) Unpack(folder string, source io.Reader) error {
	err := w.Put(Entry{Kind: Folder, Path: folder})
	for archive := tar.NewReader(source); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err != nil {
			break
		}
		entry := Entry{
			Path: path.Join(folder, header.Name), Executable: header.Mode&0o100 != 0, Modified: header.ModTime,
			Target: header.Linkname, Size: header.Size, Content: archive,
		}
		for kind, flag := range tarTypes {
			if flag == header.Typeflag {
				entry.Kind = kind
			}
		}
		err = w.Put(entry)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Mark makes the files as they are now the ones that Changed compares with.
func (w *Workshop) Mark() error { return w.explain(w.wire.send(requestMark, nil, 0, nil)) }

// Pack writes what a folder holds to an archive.
func (w *Workshop) Pack(folder string, archive *tar.Writer) error {
	// Sparse files and hard links take more room in an archive than on the disk.
	room := 2 * int64(w.spec.DiskMiB) << 20
	_, err := w.ask(requestPack, []string{folder}, nil, func(kind byte, data []byte) error {
		if kind == frameContent {
			_, err := archive.Write(data)
			return err
		}
		header, err := readEntry(string(data))
		if err != nil {
			return err
		}
		if header.Size > room {
			return fmt.Errorf("%w: %s holds more than its limit of %d MiB", ErrFiles, folder, w.spec.DiskMiB)
		}
		room -= header.Size
		return archive.WriteHeader(header)
	})
	return err
}

func readEntry(frame string) (*tar.Header, error) {
	fields := strings.Split(frame, "\x00")
	if len(fields) != 6 || !fs.ValidPath(strings.ToValidUTF8(fields[1], "?")) {
		return nil, fmt.Errorf("an entry of %.200q", frame)
	}
	kind := Kind(fields[0])
	modified, _ := strconv.ParseInt(fields[3], 10, 64)
	header := &tar.Header{
		Format: tar.FormatPAX, Typeflag: tarTypes[kind], Name: fields[1], Linkname: fields[5],
		Mode: mode(fields[2] != "0" || kind == Folder), ModTime: time.Unix(0, modified),
	}
	if kind == File {
		header.Size, _ = strconv.ParseInt(fields[4], 10, 64)
	}
	return header, nil
}
