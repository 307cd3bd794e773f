package tasks

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/tasks/internal/formats"
)

const progressEvery = 200 * time.Millisecond

type loadStream = grpc.BidiStreamingServer[verifierv1.LoadDatasetRequest, verifierv1.LoadDatasetResponse]

// LoadDataset implements TaskService.
func (s *Server) LoadDataset(stream loadStream) error {
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return status.Error(codes.InvalidArgument, "the first message must name the data set")
	} else if err != nil {
		return err
	}
	source, uploads := first.GetSource(), first.GetUploads()
	o, err := newOrder(source, len(uploads)+len(source.GetFiles()) > 0)
	if err != nil {
		return err
	}
	var x *index
	if len(uploads) > 0 {
		x, err = s.openUploads(stream, o, uploads)
	} else {
		x, err = withProgress(stream, func(ctx context.Context) (*index, error) { return s.openOrder(ctx, source, o) })
	}
	if err != nil {
		return err
	}
	return stream.Send(&verifierv1.LoadDatasetResponse{Dataset: x.GetDataset(), SkippedRows: x.GetSkippedRows(), Paths: o.paths})
}

// withProgress reports on work until it ends.
func withProgress(stream loadStream, work func(context.Context) (*index, error)) (*index, error) {
	ctx, latest := withMeter(stream.Context())
	quit, ended := make(chan struct{}), make(chan struct{})
	defer func() {
		close(quit)
		<-ended
	}()
	go func() {
		defer close(ended)
		for ticks := time.Tick(progressEvery); ; {
			select {
			case <-quit:
				return
			case <-ticks:
			}
			if m := latest.Load(); m != nil {
				// A caller who has gone also ends the work's context.
				_ = stream.Send(&verifierv1.LoadDatasetResponse{Activity: m.activity, DoneBytes: m.done.Load(), TotalBytes: m.total})
			}
		}
	}()
	return work(ctx)
}

// openUploads asks for the files' content, unless the very same were imported before.
func (s *Server) openUploads(stream loadStream, o *order, uploads []*verifierv1.Upload) (*index, error) {
	var total int64
	for _, upload := range uploads {
		total += upload.GetSize()
	}
	o.name = cmp.Or(o.name, uploads[0].GetPath())
	if total > userfile.MaxStreamBytes {
		return nil, userfile.Errorf(o.name, 0, "is over the limit of %d GiB", userfile.MaxStreamBytes>>30)
	}
	if err := checkPaths(uploads); err != nil {
		return nil, err
	}
	x, err := s.imported(stream.Context(), o.key(uploads))
	if x == nil && err == nil {
		x, err = s.importUploads(stream, o, uploads, total)
	}
	if err != nil {
		return nil, err
	}
	return s.narrow(stream.Context(), x, o.parts)
}

// importUploads puts the files on the disk first, since Parquet is read from its end.
func (s *Server) importUploads(stream loadStream, o *order, uploads []*verifierv1.Upload, total int64) (*index, error) {
	if s.config.UploadDir != "" {
		if err := os.MkdirAll(s.config.UploadDir, 0o700); err != nil {
			return nil, err
		}
	}
	spool, err := os.CreateTemp(s.config.UploadDir, "upload-*")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	if os.Remove(spool.Name()) != nil {
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	if err := receive(stream, spool, total); err != nil {
		return nil, err
	}
	read := func(ctx context.Context, reader *formats.Reader) error {
		meter, offset := begin(ctx, "reading", total), int64(0)
		for _, upload := range uploads {
			source := userfile.Source{Name: upload.GetPath(), Content: io.NewSectionReader(spool, offset, upload.GetSize()), Size: upload.GetSize()}
			offset += upload.GetSize()
			hash, err := source.Hash()
			if err == nil && hash != upload.GetSha256() {
				err = userfile.Errorf(source.Name, 0, "changed while it was being sent: try again")
			}
			if err == nil {
				err = reader.Rows(meter.watch(source))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return withProgress(stream, func(ctx context.Context) (*index, error) {
		return s.build(ctx, o.key(uploads), o.builder(uploads, read))
	})
}

func receive(stream loadStream, spool io.Writer, total int64) error {
	if err := stream.Send(&verifierv1.LoadDatasetResponse{SendContent: true}); err != nil {
		return err
	}
	for left := total; left > 0; {
		piece, err := stream.Recv()
		if left -= int64(len(piece.GetContent())); errors.Is(err, io.EOF) || left < 0 {
			return status.Errorf(codes.InvalidArgument, "the uploads' content is not the %d bytes that their sizes add up to", total)
		}
		if err == nil {
			_, err = spool.Write(piece.GetContent())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
