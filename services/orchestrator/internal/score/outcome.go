package score

import (
	"cmp"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

const (
	timedOut = "timed out"
	// maxResultBytes keeps a large file's results small. The record has the whole detail.
	maxResultBytes = 200
)

// graded is what is kept of a job once it is on record.
type graded struct {
	result       string
	verdict      corev1.Verdict
	failure      corev1.FailureKind
	basePassed   bool
	assurance    string
	caveats      []string
	needsGuarded bool
	// taskFault and missingPackage are as in an execution.
	taskFault, missingPackage string
	// evidence is held until the task's selection is made.
	evidence []*corev1.Observation
}

func (o *graded) passed() bool { return o.verdict == corev1.Verdict_VERDICT_ACCEPTED }
func (o *graded) scored() bool { return o.failure != corev1.FailureKind_FAILURE_KIND_SYSTEM }

func systemFailure(err error) *graded {
	return &graded{failure: corev1.FailureKind_FAILURE_KIND_SYSTEM, result: "system failure: " + clip(rpc.Message(err), maxResultBytes)}
}

func protocolFailure(failure *generatorv1.ProtocolFailure) *graded {
	return &graded{
		verdict: corev1.Verdict_VERDICT_REJECTED, failure: corev1.FailureKind_FAILURE_KIND_PROTOCOL,
		result: "failed: " + clip(failure.GetMessage(), maxResultBytes), assurance: outcome.Separate,
	}
}

// executed returns the outcome of a run against the hidden tests. The base tests, where there are
// any, are the first of those.
func executed(execution *corev1.Execution, base *corev1.SuiteRef, mayQuoteTests bool) *graded {
	verdict := execution.GetTests().GetVerdict()
	o := &graded{
		verdict: verdict, failure: grade.FailureKind(verdict), result: "passed", assurance: execution.GetAssurance(), caveats: execution.GetCaveats(),
		taskFault: execution.GetTaskFault(), missingPackage: execution.GetMissingPackage(),
		needsGuarded: execution.GetCause() == corev1.Cause_CAUSE_NEEDS_GUARDED,
	}
	o.basePassed = o.passed() || base.GetTestCount() > 0 && outcome.Of(execution.GetTests()).LeadingClear() >= int(base.GetTestCount())

	cause := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(execution.GetCause().String(), "CAUSE_"), "_", " "))
	cause = cmp.Or(execution.GetBuiltinException(), cause)
	if mayQuoteTests {
		cause = cmp.Or(clip(execution.GetDetail().GetMessage(), maxResultBytes), cause)
	}
	switch {
	case o.passed():
	case outcome.IsTaskFault(execution):
		o.failure, o.result = corev1.FailureKind_FAILURE_KIND_SYSTEM, "broken task: "+o.taskFault
	case verdict != corev1.Verdict_VERDICT_REJECTED:
		o.result = "unverified: " + cause
	case execution.GetCause() == corev1.Cause_CAUSE_TIMEOUT:
		o.result = timedOut
	default:
		o.result = "failed: " + cause
	}
	return o
}
