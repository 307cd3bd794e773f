package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/fingerprint"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/problemtext"
	"github.com/assay/assay/services/internal/rpc"
)

// Replay implements ArtifactService. It is no run, and calls nothing that reads the database.
func (s *Server) Replay(ctx context.Context, request *orchestratorv1.ReplayRequest) (*orchestratorv1.ReplayResponse, error) {
	record := request.GetRecord()
	if record.GetFormat() != recordFormat {
		return nil, status.Errorf(codes.InvalidArgument, "the record's format is %.40q, and this version of Assay reads %q", record.GetFormat(), recordFormat)
	}
	options := record.GetProblem().GetOptions()
	loaded, err := s.problems.LoadProblem(ctx, &verifierv1.LoadProblemRequest{Source: request.GetProblem(), SkipImport: true, Options: options})
	if err != nil {
		return nil, err
	}
	problem := loaded.GetProblem()
	found := findings{&orchestratorv1.ReplayResponse{}}
	found.compareProblems(record.GetProblem(), problem)
	artifact := found.checkArtifact(record.GetArtifact(), request.GetArtifactFile())

	if given := request.GetRequirements(); len(given) > 0 && !slices.Equal(given, options.GetRequirements()) {
		found.notef("replayed with the packages %s, where the record adds %s", strings.Join(given, ", "), cmp.Or(strings.Join(options.GetRequirements(), ", "), "none"))
		options = &verifierv1.ProblemOptions{Requirements: given, Language: options.GetLanguage()}
	}
	seed := record.GetEvidence().GetSeed()
	evaluated, err := Evaluator{s.problems, s.engine.Judge}.Evaluate(ctx, problem, &verifierv1.EvaluateRequest{
		Options:     options,
		Problem:     &verifierv1.EvaluateRequest_Source{Source: request.GetProblem()},
		Subject:     &verifierv1.EvaluateRequest_Artifact{Artifact: artifact},
		CandidateId: artifactID,
		Seed:        seed,
	})
	if err == nil {
		found.Assurance = evaluated.GetExecution().GetAssurance()
		found.Recomputed, err = Weigh(ctx, Unrecorded(s.engine.Judge), problem, evaluated, seed)
	}
	switch {
	case err == nil:
		found.compareEvidence(record.GetEvidence(), found.GetRecomputed(), problem.GetMeasured())
	case len(found.GetMismatches()) > 0 && rpc.Reason(err) == ReasonVerifierFailed:
		// What changed is the answer, and likely the cause too.
		found.notef("nothing could be recomputed: %s", rpc.Message(err))
	default:
		return nil, err
	}
	if fingerprint.Message(record.GetEvidence()) != record.GetEvidenceSha256() {
		found.mismatch("evidence", "a recorded observation, the verdict or the seed was edited: they no longer have their recorded hash")
	}
	if was, now := record.GetIsolation().GetRuntime(), evaluated.GetExecution().GetIsolation().GetRuntime(); was != "" && now != "" && was != now {
		found.notef("recorded on %s, replayed on %s", was, now)
	}
	found.Reproducible = len(found.GetMismatches()) == 0
	return found.ReplayResponse, nil
}

type findings struct{ *orchestratorv1.ReplayResponse }

func (f findings) mismatch(part, format string, args ...any) {
	f.Mismatches = append(f.Mismatches, &orchestratorv1.Mismatch{Part: part, Detail: fmt.Sprintf(format, args...)})
}

func (f findings) notef(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// compareProblems names each part whose fingerprint differs, or whose readable copy in the record does.
func (f findings) compareProblems(was, now *verifierv1.Problem) {
	for _, part := range []struct {
		name string
		hash func(*verifierv1.Fingerprints) string
		same bool
	}{
		{"contract", (*verifierv1.Fingerprints).GetContract, proto.Equal(was.GetContract(), now.GetContract())},
		{"context", (*verifierv1.Fingerprints).GetContext, was.GetPrompt() == now.GetPrompt() && sameList(was.GetFiles(), now.GetFiles())},
		{"private data", (*verifierv1.Fingerprints).GetPrivateData, true},
		{"verifier", (*verifierv1.Fingerprints).GetVerifier, sameList(was.GetMeasured(), now.GetMeasured()) && sameList(was.GetStages(), now.GetStages())},
		{"judge spec", (*verifierv1.Fingerprints).GetJudge, proto.Equal(was.GetJudge(), now.GetJudge())},
	} {
		if before, after := part.hash(was.GetFingerprints()), part.hash(now.GetFingerprints()); before != after {
			f.mismatch(part.name, "its fingerprint was %.12s, and is now %.12s", before, after)
		} else if !part.same {
			f.mismatch(part.name, "the record's copy of it is not the problem's")
		}
	}
	if was.GetVerifierVersion() != now.GetVerifierVersion() {
		f.mismatch("verifier version", "it was %q, and is now %q", was.GetVerifierVersion(), now.GetVerifierVersion())
	}
	switch {
	case was.GetName() != now.GetName():
		f.mismatch("problem", "the record is of %q, and this is %q", was.GetName(), now.GetName())
	case was.GetSummary() != now.GetSummary():
		f.mismatch("problem", "its summary was %q, and is now %q", was.GetSummary(), now.GetSummary())
	case was.GetRef() != now.GetRef() && len(f.GetMismatches()) == 0: // Any part's change changes the ref too.
		f.mismatch("problem", "its reference was %.12s, and is now %.12s", was.GetRef(), now.GetRef())
	}
}

func sameList[M proto.Message](a, b []M) bool {
	return slices.EqualFunc(a, b, func(a, b M) bool { return proto.Equal(a, b) })
}

// checkArtifact checks the record's copy of the artifact and its file, and returns the copy.
func (f findings) checkArtifact(recorded *orchestratorv1.RecordedArtifact, file string) *verifierv1.Artifact {
	artifact := &verifierv1.Artifact{Content: problemfile.Content(recorded), Unread: recorded.GetUnread()}
	if hash := digest(artifact); hash != recorded.GetSha256() {
		f.mismatch("artifact", "its hash is recorded as %.12s, and the record's copy of it has %.12s", recorded.GetSha256(), hash)
	}
	if was := cmp.Or(recorded.GetUnread(), recorded.GetSha256()); file != "" && file != was {
		f.mismatch("artifact", "its file has changed: it was %.12s, and is now %.12s", was, file)
	}
	return artifact
}

func (f findings) compareEvidence(was, now *orchestratorv1.ArtifactEvidence, measured []*verifierv1.Measured) {
	for _, before := range was.GetObservations() {
		name := before.GetName()
		after := named(now.GetObservations(), name)
		if after != nil && problemtext.Value(before) == problemtext.Value(after) {
			continue
		}
		difference := fmt.Sprintf("%s is recorded as %s, and recomputed as %s", name, problemtext.Value(before), problemtext.Value(after))
		switch i := slices.IndexFunc(measured, func(m *verifierv1.Measured) bool { return m.GetObservation() == name }); {
		case i < 0:
			f.mismatch("observation", "%s", difference)
		case within(before, after, measured[i]):
			f.notef("%s, within its tolerance", difference)
		default:
			f.mismatch("observation", "%s, beyond its tolerance", difference)
		}
	}
	for _, after := range now.GetObservations() {
		if named(was.GetObservations(), after.GetName()) == nil {
			f.mismatch("observation", "%s is not recorded, and is recomputed as %s", after.GetName(), problemtext.Value(after))
		}
	}
	if outcome(was) != outcome(now) {
		f.mismatch("verdict", "it is recorded as %s, and recomputed as %s", outcome(was), outcome(now))
	}
}

func named(observations []*corev1.Observation, name string) *corev1.Observation {
	if i := slices.IndexFunc(observations, func(o *corev1.Observation) bool { return o.GetName() == name }); i >= 0 {
		return observations[i]
	}
	return nil
}

func within(before, after *corev1.Observation, tolerance *verifierv1.Measured) bool {
	a, aIsNumber := before.GetValue().(*corev1.Observation_Number)
	b, bIsNumber := after.GetValue().(*corev1.Observation_Number)
	if !aIsNumber || !bIsNumber || math.IsInf(a.Number, 0) {
		return false
	}
	return math.Abs(a.Number-b.Number) <= tolerance.GetAbsolute()+tolerance.GetRelative()*max(math.Abs(a.Number), math.Abs(b.Number))
}

func outcome(evidence *orchestratorv1.ArtifactEvidence) string {
	text := strings.TrimPrefix(evidence.GetVerdict().String(), "VERDICT_")
	if evidence.GetCause() != corev1.Cause_CAUSE_UNSPECIFIED {
		text += " (" + cmp.Or(evidence.GetRefusal(), strings.TrimPrefix(evidence.GetCause().String(), "CAUSE_")) + ")"
	}
	return strings.ToLower(text)
}
