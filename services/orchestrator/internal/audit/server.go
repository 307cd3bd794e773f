// Package audit exports runs and checks records. Evidence checks the chain, the Generator renders
// and parses again, the Verifier looks for leaks, and the Judge recomputes.
package audit

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

const (
	pieceBytes     = 1 << 20
	maxZipBytes    = 192 << 20
	maxExportBytes = 1 << 30
	maxExportFiles = 2_000_000
)

// Server implements AuditService.
type Server struct {
	orchestratorv1.UnimplementedAuditServiceServer
	engine *engine.Engine
}

// New returns the server. It replays the flows that the engine has by the time of an audit.
func New(e *engine.Engine) *Server { return &Server{engine: e} }

// AuditRun implements AuditService.
func (s *Server) AuditRun(ctx context.Context, req *orchestratorv1.AuditRunRequest) (*orchestratorv1.AuditRunResponse, error) {
	database := stored{s.engine}
	root, err := database.root(ctx, req.GetRunId())
	if err != nil {
		return nil, err
	}
	trusted, err := s.engine.MaySeePrivate(ctx, root.Entry.GetId())
	if err != nil && !errors.Is(err, context.Canceled) && status.Code(err) != codes.Unknown {
		return nil, err // Any other is a first event that can't be read, which the audit will name.
	}
	a := newAuditor(s.engine, database, trusted)
	if err := a.run(ctx, root); err != nil {
		return nil, err
	}
	return &orchestratorv1.AuditRunResponse{Audit: a.conclude(root)}, nil
}

// AuditExport implements AuditService.
func (s *Server) AuditExport(stream grpc.ClientStreamingServer[orchestratorv1.AuditExportRequest, orchestratorv1.AuditExportResponse]) error {
	files, size := map[string][]byte{}, 0
	err := rpc.Each(stream, func(req *orchestratorv1.AuditExportRequest) error {
		for _, file := range req.GetFiles() {
			files[file.GetPath()] = append(files[file.GetPath()], file.GetContent()...)
			size += len(file.GetPath()) + len(file.GetContent())
		}
		if size > maxExportBytes || len(files) > maxExportFiles {
			return status.Errorf(codes.InvalidArgument, "the export is over the limit of %d MiB or %d files; audit the stored run instead", maxExportBytes>>20, maxExportFiles)
		}
		return nil
	})
	if err != nil {
		return err
	}
	folder, err := export.Open(files)
	if err != nil {
		return err
	}
	a := newAuditor(s.engine, exported{folder}, true)
	a.folder = folder
	root := folder.Record("")
	if err := a.run(stream.Context(), root); err != nil {
		return err
	}
	a.checkFolder(root)
	return stream.SendAndClose(&orchestratorv1.AuditExportResponse{Audit: a.conclude(root)})
}

// ExportRun implements AuditService.
func (s *Server) ExportRun(req *orchestratorv1.ExportRunRequest, stream grpc.ServerStreamingServer[orchestratorv1.ExportRunResponse]) error {
	return s.export(stream.Context(), req.GetRunId(), func(path string, content []byte) error {
		for first := true; first || len(content) > 0; first = false {
			piece := content[:min(len(content), pieceBytes)]
			if err := stream.Send(&orchestratorv1.ExportRunResponse{File: &corev1.File{Path: path, Content: piece}}); err != nil {
				return err
			}
			content = content[len(piece):]
		}
		return nil
	})
}

// DownloadRun implements AuditService.
func (s *Server) DownloadRun(ctx context.Context, req *orchestratorv1.DownloadRunRequest) (*httpbody.HttpBody, error) {
	var body bytes.Buffer
	archive, now := zip.NewWriter(&body), time.Now()
	err := s.export(ctx, req.GetRunId(), func(path string, content []byte) error {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: path, Method: zip.Deflate, Modified: now})
		if err == nil {
			_, err = file.Write(content)
		}
		if body.Len() > maxZipBytes {
			return status.Errorf(codes.OutOfRange, "the archive is over the limit of %d MiB; use `assay export`", maxZipBytes>>20)
		}
		return err
	})
	if err := cmp.Or(err, archive.Close()); err != nil {
		return nil, err
	}
	return &httpbody.HttpBody{ContentType: "application/zip", Data: body.Bytes()}, nil
}

func (s *Server) export(ctx context.Context, id string, put func(path string, content []byte) error) error {
	database, w := stored{s.engine}, export.NewWriter(put)
	root, err := database.root(ctx, id)
	if err != nil {
		return err
	}
	trusted, err := s.engine.MaySeePrivate(ctx, root.Entry.GetId())
	if err != nil {
		return err
	}
	var write func(*export.Record) error
	write = func(r *export.Record) error {
		tasks, suites := r.Refs()
		if !trusted {
			if err := r.Redact(); err != nil {
				return err
			}
			tasks = nil
		} else if err := database.exportBlobs(ctx, r, w); err != nil {
			return err
		}
		written := func(ref string) bool { return !w.Lacks(ref) }
		material, err := database.material(ctx, slices.DeleteFunc(tasks, written), slices.DeleteFunc(slices.Sorted(maps.Keys(suites)), written))
		if err != nil {
			return err
		}
		if !trusted {
			maps.DeleteFunc(material.GetSuites(), func(_ string, suite *verifierv1.Suite) bool { return !isOpen(suite.GetVisibility()) })
		}
		if err := cmp.Or(w.Record(r), w.Material(material)); err != nil {
			return err
		}
		return database.children(ctx, r, write)
	}
	if err := write(root); err != nil {
		return err
	}
	return w.Manifest(root, !trusted)
}

func isOpen(visibility corev1.Visibility) bool {
	return visibility == corev1.Visibility_VISIBILITY_PUBLIC || visibility == corev1.Visibility_VISIBILITY_MODEL_WRITTEN
}
