package score

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/outcome"
)

// summarize counts the outcomes and has the Judge estimate the metrics.
func (s *scoring) summarize(ctx context.Context) (*orchestratorv1.ScoreSummary, error) {
	summary := s.count()
	all := s.tally(func(t *task) []int32 { return t.samples }, (*graded).passed)
	ks := s.request.GetK()
	if len(ks) == 0 {
		ks = slices.DeleteFunc([]int32{1, 10, 100}, func(k int32) bool {
			return slices.ContainsFunc(s.tasks, func(t *task) bool { return len(t.samples) < int(k) })
		})
	}
	var err error
	if summary.Metrics, err = s.estimate(ctx, "pass", all, ks); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.tasks, func(t *task) bool { return t.base == nil }) {
		base := s.tally(func(t *task) []int32 { return t.samples }, func(o *graded) bool { return o.basePassed })
		metrics, err := s.estimate(ctx, "base_pass", base, ks)
		if err != nil {
			return nil, err
		}
		for _, metric := range metrics {
			metric.Name = "base_" + metric.GetName()
		}
		summary.Metrics = append(summary.Metrics, metrics...)
	}
	if s.selecting() {
		metrics, err := s.estimateSelection(ctx, all)
		if err != nil {
			return nil, err
		}
		summary.Metrics = append(summary.Metrics, metrics...)
	}
	summary.Notes = s.notes(summary)
	return summary, nil
}

// estimateSelection treats what was selected, and the best that could have been, as one sample a task.
func (s *scoring) estimateSelection(ctx context.Context, all []*judgev1.SampleCount) ([]*judgev1.Metric, error) {
	best := make([]*judgev1.SampleCount, len(all))
	for i, c := range all {
		best[i] = &judgev1.SampleCount{TaskId: c.GetTaskId(), Samples: min(1, c.GetSamples()), Passed: min(1, c.GetPassed())}
	}
	var metrics []*judgev1.Metric
	for _, m := range []struct {
		name   string
		counts []*judgev1.SampleCount
	}{
		{"selected_pass", s.tally(func(t *task) []int32 { return []int32{t.selected} }, (*graded).passed)},
		{"best_possible", best},
	} {
		estimates, err := s.estimate(ctx, m.name, m.counts, []int32{1})
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, estimates[0])
		estimates[0].Name = m.name
	}
	return metrics, nil
}

func (s *scoring) count() *orchestratorv1.ScoreSummary {
	summary := &orchestratorv1.ScoreSummary{Dataset: s.spec.GetDataset().GetName(), Samples: s.total, Isolation: s.isolation.Load()}
	for _, j := range s.jobs {
		summary.DistinctSamples++
		if j.first == j.task.samples[0] {
			summary.Tasks++
			if j.task.fault != "" {
				summary.BrokenTasks = append(summary.BrokenTasks, &orchestratorv1.BrokenTask{TaskId: j.task.GetId(), Cause: j.task.fault})
			}
		}
		switch o := j.outcome; {
		case o.passed():
			summary.Passed += j.copies
			if o.assurance == outcome.Guarded {
				summary.PassedGuarded += j.copies
			}
		case !o.scored() && o.taskFault != "":
			summary.TaskFaults += j.copies
		case !o.scored():
			summary.SystemFailures += j.copies
		case o.failure == corev1.FailureKind_FAILURE_KIND_PROTOCOL:
			summary.ProtocolFailures += j.copies
		case o.verdict != corev1.Verdict_VERDICT_REJECTED:
			summary.Unverified += j.copies
		case o.result == timedOut:
			summary.TimedOut += j.copies
		default:
			summary.Failed += j.copies
			if o.missingPackage != "" {
				summary.FailedOnMissingPackage += j.copies
			}
		}
	}
	slices.SortFunc(summary.BrokenTasks, func(a, b *orchestratorv1.BrokenTask) int { return strings.Compare(a.GetTaskId(), b.GetTaskId()) })
	return summary
}

// tally counts, for each task, the scored samples among those picked, and those of them that passed.
func (s *scoring) tally(pick func(*task) []int32, passed func(*graded) bool) []*judgev1.SampleCount {
	counts := make([]*judgev1.SampleCount, len(s.tasks))
	for i, t := range s.tasks {
		counts[i] = &judgev1.SampleCount{TaskId: t.GetId()}
		for _, position := range pick(t) {
			if o := s.jobOf[position].outcome; o.scored() && t.fault == "" {
				counts[i].Samples++
				if passed(o) {
					counts[i].Passed++
				}
			}
		}
	}
	return counts
}

func (s *scoring) estimate(ctx context.Context, name string, counts []*judgev1.SampleCount, ks []int32) ([]*judgev1.Metric, error) {
	event := &orchestratorv1.PassAtKEstimate{
		Request: &judgev1.PassAtKRequest{Tasks: counts, K: ks, Resampling: &judgev1.Resampling{Seed: s.request.GetSeed()}},
	}
	if err := s.run.Retry(ctx, func() (err error) {
		event.Response, err = s.run.Clients.Judge.PassAtK(ctx, event.GetRequest())
		return err
	}); err != nil {
		return nil, err
	}
	return event.GetResponse().GetMetrics(), s.run.Record(ctx, "metric/"+name, event)
}

func (s *scoring) notes(summary *orchestratorv1.ScoreSummary) []string {
	var notes []string
	if all := s.spec.GetDataset().GetTaskCount(); summary.GetTasks() < all {
		notes = append(notes, fmt.Sprintf("the figures are over the %d of %d tasks that have samples", summary.GetTasks(), all))
	}
	if s.leftOut > 0 {
		notes = append(notes, fmt.Sprintf("%d samples are not scored: their tasks' rows were skipped, or lie outside the window of dates", s.leftOut))
	}
	if i := slices.IndexFunc(s.jobs, func(j *job) bool { return !j.outcome.scored() && j.outcome.taskFault == "" }); i >= 0 {
		notes = append(notes, fmt.Sprintf("system failures count in no figure; the first: %s:%d: %s",
			s.rows.file, s.rows.lines[s.jobs[i].first], s.jobs[i].outcome.result))
	}
	if packages := s.missingPackages(); len(packages) > 0 {
		notes = append(notes, fmt.Sprintf("%d samples failed for want of a package (%.300s): add it with --requirements",
			summary.GetFailedOnMissingPackage(), strings.Join(packages, ", ")))
	}
	if slices.ContainsFunc(s.jobs, func(j *job) bool { return j.outcome.needsGuarded }) {
		notes = append(notes, "some unverified samples pass in one cell with their tests: --assurance guarded accepts that")
	}
	if fenced := s.fencedFailures(); fenced > 0 {
		notes = append(notes, fmt.Sprintf("failed samples that hold a Markdown fence: %d; if they are raw replies, use --extract", fenced))
	}
	blind := slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool { return len(t.evidence) > 0 })
	if s.selecting() && len(blind) > 0 {
		notes = append(notes, fmt.Sprintf("on %d of %d tasks the rule had no evidence, and took the first sample", len(blind), len(s.tasks)))
	}
	return notes
}

func (s *scoring) fencedFailures() (count int32) {
	for _, j := range s.jobs {
		if !s.request.GetExtract() && !j.outcome.passed() && j.fenced {
			count += j.copies
		}
	}
	return count
}

func (s *scoring) missingPackages() (names []string) {
	for _, j := range s.jobs {
		if name := j.outcome.missingPackage; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
