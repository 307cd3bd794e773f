package audit

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkScore follows a `score` run's figures back to its executions.
func (r *runAudit) checkScore(ctx context.Context, spec *orchestratorv1.ScoreSpec) error {
	for event, verification := range export.Each[*orchestratorv1.Verification](r.Record) {
		options := verification.GetRequest().GetOptions()
		r.compare(checkSettings, event, "request.options", &verifierv1.VerifyOptions{Limits: options.GetLimits(), Seed: options.GetSeed(), SameCell: options.GetSameCell(),
			Assurance: options.GetAssurance(), Requirements: options.GetRequirements()},
			&verifierv1.VerifyOptions{Limits: spec.GetLimits(), Seed: spec.GetSeed(), Assurance: spec.GetAssurance(), Requirements: spec.GetRequirements()}, fromSettings)
	}
	summary, ok := r.Result().(*orchestratorv1.ScoreSummary)
	if !ok {
		if r.Completed() {
			r.find(checkMetrics, nil, "the run completed, but its summary is missing")
		}
		return nil
	}
	s := scoreAudit{runAudit: r, executions: r.executions(), broken: map[string]bool{}, sampled: map[string]*orchestratorv1.TalliedSample{}, counts: map[string]map[string]*judgev1.SampleCount{}}
	s.summary = &orchestratorv1.ScoreSummary{Dataset: spec.GetDataset().GetName(), Notes: summary.GetNotes(), Isolation: summary.GetIsolation()}
	for event, tally := range export.Each[*orchestratorv1.TaskTally](r.Record) {
		s.tally(event, tally)
		if err := s.extractions(ctx, tally, spec.GetExtract()); err != nil {
			return err
		}
	}
	r.checkEntrants(func(id string) []*corev1.Execution { return s.executions[s.sampled[id].GetCandidateId()] })
	for event, judgement := range export.Each[*orchestratorv1.Judgement](r.Record) {
		r.compare(checkSettings, event, "request.spec", judgement.GetRequest().GetSpec(), &judgev1.Spec{Rule: spec.GetSelect()}, fromSettings)
		selected := s.sampled[judgement.GetResponse().GetSelectedId()]
		s.add("selected_pass", judgement.GetRequest().GetTaskId(), selected, selected.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED)
	}
	for event, estimate := range export.Each[*orchestratorv1.PassAtKEstimate](r.Record) {
		s.estimate(event, estimate, spec)
	}
	slices.SortFunc(s.summary.BrokenTasks, func(a, b *orchestratorv1.BrokenTask) int { return cmp.Compare(a.GetTaskId(), b.GetTaskId()) })
	stopped, _ := export.Last[*orchestratorv1.RunStopped](r.Record)
	r.compare(checkMetrics, stopped, "result", summary, s.summary, "the samples' executions give")
	return nil
}

// extractions takes the code out of a task's raw replies again.
func (s *scoreAudit) extractions(ctx context.Context, tally *orchestratorv1.TaskTally, fromReplies bool) error {
	task := s.tasks[tally.GetTaskRef()]
	for _, sample := range tally.GetSamples() {
		event, executed := s.byKey[sampleID(sample)+"/extract"], s.byKey[sampleID(sample)+"/"+observe.Hidden]
		if event == nil && executed != nil && fromReplies {
			s.lacks(sampleID(sample) + "/extract")
		}
		if event == nil || task == nil || sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM {
			continue
		}
		extracted, _ := event.Message.(*orchestratorv1.ReplyExtracted)
		recorded := &generatorv1.Extraction{Failure: extracted.GetFailure()}
		if executed != nil {
			verification, _ := executed.Message.(*orchestratorv1.Verification)
			for _, candidate := range verification.GetRequest().GetCandidates() {
				recorded.Code = candidate.GetCode()
			}
		}
		derived, err := s.engine.Generator.Extract(ctx, &generatorv1.ExtractRequest{RulesVersion: int32(s.rules), Replies: []*generatorv1.RawReply{{Task: task, Text: extracted.GetReply()}}})
		if s.refused(checkReplies, event, err) {
			continue
		}
		if err != nil {
			return err
		}
		s.compare(checkReplies, event, "", recorded, derived.GetExtractions()[0], "the reply gives")
	}
	return nil
}

// sampleID returns the id under which `score` records a sample's steps and shows it to the Judge.
func sampleID(sample *orchestratorv1.TalliedSample) string {
	return fmt.Sprintf("sample-%d", sample.GetIndex())
}

type scoreAudit struct {
	*runAudit
	executions map[string][]*corev1.Execution
	// sampled holds each sample by the id under which it met the Judge.
	sampled map[string]*orchestratorv1.TalliedSample
	// counts holds what each metric must have been estimated from, by task.
	counts map[string]map[string]*judgev1.SampleCount
	// broken holds the tasks that no metric counts.
	broken  map[string]bool
	summary *orchestratorv1.ScoreSummary
}

func (s *scoreAudit) add(metric, task string, sample *orchestratorv1.TalliedSample, passed bool) {
	if s.counts[metric] == nil {
		s.counts[metric] = map[string]*judgev1.SampleCount{}
	}
	count := cmp.Or(s.counts[metric][task], &judgev1.SampleCount{TaskId: task})
	if s.counts[metric][task] = count; sample.GetFailureKind() != corev1.FailureKind_FAILURE_KIND_SYSTEM && !s.broken[task] {
		count.Samples++
		if passed {
			count.Passed++
		}
	}
}

func (s *scoreAudit) tally(event *export.Event, tally *orchestratorv1.TaskTally) {
	s.summary.Tasks++
	baseTests := 0
	for _, suite := range s.tasks[tally.GetTaskRef()].GetSuites() {
		if suite.GetName() == observe.Base {
			baseTests = int(suite.GetTestCount())
		}
	}
	fault := ""
	for _, sample := range tally.GetSamples() {
		fault = max(fault, s.hidden(sample).GetTaskFault())
	}
	if s.broken[tally.GetTaskId()] = fault != ""; fault != "" {
		s.summary.BrokenTasks = append(s.summary.BrokenTasks, &orchestratorv1.BrokenTask{TaskId: tally.GetTaskId(), Cause: fault})
	}
	distinct := map[string]bool{}
	for i, sample := range tally.GetSamples() {
		s.sampled[sampleID(sample)], distinct[sample.GetCandidateId()] = sample, true
		hidden := s.hidden(sample)
		if s.classify(sample, hidden) {
			s.compare(checkVerdicts, event, fmt.Sprintf("samples[%d]", i), &corev1.RunStatus{Verdict: sample.GetVerdict()},
				&corev1.RunStatus{Verdict: hidden.GetTests().GetVerdict()}, "the execution of "+sample.GetCandidateId()+" gives")
		}
		passed, outcomes := sample.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED, outcome.Of(hidden.GetTests())
		s.add("pass", tally.GetTaskId(), sample, passed)
		if baseTests > 0 {
			s.add("base_pass", tally.GetTaskId(), sample, passed || outcomes.LeadingClear() >= baseTests)
		}
	}
	s.summary.DistinctSamples += int32(len(distinct))
}

// hidden returns a sample's execution on the hidden tests, or nil.
func (s *scoreAudit) hidden(sample *orchestratorv1.TalliedSample) *corev1.Execution {
	for _, execution := range s.executions[sample.GetCandidateId()] {
		if execution.GetSuite().GetName() == observe.Hidden {
			return execution
		}
	}
	return nil
}

// classify counts a sample, and reports whether its verdict rests on an execution.
func (s *scoreAudit) classify(sample *orchestratorv1.TalliedSample, hidden *corev1.Execution) (executed bool) {
	s.summary.Samples++
	switch {
	case sample.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED:
		s.summary.Passed++
		if hidden.GetAssurance() == outcome.Guarded {
			s.summary.PassedGuarded++
		}
	case outcome.IsTaskFault(hidden):
		s.summary.TaskFaults++
	case sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM:
		s.summary.SystemFailures++
		return false
	case sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_PROTOCOL:
		s.summary.ProtocolFailures++
		return hidden != nil
	case sample.GetVerdict() != corev1.Verdict_VERDICT_REJECTED:
		s.summary.Unverified++
	case hidden.GetCause() == corev1.Cause_CAUSE_TIMEOUT:
		s.summary.TimedOut++
	default:
		s.summary.Failed++
		if hidden.GetMissingPackage() != "" {
			s.summary.FailedOnMissingPackage++
		}
	}
	return true
}

// estimate holds one estimate's counts to the tallies, and adds its metrics to the summary.
func (s *scoreAudit) estimate(event *export.Event, estimate *orchestratorv1.PassAtKEstimate, spec *orchestratorv1.ScoreSpec) {
	name, request := path.Base(event.GetKey()), estimate.GetRequest()
	counts, ofAll := s.counts[name], name == "pass" || name == "base_pass"
	if name == "best_possible" {
		counts = map[string]*judgev1.SampleCount{}
		for task, all := range s.counts["pass"] {
			counts[task] = &judgev1.SampleCount{TaskId: task, Samples: min(all.GetSamples(), 1), Passed: min(all.GetPassed(), 1)}
		}
	}
	derived := &judgev1.PassAtKRequest{K: request.GetK(), Resampling: &judgev1.Resampling{Seed: spec.GetSeed()}}
	if ofAll && len(spec.GetK()) > 0 {
		derived.K = spec.GetK()
	}
	recorded := proto.CloneOf(cmp.Or(request, &judgev1.PassAtKRequest{}))
	slices.SortFunc(recorded.GetTasks(), func(a, b *judgev1.SampleCount) int { return cmp.Compare(a.GetTaskId(), b.GetTaskId()) })
	for _, count := range sorted(counts) {
		derived.Tasks = append(derived.Tasks, count)
	}
	// An export without its tasks doesn't say which tests are the base ones.
	if name != "base_pass" || len(s.tasks) > 0 {
		s.compare(checkMetrics, event, "request", recorded, derived, "the settings and the samples give")
	}
	for _, metric := range estimate.GetResponse().GetMetrics() {
		metric = proto.CloneOf(metric)
		if ofAll {
			metric.Name = strings.TrimSuffix(name, "pass") + metric.GetName()
		} else {
			metric.Name = name
		}
		s.summary.Metrics = append(s.summary.Metrics, metric)
	}
}
