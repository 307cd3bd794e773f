package tasks

import (
	"cmp"
	"context"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"go.uber.org/zap"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

//go:embed builtin
var builtin embed.FS

func isHash(text string) bool {
	hash, err := hex.DecodeString(text)
	return err == nil && len(hash) == 32
}

func (s *Server) openNamed(ctx context.Context, o *order) (*index, error) {
	if o.name == "builtin" {
		return s.openBuiltin(ctx, o.options.Language)
	}
	if isHash(o.name) {
		return s.openRef(ctx, o.name)
	}
	at := slices.IndexFunc(catalog, func(p published) bool { return p.name == o.name })
	if at < 0 {
		return nil, status.Errorf(codes.NotFound, "there is no data set named %.100q: the names are %s, and a file or folder must be uploaded",
			o.name, strings.Join(userfile.DatasetNames(), ", "))
	}
	p := catalog[at]
	if format := o.options.Format; format != "" && format != p.format {
		return nil, status.Errorf(codes.InvalidArgument, "the data set %s is in the format %s, not %s", p.name, p.format, format)
	}
	// How its rows are read is the data set's own affair, so that its name always means the same tasks.
	o.options.Format, o.options.Skipping, o.skipBad, o.skipUntested = "", p.hasBadRows, p.hasBadRows, false
	if err := p.chooseFiles(o); err != nil {
		return nil, err
	}
	var fetched []string
	for _, file := range p.files {
		path := s.pathOf(p, file)
		if o.paths = append(o.paths, path); exists(path) {
			continue
		}
		if _, err := once(ctx, s, path, func(ctx context.Context) (any, error) { return nil, s.download(ctx, p, file, path) }); err != nil {
			return nil, err
		}
		fetched = append(fetched, path)
	}
	x, err := s.openPublished(ctx, p, o)
	switch {
	// A data set that has no task for a language is still the right file.
	case status.Code(err) != codes.InvalidArgument, o.options.Language != "":
		return x, err
	case len(p.files) == 1 && len(fetched) == 1 && os.Remove(fetched[0]) == nil:
		return nil, s.downloadFailed(p, p.files[0], fetched[0], err)
	}
	return nil, status.Errorf(codes.FailedPrecondition,
		"%s is not the data set %s (%v): delete it to download it again, or pass a file of your own as the data set", strings.Join(o.paths, " with "), o.name, err)
}

// chooseFiles lets a part of the order, such as a release, pick the files.
func (p *published) chooseFiles(o *order) error {
	for i, part := range o.parts {
		if part = strings.ToLower(part); p.choose != nil && p.choose(part) != nil {
			p.files, o.name, o.parts = p.choose(part), withPart(o.name, part), slices.Delete(o.parts, i, i+1)
			break
		} else if p.choose != nil && !strings.Contains(part, "..") && !slices.Contains(difficulties, part) {
			// This is said now, and not after gigabytes have been downloaded.
			return status.Errorf(codes.NotFound, "the data set %s has no split %.64q; it has %s", p.name, part, strings.Join(p.splits, ", "))
		}
	}
	return nil
}

// difficulties are the splits that the rows of the large data sets name.
var difficulties = []string{"easy", "medium", "hard", "introductory", "interview", "competition"}

// openPublished knows files by their sizes and times, since hashing gigabytes for each use would take too long.
func (s *Server) openPublished(ctx context.Context, p published, o *order) (*index, error) {
	entries, stamps := make([]userfile.Entry, len(o.paths)), make([]*verifierv1.Upload, len(o.paths))
	for i, path := range o.paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		entries[i] = userfile.Entry{Path: path, Name: filepath.Base(path), Size: info.Size()}
		stamps[i] = &verifierv1.Upload{Path: fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())}
	}
	return s.cached(ctx, o.key(stamps), func(ctx context.Context, b *batch) (*verifierv1.StoredDataset, error) {
		stored, err := o.builder(nil, readEntries(entries))(ctx, b)
		if err != nil {
			return nil, err
		}
		// Figures from a file that is not this data set would pass for comparable.
		dataset := stored.GetDataset()
		if rows := int(dataset.GetTaskCount() + dataset.GetSkippedRowCount()); rows != rowsIn(p.files) || dataset.GetFormat() != p.format {
			return nil, userfile.Errorf(entries[0].Name, 0, "holds %d tasks in the format %s, not %d in the format %s", rows, dataset.GetFormat(), rowsIn(p.files), p.format)
		}
		if len(entries) == 1 {
			dataset.FileHash, err = entries[0].Hash()
		}
		return stored, err
	})
}

func (s *Server) download(ctx context.Context, p published, file publishedFile, path string) error {
	rpc.Log(ctx, s.log).Info("downloading a data set", zap.String("url", file.url))
	if err := s.fetcher(ctx).ToPath(ctx, file.url, path, file.sha256); err != nil {
		return s.downloadFailed(p, file, path, err)
	}
	return nil
}

func (s *Server) downloadFailed(p published, file publishedFile, path string, cause error) error {
	setting := "ASSAY_DATASETS_DIR to its folder"
	if p.name == "humaneval" {
		setting = "HUMANEVAL_CACHE_PATH to it"
	}
	return status.Errorf(codes.FailedPrecondition, "the data set %s could not be downloaded (%v): fetch %s another way and put it at %s, or set %s",
		p.name, cause, file.url, path, setting)
}

// pathOf returns where a data set's file is, or should be. A copy that was packed or unpacked counts too.
func (s *Server) pathOf(p published, file publishedFile) string {
	folder := s.config.Dir
	if path := s.config.HumanEvalPath; p.name == "humaneval" && path != "" {
		if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && filepath.Ext(path) != "" {
			return path
		}
		folder = path
	}
	for _, name := range []string{file.path, cmp.Or(file.otherPath, file.path)} {
		for _, spelling := range []string{name, strings.TrimSuffix(name, ".gz"), name + ".gz"} {
			if path := filepath.Join(folder, spelling); exists(path) {
				return path
			}
		}
	}
	return filepath.Join(folder, file.path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *Server) describe(p published) *verifierv1.Dataset {
	missing := slices.ContainsFunc(p.files, func(file publishedFile) bool { return !exists(s.pathOf(p, file)) })
	return &verifierv1.Dataset{Name: p.name, Description: p.description, Format: p.format, TaskCount: int32(rowsIn(p.files)), Splits: p.splits, Cached: !missing}
}

func (s *Server) openBuiltin(ctx context.Context, language string) (*index, error) {
	var files []*corev1.File
	err := fs.WalkDir(builtin, "builtin", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := builtin.ReadFile(path)
		files = append(files, &corev1.File{Path: strings.TrimPrefix(path, "builtin/"), Content: content})
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.openFiles(ctx, &order{name: "builtin", options: formats.Options{Language: language}}, files)
}
