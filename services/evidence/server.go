// Package evidence serves the append-only record: runs as hash-chained events, and blobs by hash.
package evidence

import (
	"context"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence/internal/chain"
	"github.com/assay/assay/services/evidence/internal/store"
	"github.com/assay/assay/services/internal/database"
)

// Config says where the record is kept.
type Config struct {
	Database database.Config
}

// Server implements EvidenceService. Any number of them may share a database.
type Server struct {
	evidencev1.UnimplementedEvidenceServiceServer

	db        *database.DB
	store     *store.Store
	followers followers
	log       *zap.Logger
}

// New checks the settings. The database is opened, and created or migrated, by the first call that needs it.
func New(cfg Config, log *zap.Logger) (*Server, error) {
	db, err := database.Open(cfg.Database)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &Server{db: db, store: store.New(db), log: log}, nil
}

// Close ends the connections to the database.
func (s *Server) Close() error { return s.db.Close() }

// CreateRun implements EvidenceService.
func (s *Server) CreateRun(ctx context.Context, req *evidencev1.CreateRunRequest) (*evidencev1.CreateRunResponse, error) {
	res, err := s.store.CreateRun(ctx, req)
	if err != nil {
		return nil, err
	}
	if !res.GetExisted() {
		s.log.Debug("run created", zap.String("run_id", res.GetRun().GetId()), zap.String("kind", req.GetKind()))
	}
	return res, nil
}

// Append implements EvidenceService.
func (s *Server) Append(ctx context.Context, req *evidencev1.AppendRequest) (*evidencev1.AppendResponse, error) {
	res, err := s.store.Append(ctx, req)
	if err != nil {
		return nil, err
	}
	s.followers.wake(res.GetRun().GetId())
	return res, nil
}

// GetRun implements EvidenceService.
func (s *Server) GetRun(ctx context.Context, req *evidencev1.GetRunRequest) (*evidencev1.GetRunResponse, error) {
	run, err := s.store.Run(ctx, req.GetRunId())
	return &evidencev1.GetRunResponse{Run: run}, err
}

// ListRuns implements EvidenceService.
func (s *Server) ListRuns(ctx context.Context, req *evidencev1.ListRunsRequest) (*evidencev1.ListRunsResponse, error) {
	return s.store.ListRuns(ctx, req)
}

// PutBlobs implements EvidenceService.
func (s *Server) PutBlobs(ctx context.Context, req *evidencev1.PutBlobsRequest) (*evidencev1.PutBlobsResponse, error) {
	hashes, err := s.store.PutBlobs(ctx, req.GetBlobs())
	return &evidencev1.PutBlobsResponse{Hashes: hashes}, err
}

// GetBlob implements EvidenceService.
func (s *Server) GetBlob(ctx context.Context, req *evidencev1.GetBlobRequest) (*evidencev1.GetBlobResponse, error) {
	blob, err := s.store.Blob(ctx, req.GetHash())
	return &evidencev1.GetBlobResponse{Blob: blob}, err
}

// FindMissingBlobs implements EvidenceService.
func (s *Server) FindMissingBlobs(ctx context.Context, req *evidencev1.FindMissingBlobsRequest) (*evidencev1.FindMissingBlobsResponse, error) {
	hashes, err := s.store.MissingBlobs(ctx, req.GetHashes())
	return &evidencev1.FindMissingBlobsResponse{Hashes: hashes}, err
}

// SetName implements EvidenceService.
func (s *Server) SetName(ctx context.Context, req *evidencev1.SetNameRequest) (*evidencev1.SetNameResponse, error) {
	return &evidencev1.SetNameResponse{}, s.store.SetName(ctx, req.GetName())
}

// ListNames implements EvidenceService.
func (s *Server) ListNames(ctx context.Context, req *evidencev1.ListNamesRequest) (*evidencev1.ListNamesResponse, error) {
	names, err := s.store.Names(ctx, req.GetPrefix())
	return &evidencev1.ListNamesResponse{Names: names}, err
}

// CheckChain implements EvidenceService.
func (s *Server) CheckChain(ctx context.Context, req *evidencev1.CheckChainRequest) (*evidencev1.CheckChainResponse, error) {
	if req.GetOffline() || len(req.GetEvents()) > 0 {
		return &evidencev1.CheckChainResponse{Breaks: chain.Check(req.GetRun(), req.GetEvents())}, nil
	}
	breaks, err := s.store.CheckChain(ctx, req.GetRun().GetId())
	return &evidencev1.CheckChainResponse{Breaks: breaks}, err
}

// Describe implements EvidenceService.
func (s *Server) Describe(ctx context.Context, _ *evidencev1.DescribeRequest) (*evidencev1.DescribeResponse, error) {
	version, err := s.store.Version(ctx)
	return &evidencev1.DescribeResponse{Engine: string(s.db.Engine()), Location: s.db.Location(), SchemaVersion: version}, err
}

// AcquireLease implements EvidenceService.
func (s *Server) AcquireLease(ctx context.Context, req *evidencev1.AcquireLeaseRequest) (*evidencev1.AcquireLeaseResponse, error) {
	return s.store.AcquireLease(ctx, req)
}

// ReleaseLease implements EvidenceService.
func (s *Server) ReleaseLease(ctx context.Context, req *evidencev1.ReleaseLeaseRequest) (*evidencev1.ReleaseLeaseResponse, error) {
	return &evidencev1.ReleaseLeaseResponse{}, s.store.ReleaseLease(ctx, req.GetRunId(), req.GetOwner())
}
