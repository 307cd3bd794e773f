package verifier

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/outcome"
)

const referenceFails = "its reference solution fails its own tests here"

// A reference is how a task's own solution fares on a suite. A nil one knows nothing.
type reference struct {
	code   string
	result *attempt
	// outcomes are by each test's id.
	outcomes map[string]outcome.Outcome
}

func (r *reference) bytes() int {
	if r == nil {
		return planOverhead
	}
	size := planOverhead + len(r.code) + 2*proto.Size(r.result.report.Report)
	for _, run := range r.result.runs {
		size += proto.Size(run)
	}
	return size
}

// referenceFor runs the task's solution once for all candidates that have the same limits and packages.
func (s *Server) referenceFor(ctx context.Context, t trial) (*reference, error) {
	// A suite that runs the reference to plan has its expected values from it.
	if t.options.GetTaskRef() == "" || t.plan.traits.RunsToPlan {
		return nil, nil
	}
	t.options, t.answers = proto.CloneOf(t.options), answers{}
	t.options.FailFast, t.options.FullDetail, t.options.OutputDigests, t.options.Assurance = false, false, false, outcome.Guarded
	key, err := proto.MarshalOptions{Deterministic: true}.Marshal(t.options)
	if err != nil {
		return nil, err
	}
	return s.references.get(ctx, t.plan.ref+string(key), new(reference), func() (*reference, error) {
		reply, err := s.evidence.GetBlob(ctx, &evidencev1.GetBlobRequest{Hash: t.options.GetTaskRef()})
		if err != nil && status.Code(err) != codes.NotFound {
			return nil, err
		}
		var task verifierv1.StoredTask
		if err != nil || proto.Unmarshal(reply.GetBlob(), &task) != nil {
			return nil, status.Errorf(codes.NotFound, "there is no task with the ref %s in this database", t.options.GetTaskRef())
		}
		if task.GetReference() == "" {
			return nil, nil
		}
		t.candidate = &corev1.Candidate{Code: task.GetReference()}
		r := &reference{code: task.GetReference(), outcomes: map[string]outcome.Outcome{}}
		if r.result, err = s.runWays(ctx, t, false); err != nil {
			return nil, err
		}
		for _, test := range r.result.report.split() {
			r.outcomes[test.id] = test.outcome
		}
		return r, nil
	})
}

func (r *reference) passes() bool { return r != nil && r.result.report.isClear() }

// needsSharing reports whether even the reference can't pass in two cells.
func (r *reference) needsSharing() bool { return r.passes() && r.result.isGuarded }

// resultOf spares a second run of a candidate that is the reference. It is nil for any other.
func (r *reference) resultOf(t trial) *attempt {
	isSame := r.passes() && t.candidate.GetCode() == r.code && len(t.candidate.GetFiles()) == 0
	if !isSame || t.options.GetFullDetail() || t.options.GetOutputDigests() || (r.result.isGuarded && !t.allowsGuarded()) {
		return nil
	}
	same := *r.result
	same.report = report{proto.CloneOf(same.report.Report)}
	return &same
}

// review excuses the failures that are the task's, and allows no way round a test that the reference passes.
func (r *reference) review(t trial, a *attempt) {
	if r == nil {
		return
	}
	own := r.result.report.outcomes()
	results, isChanged := a.report.split(), false
	for i, test := range results {
		was, isKnown := r.outcomes[test.id]
		switch {
		// A slow or crashing program says nothing against the expected output.
		case test.outcome.IsFailure() && was.IsFailure() && (was == outcome.Failed || !t.plan.traits.TimedByRun),
			test.outcome.IsFailure() && !isKnown && own.HasFailure() && own.Count(outcome.Passed) == 0:
			results[i], isChanged = test.become(outcome.Unverified, "BROKEN_TASK", "the task's reference solution fails this test too"), true
		case test.outcome == outcome.Skipped && was == outcome.Passed && t.plan.needsProcess():
			results[i], isChanged = test.become(outcome.Failed, "TAMPERING", "it was skipped, but the task's reference solution passes it"), true
		}
	}
	if a.isGuarded && a.report.isClear() && r.passes() {
		_, dropped := match(r.result.report.split(), results)
		for _, lost := range slices.DeleteFunc(dropped, func(test result) bool { return test.outcome != outcome.Passed }) {
			results, isChanged = append(results, lost.become(outcome.Errored, "TAMPERING", "it did not report, as it does for the task's reference solution")), true
		}
	}
	if isChanged {
		a.report = join(results, a.report.Report)
	}
	switch {
	case r.passes():
		a.report.TaskFault, a.report.MissingModule = "", ""
	case own.HasFailure() && (t.plan.needsProcess() || (isChanged && !a.report.outcomes().HasFailure())):
		a.report.TaskFault = referenceFails
		if name := missingImport(&corev1.Candidate{Code: r.code}, r.result.report.Message); name != "" {
			a.report.TaskFault += ", for want of the package " + name
		}
	}
}
