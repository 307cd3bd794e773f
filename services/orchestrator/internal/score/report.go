package score

import (
	"cmp"
	"context"
	"slices"
	"time"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

const (
	reportEvery = 200 * time.Millisecond
	// reportBytes keeps a message well under the 4 MiB that a gRPC client takes by default.
	reportBytes = 256 << 10
)

// reportUntil sends progress and results until the work has finished. If the caller can't be
// reached, it stops the work and waits for that.
func (s *scoring) reportUntil(ctx context.Context, finished <-chan error, stop func()) error {
	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	for {
		if err := s.report(ctx); err != nil {
			stop()
			return cmp.Or(err, <-finished)
		}
		select {
		case <-ticker.C:
		case err := <-finished:
			// After a failure too, the caller gets the results that there are.
			return cmp.Or(err, s.report(ctx))
		}
	}
}

// report sends the progress, with each result that is ready and has none before it that is not.
func (s *scoring) report(ctx context.Context) error {
	s.mu.Lock()
	done, kept, ready := s.done, s.kept, s.reported
	for ready < s.total && s.isReady(s.jobOf[ready]) {
		ready++
	}
	s.mu.Unlock()
	// What the caller has seen done is on record, and is never run again.
	if err := s.run.Flush(ctx); err != nil {
		return err
	}

	for {
		response := &orchestratorv1.ScoreResponse{Done: done, Total: s.total, Kept: kept}
		for size := 0; s.reported < ready && size < reportBytes; s.reported++ {
			if !s.request.GetSummaryOnly() {
				result, err := s.result(s.reported)
				if err != nil {
					return err
				}
				response.Results, size = append(response.Results, result), size+len(result.GetRow())
			}
		}
		if err := s.send(response); err != nil || s.reported == ready {
			return err
		}
	}
}

func (s *scoring) isReady(j *job) bool { return j.outcome != nil && (!s.selecting() || j.task.settled) }

func (s *scoring) result(position int32) (*orchestratorv1.SampleResult, error) {
	row, err := s.rows.get(position)
	if err != nil {
		return nil, err
	}
	t, o := s.jobOf[position].task, s.jobOf[position].outcome
	result := &orchestratorv1.SampleResult{
		Index: position, TaskId: t.GetId(), Verdict: o.verdict, FailureKind: o.failure, Result: o.result, Assurance: o.assurance, Caveats: o.caveats,
	}
	if t.base != nil && o.scored() {
		result.BasePassed = &o.basePassed
	}
	if s.selecting() {
		result.Selected = position == t.selected
		if at, _ := slices.BinarySearch(t.samples, position); t.confidences != nil {
			result.Confidence = t.confidences[at]
		}
	}
	result.Row = resultRow(row, result, s.selecting())
	return result, nil
}
