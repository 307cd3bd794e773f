package verifier

import (
	"context"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/verifier/internal/onecell"
)

// gather runs one candidate against suites that serve only to choose among candidates.
func (s *Server) gather(ctx context.Context, refs []string, candidate *corev1.Candidate, options *verifierv1.VerifyOptions) ([]*corev1.Execution, error) {
	trials := make([]trial, len(refs))
	for i, ref := range refs {
		p, err := s.planFor(ctx, ref, nil, options.GetSeed(), nil)
		if err != nil {
			return nil, err
		}
		trials[i] = trial{plan: p, candidate: candidate, options: options}
	}
	given, err := s.answerTogether(ctx, trials)
	if err != nil {
		return nil, err
	}
	var executions []*corev1.Execution
	for _, t := range trials {
		execution, err := s.execute(ctx, t.plan.ref, trial{candidate: candidate, options: options, answers: given[t.plan.ref]})
		if err != nil {
			return nil, err
		}
		executions = append(executions, execution)
		if observe.EndsSelection(execution) {
			break
		}
	}
	return executions, nil
}

// answerTogether has one cell answer those of a candidate's trials that can share it, and returns their answers by suite.
func (s *Server) answerTogether(ctx context.Context, trials []trial) (map[string]answers, error) {
	var shared onecell.Code
	var sheets []*onecell.Sheet
	var first trial
	given := map[string]answers{}
	for _, t := range trials {
		sheet := s.sheetFor(t)
		if sheet == nil || t.plan.Table == nil || t.plan.Table.IsScript || (len(sheets) > 0 && !t.fitsCellOf(first)) {
			continue
		}
		if len(sheets) == 0 {
			first, shared = t, t.code()
		} else {
			shared.Limits.CpuSeconds = min(shared.Limits.GetCpuSeconds()+sheet.Job.GetSeconds(), mostCPUSeconds)
		}
		if t.plan.suite.GetName() == observe.Examples && len(sheets) == 0 {
			shared.Gate = sheet
		}
		sheets, given[t.plan.ref] = append(sheets, sheet), answers{sheet: sheet}
	}
	if len(sheets) == 0 {
		return given, nil
	}
	shared.SharesCalls = true
	run, err := shared.Run(ctx, s.sandbox, sheets...)
	for ref, own := range given {
		// The first suite's execution has the cell's facts, so that they count once.
		if own.run = (&sandboxv1.RunResponse{Isolation: run.GetIsolation()}); ref == first.plan.ref {
			own.run = run
		}
		given[ref] = own
	}
	return given, err
}

// fitsCellOf reports whether two trials give the code the same cell, but for its time.
func (t trial) fitsCellOf(other trial) bool {
	a, b := t.code(), other.code()
	a.Limits.CpuSeconds, b.Limits.CpuSeconds = 0, 0
	return t.plan.Table.Function == other.plan.Table.Function && a.Entry == b.Entry &&
		proto.Equal(a.Layout, b.Layout) && proto.Equal(a.Limits, b.Limits) && proto.Equal(a.Environment, b.Environment)
}
