// Package score verifies a file of samples: read and check every row, run each distinct sample,
// select among them if asked, and estimate pass@k.
package score

import (
	"context"
	"fmt"

	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// Service implements orchestratorv1.ScoreServiceServer.
type Service struct {
	orchestratorv1.UnimplementedScoreServiceServer
	engine *engine.Engine
}

// New returns the service.
func New(e *engine.Engine) *Service { return &Service{engine: e} }

// Score implements orchestratorv1.ScoreServiceServer.
func (s *Service) Score(request *orchestratorv1.ScoreRequest, stream grpc.ServerStreamingServer[orchestratorv1.ScoreResponse]) error {
	ctx := stream.Context()
	p, err := makePlan(ctx, s.engine.Tasks, request)
	if err != nil {
		return err
	}
	ownTests := len(request.GetDataset().GetFiles()) > 0
	work := &scoring{
		plan: p, request: request, send: stream.Send,
		mayQuoteTests: ownTests || rpc.CallerOf(ctx).Operator,
	}
	var summary *orchestratorv1.ScoreSummary
	run, err := s.engine.DoOrContinue(ctx, engine.Submission{
		Kind:     "score",
		Subject:  request.GetSamples().GetPath() + " on " + p.spec.GetDataset().GetName(),
		OwnTests: ownTests,
		Spec:     p.spec,
	}, request.GetRestart(), func(ctx context.Context, run *engine.Run) (_ engine.Outcome, err error) {
		work.run = grade.NewRun(run, int(request.GetWorkers()))
		if err := work.runAll(ctx); err != nil {
			return engine.Outcome{}, err
		}
		summary, err = work.summarize(ctx)
		return outcomeOf(summary), err
	})
	if err != nil {
		return err
	}
	run.Spec, run.Result = nil, nil
	return stream.Send(&orchestratorv1.ScoreResponse{Done: summary.GetSamples(), Total: summary.GetSamples(), Kept: work.kept, Summary: summary, Run: run})
}

func outcomeOf(summary *orchestratorv1.ScoreSummary) engine.Outcome {
	outcome := engine.Outcome{
		Result:  summary,
		Message: fmt.Sprintf("%d of %d samples passed", summary.GetPassed(), summary.GetSamples()-summary.GetSystemFailures()-summary.GetTaskFaults()),
	}
	if n := summary.GetPassedGuarded(); n > 0 {
		outcome.Message += fmt.Sprintf(", %d of them guarded", n)
	}
	if n := summary.GetSystemFailures(); n > 0 {
		outcome.FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
		outcome.Message += fmt.Sprintf(", and %d met a system failure", n)
	}
	return outcome
}
