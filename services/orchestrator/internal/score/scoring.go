package score

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

// maxFailuresInARow tells a fault that one sample brings out from one that every sample will meet.
const maxFailuresInARow = 32

// scoring is a plan being worked.
type scoring struct {
	*plan
	request *orchestratorv1.ScoreRequest
	run     *grade.Run
	send    func(*orchestratorv1.ScoreResponse) error
	// mayQuoteTests lets results hold messages, in which a candidate can carry out a hidden input.
	mayQuoteTests bool
	isolation     atomic.Pointer[corev1.Isolation]

	// mu guards these, each job's outcome, and each task's fault, pending, metFailure and settled.
	mu             sync.Mutex
	done, reported int32
	// kept counts the samples among done that an earlier attempt at the run had recorded.
	kept           int32
	failuresInARow int
}

func (s *scoring) selecting() bool { return s.request.GetSelect() != judgev1.Rule_RULE_UNSPECIFIED }

// options returns what all of the run's executions share.
func (s *scoring) options() *verifierv1.VerifyOptions {
	return &verifierv1.VerifyOptions{
		Limits: s.request.GetLimits(), Seed: s.request.GetSeed(), Assurance: s.request.GetAssurance(), Requirements: s.request.GetRequirements(),
	}
}

// runAll runs every job, and reports results as they become ready.
func (s *scoring) runAll(ctx context.Context) error {
	jobs := s.jobs
	if s.selecting() {
		jobs = s.jobsByTask()
	}
	jobs = leadersFirst(jobs)
	stoppable, cancel := context.WithCancel(ctx)
	defer cancel()
	workers, working := errgroup.WithContext(stoppable)
	var next atomic.Int64
	for range min(len(jobs), s.run.Slots) {
		workers.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				if err := s.work(working, jobs[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	finished := make(chan error, 1)
	go func() {
		err := workers.Wait()
		for _, t := range s.tasks {
			if err == nil && t.metFailure {
				err = s.settle(stoppable, t)
			}
		}
		finished <- err
	}()
	return s.reportUntil(ctx, finished, cancel)
}

// work takes one job to its outcome. The last job of a task also settles the task.
func (s *scoring) work(ctx context.Context, j *job) error {
	result, failure := s.verify(ctx, j)
	if failure != nil {
		if ctx.Err() != nil || stopsEverySample(failure) {
			return failure
		}
		result = systemFailure(failure)
	}

	s.mu.Lock()
	j.outcome = result
	s.done += j.copies
	j.task.fault = max(j.task.fault, result.taskFault)
	j.task.pending--
	// A later attempt may mend a system failure, so such a task is put on record only at the end.
	j.task.metFailure = j.task.metFailure || failure != nil
	last := j.task.pending == 0 && !j.task.metFailure
	if s.run.Done(sampleID(j.first) + "/" + j.task.hidden.GetName()) {
		s.kept += j.copies
	}
	if s.failuresInARow++; failure == nil {
		s.failuresInARow = 0
	}
	hopeless := s.failuresInARow >= min(maxFailuresInARow, len(s.jobs))
	s.mu.Unlock()

	switch {
	case hopeless:
		return fmt.Errorf("no sample can be run: %w", failure)
	case last:
		return s.settle(ctx, j.task)
	}
	return nil
}

// stopsEverySample reports whether an error is no matter of the sample that met it. A service that
// is unavailable has been retried already.
func stopsEverySample(err error) bool {
	code := rpc.Status(err).Code()
	return errors.Is(err, grade.ErrUnrecorded) || code == codes.Unavailable || code == codes.FailedPrecondition
}

func (s *scoring) verify(ctx context.Context, j *job) (*graded, error) {
	row, err := s.rows.get(j.first)
	if err != nil {
		return nil, err
	}
	_, answer, err := readSample(row, s.request.GetExtract())
	if err != nil {
		return nil, err
	}
	j.fenced = strings.HasPrefix(answer.Text, "```") || strings.Contains(answer.Text, "\n```")
	candidate, unusable, err := s.run.Candidate(ctx, sampleID(j.first), j.task.Task, answer)
	if err != nil {
		return nil, err
	}
	if unusable != nil {
		return protocolFailure(unusable), nil
	}
	options := s.options()
	options.FailFast, options.TaskRef = true, s.run.TaskRef(j.task.Task, j.task.hidden)
	execution, err := s.run.Test(ctx, candidate, j.task.hidden, options)
	if err != nil {
		return nil, err
	}
	s.isolation.CompareAndSwap(nil, execution.GetIsolation())
	result := executed(execution, j.task.base, s.mayQuoteTests)
	if s.selecting() {
		result.evidence, err = s.gather(ctx, j.task, candidate)
	}
	return result, err
}

// settle makes a task's selection, and records which execution stands for each of its samples.
func (s *scoring) settle(ctx context.Context, t *task) error {
	if s.selecting() {
		if err := s.choose(ctx, t); err != nil {
			return err
		}
	}
	tally := &orchestratorv1.TaskTally{TaskId: t.GetId(), TaskRef: t.GetRef()}
	for _, position := range t.samples {
		j := s.jobOf[position]
		tally.Samples = append(tally.Samples, &orchestratorv1.TalliedSample{
			Index: position, Line: int32(s.rows.lines[position]), CandidateId: sampleID(j.first), Verdict: j.outcome.verdict, FailureKind: j.outcome.failure,
		})
	}
	s.mu.Lock()
	t.settled = true
	s.mu.Unlock()
	return s.run.Record(ctx, t.key("tally"), tally)
}

// key names one of a task's steps by the task's first sample, since its id may be of any length.
func (t *task) key(step string) string {
	return fmt.Sprintf("task-of-%s/%s", sampleID(t.samples[0]), step)
}
