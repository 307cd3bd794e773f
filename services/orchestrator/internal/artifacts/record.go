package artifacts

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	recordFormat = "assay.record/1"
	// ReasonVerifierFailed marks the error of a verifier that crashed or returned what can't be judged.
	ReasonVerifierFailed = "VERIFIER_FAILED"
)

// JudgeFunc asks the Judge, on record or off it.
type JudgeFunc func(context.Context, *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error)

// Unrecorded asks the Judge without recording a step.
func Unrecorded(client judgev1.JudgeServiceClient) JudgeFunc {
	return func(ctx context.Context, request *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error) {
		return client.Judge(ctx, request)
	}
}

// Weigh turns an evaluation into evidence. An artifact that was refused or failed has no
// observations, and gets its verdict without asking the Judge.
func Weigh(ctx context.Context, judge JudgeFunc, problem *verifierv1.Problem, evaluated *verifierv1.EvaluateResponse, seed uint32) (*orchestratorv1.ArtifactEvidence, error) {
	execution := evaluated.GetExecution()
	evidence := &orchestratorv1.ArtifactEvidence{
		Observations: execution.GetObservations(), Cause: execution.GetCause(), Refusal: evaluated.GetRefusal(), Seed: seed,
	}
	if execution.GetCause() != corev1.Cause_CAUSE_UNSPECIFIED {
		evidence.Verdict, evidence.Reasons = FailureVerdict(execution), []string{PublicFailure(execution)}
		return evidence, nil
	}
	judged, err := judge(ctx, &judgev1.JudgeRequest{
		Spec:     problem.GetJudge(),
		Entrants: []*judgev1.Entrant{observe.Entrant(execution.GetCandidateId(), execution)},
	})
	if err != nil {
		return nil, err
	}
	standing := judged.GetStandings()[0]
	if standing.GetVerdict() == corev1.Verdict_VERDICT_UNVERIFIED {
		unjudged := status.Error(codes.Internal, "the problem's verifier failed: "+Unjudged(standing))
		return nil, rpc.WithReason(unjudged, ReasonVerifierFailed)
	}
	evidence.Verdict, evidence.Reasons = standing.GetVerdict(), standing.GetReasons()
	return evidence, nil
}

// Unjudged explains an unverified standing, which for a problem is always its verifier's fault.
func Unjudged(standing *judgev1.Standing) string {
	return "it did not return what the gates and objectives need: " + strings.Join(standing.GetReasons(), "; ")
}

// FailureVerdict returns the verdict on an execution that has a cause. A value that can't cross
// between cells is nobody's fault.
func FailureVerdict(execution *corev1.Execution) corev1.Verdict {
	if execution.GetCause() == corev1.Cause_CAUSE_CANNOT_CROSS {
		return corev1.Verdict_VERDICT_UNVERIFIED
	}
	return corev1.Verdict_VERDICT_REJECTED
}

// PublicFailure says why an execution failed, in words that may go anywhere. Code that was called
// with private data could carry it out in a message, so then only the kind of failure is told.
func PublicFailure(execution *corev1.Execution) string {
	if execution.GetSuite().GetVisibility() == corev1.Visibility_VISIBILITY_PUBLIC {
		return execution.GetDetail().GetMessage()
	}
	switch execution.GetCause() {
	case corev1.Cause_CAUSE_EXCEPTION:
		return fmt.Sprintf("it raised %s when the verifier called it", execution.GetBuiltinException())
	case corev1.Cause_CAUSE_TIMEOUT:
		return "it ran out of time when the verifier called it"
	case corev1.Cause_CAUSE_MEMORY:
		return "it ran out of memory when the verifier called it"
	case corev1.Cause_CAUSE_LIMIT:
		return "it hit a limit on processes, files or output when the verifier called it"
	case corev1.Cause_CAUSE_CANNOT_CROSS:
		return "a value could not be passed between it and the verifier"
	default:
		return "it exited or was killed when the verifier called it"
	}
}

// NewRecord returns the record of one evaluation in a run.
func NewRecord(run *orchestratorv1.Run, problem *verifierv1.Problem, evaluated *verifierv1.EvaluateResponse, evidence *orchestratorv1.ArtifactEvidence) *orchestratorv1.VerificationRecord {
	artifact := evaluated.GetArtifact()
	recorded := &orchestratorv1.RecordedArtifact{Sha256: digest(artifact)}
	switch content := artifact.GetContent(); {
	case artifact.GetUnread() != "":
		recorded.Content = &orchestratorv1.RecordedArtifact_Unread{Unread: artifact.GetUnread()}
	case utf8.Valid(content):
		recorded.Content = &orchestratorv1.RecordedArtifact_Text{Text: string(content)}
	default:
		recorded.Content = &orchestratorv1.RecordedArtifact_Binary{Binary: content}
	}
	return &orchestratorv1.VerificationRecord{
		Format:         recordFormat,
		Evidence:       evidence,
		EvidenceSha256: fingerprint.Message(evidence),
		Artifact:       recorded,
		Problem:        problem,
		RunId:          run.GetId(),
		CandidateId:    evaluated.GetExecution().GetCandidateId(),
		AssayVersion:   run.GetVersion(),
		Isolation:      evaluated.GetExecution().GetIsolation(),
		Assurance:      evaluated.GetExecution().GetAssurance(),
	}
}

// digest is empty for an artifact that was not read.
func digest(artifact *verifierv1.Artifact) string {
	if artifact.GetUnread() != "" {
		return ""
	}
	return fingerprint.Bytes(artifact.GetContent())
}
