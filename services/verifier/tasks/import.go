package tasks

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/internal/kinds"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

const (
	// importsPrefix starts the names under which Evidence keeps the imports of every version.
	importsPrefix = "datasets/"
	// importPrefix starts those of this one. Raise its number whenever the same files would give other
	// tasks, so that imports made by an older version are made again.
	importPrefix = importsPrefix + "4/"
	// importTimeout bounds a download or an import, which outlives its caller for the sake of the next.
	importTimeout = 12 * time.Hour

	maxTasks = 1_000_000
	// maxListedRows bounds the skipped rows that are listed. All are counted.
	maxListedRows = 10_000
)

// A builder stores the tasks of an import, and returns its listing.
type builder func(context.Context, *batch) (*verifierv1.StoredDataset, error)

// key names an import by its files and by all else that shapes its tasks.
func (o *order) key(files []*verifierv1.Upload) string {
	var text strings.Builder
	for _, file := range files {
		fmt.Fprintf(&text, "%q %s\n", file.GetPath(), file.GetSha256())
	}
	fmt.Fprintf(&text, "%q %+v %t %t", o.name, o.options, o.skipBad, o.skipUntested)
	return hashOf([]byte(text.String()))
}

func checkPaths(files []*verifierv1.Upload) error {
	for _, file := range files {
		if !fs.ValidPath(file.GetPath()) {
			return status.Errorf(codes.InvalidArgument, "the path %.100q must be relative, with forward slashes and no dots for folders", file.GetPath())
		}
	}
	return nil
}

// openFiles imports files that came in one message, unless the very same were imported before.
func (s *Server) openFiles(ctx context.Context, o *order, files []*corev1.File) (*index, error) {
	described := make([]*verifierv1.Upload, len(files))
	for i, file := range files {
		described[i] = &verifierv1.Upload{Path: file.GetPath(), Sha256: hashOf(file.GetContent())}
	}
	if err := checkPaths(described); err != nil {
		return nil, err
	}
	return s.cached(ctx, o.key(described), o.builder(described, func(_ context.Context, reader *formats.Reader) error { return reader.Files(o.name, files) }))
}

// readEntries reads files of rows from the disk.
func readEntries(entries []userfile.Entry) func(context.Context, *formats.Reader) error {
	return func(ctx context.Context, reader *formats.Reader) error {
		var total int64
		for _, entry := range entries {
			total += entry.Size
		}
		meter := begin(ctx, "reading", total)
		for _, entry := range entries {
			if err := entry.Use(func(source userfile.Source) error { return reader.Rows(meter.watch(source)) }); err != nil {
				return err
			}
		}
		return nil
	}
}

// builder stores each task as it is read, so that memory does not grow with the files.
func (o *order) builder(files []*verifierv1.Upload, read func(context.Context, *formats.Reader) error) builder {
	return func(ctx context.Context, b *batch) (*verifierv1.StoredDataset, error) {
		im := &importer{order: o, batch: b, listing: newListing(&verifierv1.Dataset{Name: o.name, Cached: true})}
		if len(files) == 1 {
			im.listing.Dataset.FileHash = files[0].GetSha256()
		}
		reader := &formats.Reader{Options: o.options, Task: func(d *formats.Draft) error { return im.add(ctx, d) }, Bad: im.skip}
		if err := cmp.Or(read(ctx, reader), im.check()); err != nil {
			return nil, err
		}
		return im.listing.finish(), nil
	}
}

// importer is an import in progress.
type importer struct {
	*order
	batch   *batch
	listing *listing
	// good counts the rows that can be used. firstBad is the first that can't, and refused the first that may not be skipped either.
	good              int
	firstBad, refused *userfile.Error
}

func (im *importer) add(ctx context.Context, d *formats.Draft) error {
	if im.good++; im.good > maxTasks {
		return userfile.Errorf(im.name, 0, "holds more than the limit of %d tasks", maxTasks)
	}
	if im.refused != nil {
		return ctx.Err() // The rest is read only to be counted.
	}
	dataset := im.listing.GetDataset()
	if im.good == 1 && im.options.Instruct && d.Format == "bigcodebench" {
		dataset.Name = withPart(im.name, "instruct")
	}
	if dataset.Format = cmp.Or(dataset.GetFormat(), d.Format); dataset.GetFormat() != d.Format {
		dataset.Format = "mixed"
	}
	if err := store(ctx, im.batch, dataset.GetName(), d); err != nil {
		return fmt.Errorf("storing the task %s: %w", d.Task.GetId(), err)
	}
	im.listing.add(d.Task, d.Split, d.Date, d.Position)
	return nil
}

func (im *importer) skip(bad formats.BadRow) error {
	im.firstBad = cmp.Or(im.firstBad, bad.Err)
	if !im.skipBad && (!im.skipUntested || !bad.HasNoTests) {
		im.refused = cmp.Or(im.refused, bad.Err)
	}
	stored := im.listing.StoredDataset
	if stored.Dataset.SkippedRowCount++; stored.GetDataset().GetSkippedRowCount() > maxTasks {
		return userfile.Errorf(im.firstBad.File, im.firstBad.Line, "%s (more than %d rows can't be used)", im.firstBad.Message, maxTasks)
	}
	if len(stored.GetSkippedRows()) < maxListedRows {
		stored.SkippedRows = append(stored.SkippedRows, &verifierv1.SkippedRow{
			Place: fmt.Sprintf("%s:%d", bad.Err.File, bad.Err.Line), Reason: strings.ToValidUTF8(bad.Err.Message, ""), TaskId: bad.TaskID, HasNoTests: bad.HasNoTests,
		})
	}
	if bad.TaskID != "" {
		stored.LeftOutIds = append(stored.LeftOutIds, bad.TaskID)
	}
	return nil
}

// check says why the import can't stand, once every row has been read.
func (im *importer) check() error {
	bad := int(im.listing.GetDataset().GetSkippedRowCount())
	switch first := cmp.Or(im.refused, im.firstBad); {
	case im.good == 0 && bad == 0:
		return userfile.Errorf(im.name, 0, "holds no tasks: give a JSONL or Parquet file of them, or folders that each hold spec.md or starter.py, and hidden_tests.py")
	case im.good == 0 && bad == 1:
		return first
	case im.good == 0:
		return userfile.Errorf(first.File, first.Line, "%s (none of the %d rows can be used)", first.Message, bad)
	case im.refused != nil:
		return userfile.Errorf(first.File, first.Line, "%s (%d of %d rows can't be used: --skip-bad-rows goes on without them, and lists them)", first.Message, bad, bad+im.good)
	}
	return nil
}

// cached returns the import that Evidence names by key, or builds it once for all who ask.
func (s *Server) cached(ctx context.Context, key string, build builder) (*index, error) {
	return once(ctx, s, key, func(ctx context.Context) (*index, error) {
		if x, err := s.imported(ctx, key); x != nil || err != nil {
			return x, err
		}
		return s.build(ctx, key, build)
	})
}

// imported returns the import that Evidence names by key, or nil.
func (s *Server) imported(ctx context.Context, key string) (*index, error) {
	known, err := s.evidence.ListNames(ctx, &evidencev1.ListNamesRequest{Prefix: importPrefix + key})
	if err != nil || len(known.GetNames()) == 0 || isRemoved(known.GetNames()[0]) {
		return nil, err
	}
	x, err := s.openRef(ctx, known.GetNames()[0].GetHash())
	if status.Code(err) == codes.NotFound {
		return nil, nil
	}
	return x, err
}

// build makes an import, stores it and names it by key.
func (s *Server) build(ctx context.Context, key string, build builder) (*index, error) {
	b := &batch{evidence: s.evidence}
	stored, err := build(ctx, b)
	if err != nil {
		return nil, err
	}
	ref, err := b.put(ctx, stored)
	if err := cmp.Or(err, b.flush(ctx)); err != nil {
		return nil, err
	}
	if _, err := s.evidence.SetName(ctx, &evidencev1.SetNameRequest{Name: &evidencev1.Name{Name: importPrefix + key, Hash: ref}}); err != nil {
		return nil, err
	}
	rpc.Log(ctx, s.log).Info("imported a data set", zap.String("name", stored.GetDataset().GetName()), zap.Int32("tasks", stored.GetDataset().GetTaskCount()))
	x := newIndex(ref, stored)
	s.indexes.Add(ref, x)
	return x, nil
}

// once shares one run of work among those who ask for key at the same time. One who gives up does not stop it.
func once[T any](ctx context.Context, s *Server, key string, work func(context.Context) (T, error)) (T, error) {
	flight := s.flights.DoChan(key, func() (result any, err error) {
		// The server's own recovery doesn't reach this goroutine.
		defer func() {
			if cause := recover(); cause != nil {
				err = status.Errorf(codes.Internal, "reading the data set failed: %v", cause)
			}
		}()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), importTimeout)
		defer cancel()
		return work(ctx)
	})
	select {
	case result := <-flight:
		value, _ := result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		var none T
		return none, status.FromContextError(ctx.Err()).Err()
	}
}

// store writes a draft's suites and then the task, and fills in their refs.
func store(ctx context.Context, b *batch, dataset string, draft *formats.Draft) (err error) {
	task := draft.Task
	for _, suite := range draft.Suites {
		kind, err := kinds.Of(suite)
		if err != nil {
			return err
		}
		ref := &corev1.SuiteRef{Name: suite.GetName(), Visibility: suite.GetVisibility(), TestCount: int32(kind.Count)}
		if ref.Ref, err = b.put(ctx, suite); err != nil {
			return err
		}
		task.Suites = append(task.Suites, ref)
	}
	task.Dataset = dataset
	task.Ref, err = b.put(ctx, &verifierv1.StoredTask{Task: task, Reference: draft.Reference})
	return err
}
