// Package verifier runs candidates against suites, with the tests out of the code's reach.
//
// What a test means is decided by the programs in sandbox-image/assay_cell, or, where it is only data,
// by internal/onecell. This package stores suites, lays out the cells, and turns a report into an execution.
package verifier

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/verifier/internal/assemble"
	"github.com/assay/assay/services/verifier/internal/kinds"
	"github.com/assay/assay/services/verifier/internal/polyglot"
)

const (
	// sideBySide is how many executions one request keeps in the Sandbox's queue.
	sideBySide    = 16
	maxSuiteBytes = 64 << 20
)

// Server implements the VerifierService.
type Server struct {
	verifierv1.UnimplementedVerifierServiceServer
	sandbox    sandboxv1.SandboxServiceClient
	evidence   evidencev1.EvidenceServiceClient
	log        *zap.Logger
	plans      *cache[*plan]
	references *cache[*reference]
	// others runs the languages other than Python.
	others *polyglot.Runner
}

// New returns a Verifier.
func New(sandbox sandboxv1.SandboxServiceClient, evidence evidencev1.EvidenceServiceClient, log *zap.Logger) *Server {
	return &Server{sandbox: sandbox, evidence: evidence, log: log, plans: newCache[*plan](cacheBytes), references: newCache[*reference](cacheBytes)}
}

// Verify runs every candidate against every suite, and streams each execution as it ends.
func (s *Server) Verify(request *verifierv1.VerifyRequest, stream grpc.ServerStreamingServer[verifierv1.VerifyResponse]) error {
	group, ctx := errgroup.WithContext(stream.Context())
	group.SetLimit(sideBySide)
	var sending sync.Mutex
	send := func(executions ...*corev1.Execution) error {
		sending.Lock()
		defer sending.Unlock()
		for _, execution := range executions {
			if err := stream.Send(&verifierv1.VerifyResponse{Execution: execution}); err != nil {
				return err
			}
		}
		return nil
	}
	options := request.GetOptions()
	for _, candidate := range request.GetCandidates() {
		if options.GetForSelection() && ctx.Err() == nil {
			group.Go(func() error {
				executions, err := s.gather(ctx, request.GetSuiteRefs(), candidate, options)
				return cmp.Or(err, send(executions...))
			})
			continue
		}
		for _, ref := range request.GetSuiteRefs() {
			if ctx.Err() != nil {
				break
			}
			group.Go(func() error {
				execution, err := s.execute(ctx, ref, trial{candidate: candidate, options: options})
				if err != nil {
					return err
				}
				return send(execution)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return stream.Context().Err()
}

// PutSuite checks that a suite loads, and stores it.
func (s *Server) PutSuite(ctx context.Context, request *verifierv1.PutSuiteRequest) (*verifierv1.PutSuiteResponse, error) {
	suite, names, err := assemble.Suite(ctx, request, s.outline)
	if err != nil || suite == nil {
		return &verifierv1.PutSuiteResponse{}, err
	}
	if err := cmp.Or(s.adoptSettings(ctx, suite, request.GetModelTests().GetLikeRef()), checkSuite(suite)); err != nil {
		return nil, err
	}
	blob, err := proto.MarshalOptions{Deterministic: true}.Marshal(suite)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(blob)
	plan, err := s.planFor(ctx, hex.EncodeToString(sum[:]), suite, 0, nil)
	switch {
	case err != nil:
		return nil, err
	case plan.Error != "":
		return nil, status.Error(codes.InvalidArgument, plan.Error)
	case plan.Flaw != "" && suite.GetVisibility() != corev1.Visibility_VISIBILITY_MODEL_WRITTEN:
		return nil, status.Error(codes.InvalidArgument, plan.Flaw)
	}
	// It is stored every time, since pruning may have removed it.
	if _, err := s.evidence.PutBlobs(ctx, &evidencev1.PutBlobsRequest{Blobs: [][]byte{blob}}); err != nil {
		return nil, err
	}
	return &verifierv1.PutSuiteResponse{Suite: plan.suiteRef(), Names: names}, nil
}

func checkSuite(suite *verifierv1.Suite) error {
	kind, err := kinds.Of(suite)
	switch {
	case err != nil:
		return err
	case proto.Size(suite) > maxSuiteBytes:
		return status.Errorf(codes.InvalidArgument, "the suite is larger than %d MiB", maxSuiteBytes>>20)
	case kind.Mistake != "":
		return status.Error(codes.InvalidArgument, kind.Mistake)
	}
	return nil
}

// Describe says which sandbox runs the cells.
func (s *Server) Describe(ctx context.Context, request *verifierv1.DescribeRequest) (*verifierv1.DescribeResponse, error) {
	sandbox, err := s.sandbox.Describe(ctx, &sandboxv1.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	languages, err := s.describeLanguages(ctx, request)
	return &verifierv1.DescribeResponse{Sandbox: sandbox, Languages: languages}, err
}
