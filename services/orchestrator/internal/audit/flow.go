package audit

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

const fromSettings = "the frozen settings and the earlier steps give"

// checkFlow holds each step, and the result, to the run's frozen settings.
func (r *runAudit) checkFlow(ctx context.Context) error {
	switch spec := r.Spec().(type) {
	case *orchestratorv1.SolveSpec, *orchestratorv1.ReviewSpec, *orchestratorv1.AskSpec:
		return r.replay(ctx)
	case *orchestratorv1.ProjectSpec, *orchestratorv1.FixSpec, *orchestratorv1.ChangeReviewSpec:
		return r.replayProject(ctx)
	case *orchestratorv1.CheckSpec:
		r.checkCheck(spec)
	case *orchestratorv1.ScoreSpec:
		return r.checkScore(ctx, spec)
	case *orchestratorv1.SearchSpec:
		return r.checkSearch(ctx, spec)
	case *orchestratorv1.VerifyArtifactSpec:
		r.checkArtifact(spec)
	case *orchestratorv1.EvalSpec, *orchestratorv1.RewardSpec:
		// An experiment is checked along with its children, and a reward stream has no settings.
	case nil:
		r.find(checkSettings, nil, "the run's frozen settings are missing")
	default:
		r.skip("the steps of a %.40s run were not checked against its settings", r.Entry.GetKind())
	}
	return nil
}

// replay works the flow again over its record. An edit shows wherever a later step, or the result,
// no longer follows from it, whether or not the hashes were made to fit.
func (r *runAudit) replay(ctx context.Context) error {
	steps := map[string]proto.Message{}
	outcome, err := r.engine.Replay(ctx, r.Entry.GetId(), r.Raw(), func(key string, derived proto.Message) {
		steps[key] = proto.Clone(derived)
	})
	for _, event := range r.Events {
		switch derived, made := steps[event.GetKey()]; {
		case derived != nil:
			r.compare(checkSettings, event, "", inputsOf(event.Message), inputsOf(derived), fromSettings)
		case !made && err == nil && !engine.IsBookkeeping(event.GetKey(), event.Message):
			r.find(checkSettings, event, "the flow makes no such step with these settings")
		}
	}
	missing, isMissing := errors.AsType[*engine.MissingStep](err)
	switch code := rpc.Status(err).Code(); {
	case ctx.Err() != nil, rpc.Reason(err) == "" && (code == codes.Unavailable || code == codes.DeadlineExceeded):
		return cmp.Or(err, ctx.Err())
	case !r.Completed():
	case isMissing:
		r.lacks(missing.Key)
	case err != nil:
		cause, _, _ := strings.Cut(rpc.Message(err), "\n")
		r.find(checkSettings, nil, "the flow can't be worked over this record: %s", cause)
	default:
		event, _ := export.Last[*orchestratorv1.RunStopped](r.Record)
		r.compare(checkVerdicts, event, "result", untimed(r.Result()), untimed(outcome.Result), "the steps give")
		r.checkStatus(outcome.Verdict, "the steps give")
		r.checkAssurance(outcome.Assurance)
		r.compare(checkVerdicts, event, "status", &corev1.RunStatus{FailureKind: r.Entry.GetStatus().GetFailureKind(), Message: r.Entry.GetStatus().GetMessage()},
			&corev1.RunStatus{FailureKind: outcome.FailureKind, Message: outcome.Message}, "the steps give")
	}
	return nil
}

func (r *runAudit) checkStatus(verdict corev1.Verdict, basis string) {
	event, _ := export.Last[*orchestratorv1.RunStopped](r.Record)
	r.compare(checkVerdicts, event, "status", &corev1.RunStatus{Verdict: r.Entry.GetStatus().GetVerdict()}, &corev1.RunStatus{Verdict: verdict}, basis)
}

func (r *runAudit) checkAssurance(assurance string) {
	event, stopped := export.Last[*orchestratorv1.RunStopped](r.Record)
	r.compare(checkVerdicts, event, "", &orchestratorv1.RunStopped{Assurance: stopped.GetAssurance()}, &orchestratorv1.RunStopped{Assurance: assurance}, "the steps give")
}

// inputsOf returns a step without its response, which other checks look at.
func inputsOf(step proto.Message) proto.Message {
	step = proto.Clone(step)
	if step != nil {
		if response := step.ProtoReflect().Descriptor().Fields().ByName("response"); response != nil {
			step.ProtoReflect().Clear(response)
		}
	}
	return untimed(step)
}

// untimed returns a copy of a message without the running times that a flow reads from the clock.
func untimed(message proto.Message) proto.Message {
	message = proto.Clone(message)
	export.Walk(message, func(inner proto.Message) {
		_, isRecorded := inner.(*corev1.Usage)
		if seconds := inner.ProtoReflect().Descriptor().Fields().ByName("seconds"); seconds != nil && !isRecorded {
			inner.ProtoReflect().Clear(seconds)
		}
	})
	return message
}

func (r *runAudit) checkCheck(spec *orchestratorv1.CheckSpec) {
	event, verification := export.Last[*orchestratorv1.Verification](r.Record)
	judged, judgement := export.Last[*orchestratorv1.Judgement](r.Record)
	if !r.Completed() {
		return
	}
	if len(verification.GetExecutions()) == 0 || judged == nil {
		r.find(checkSettings, nil, "the check's execution or its judgement is missing")
		return
	}
	request, execution := verification.GetRequest(), verification.GetExecutions()[0]
	r.compare(checkSettings, event, "request", request,
		&verifierv1.VerifyRequest{Candidates: request.GetCandidates(), SuiteRefs: []string{spec.GetSuite().GetRef()}, Options: spec.GetOptions()}, fromSettings)
	r.compare(checkSettings, judged, "request", judgement.GetRequest(), &judgev1.JudgeRequest{
		Spec: observe.Passing(observe.Tests), Entrants: []*judgev1.Entrant{observe.Entrant(execution.GetCandidateId(), execution)},
	}, fromSettings)
	stopped, _ := export.Last[*orchestratorv1.RunStopped](r.Record)
	r.compare(checkVerdicts, stopped, "result", r.Result(), &orchestratorv1.CheckResult{Execution: execution}, "the steps give")
	r.checkStatus(judgement.GetResponse().GetVerdict(), "the Judge gave")
	r.checkAssurance(execution.GetAssurance())
}
