// Package reward answers a training loop's rollouts as they finish.
package reward

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// maxUnanswered is how far a stream reads ahead. It is well above the number of executions at once,
// so that copies which wait for one slow rollout hold up no others.
const maxUnanswered = 128

type rewardStream = grpc.BidiStreamingServer[orchestratorv1.RewardRequest, orchestratorv1.RewardResponse]

// Service implements orchestratorv1.RewardServiceServer.
type Service struct {
	orchestratorv1.UnimplementedRewardServiceServer
	engine *engine.Engine
}

// New returns the service.
func New(e *engine.Engine) *Service { return &Service{engine: e} }

// Reward implements orchestratorv1.RewardServiceServer.
func (s *Service) Reward(stream rewardStream) error {
	submission := engine.Submission{Kind: "reward", Subject: "a stream of rollouts", Spec: &orchestratorv1.RewardSpec{}}
	_, err := s.engine.Do(stream.Context(), submission, func(ctx context.Context, run *engine.Run) (engine.Outcome, error) {
		session := &session{grader: newGrader(run), stream: stream, summary: &orchestratorv1.RewardSummary{}}
		if err := session.serve(ctx); err != nil {
			return engine.Outcome{}, err
		}
		summary := session.summary
		return engine.Outcome{
			Result:  summary,
			Message: fmt.Sprintf("%d of %d rollouts accepted, %d not judged", summary.GetAccepted(), summary.GetRollouts(), summary.GetErrors()),
		}, nil
	})
	return err
}

// session is one stream.
type session struct {
	*grader
	stream rewardStream

	// mu guards the summary and the stream's sending side.
	mu      sync.Mutex
	summary *orchestratorv1.RewardSummary
}

func (s *session) serve(ctx context.Context) error {
	answering, ctx := errgroup.WithContext(ctx)
	answering.SetLimit(maxUnanswered)
	rollouts, ended := receive(ctx, s.stream)
	for number := 0; ; number++ {
		select {
		case rollout := <-rollouts:
			answering.Go(func() error { return s.answer(ctx, fmt.Sprintf("rollout-%d", number), rollout) })
		case err := <-ended:
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return errors.Join(err, answering.Wait())
		case <-ctx.Done():
			_ = answering.Wait() // Its error, if it has one, is the context's cause.
			return context.Cause(ctx)
		}
	}
}

// receive reads in a goroutine of its own, because Recv does not return when the run is cancelled.
// It ends with the stream.
func receive(ctx context.Context, stream rewardStream) (<-chan *orchestratorv1.RewardRequest, <-chan error) {
	rollouts, ended := make(chan *orchestratorv1.RewardRequest), make(chan error, 1)
	go func() {
		for {
			rollout, err := stream.Recv()
			if err != nil {
				ended <- err
				return
			}
			select {
			case rollouts <- rollout:
			case <-ctx.Done():
				return
			}
		}
	}()
	return rollouts, ended
}

func (s *session) answer(ctx context.Context, name string, rollout *orchestratorv1.RewardRequest) error {
	graded, err := s.grade(ctx, name, rollout)
	if errors.Is(err, grade.ErrUnrecorded) || err != nil && ctx.Err() != nil {
		return err
	}
	response := graded.response(rollout.GetId(), err)
	if err := s.run.Record(ctx, name+"/reward", &orchestratorv1.RolloutRewarded{Response: response, CandidateId: graded.candidateID}); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Rollouts++
	if err != nil {
		s.summary.Errors++
	} else if response.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
		s.summary.Accepted++
	}
	return s.stream.Send(response)
}
