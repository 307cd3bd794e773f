// Package grade takes answers that exist already through extraction and execution, many to a run.
// Their events are written in batches, since a commit for each would cost more than its execution.
package grade

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// MaxAnswerBytes bounds an answer's text, leaving room in a candidate for the task's starter.
const MaxAnswerBytes = 2 << 20

// ErrUnrecorded marks a failure to write the record. Other answers' events went with it, so the run can't go on.
var ErrUnrecorded = errors.New("writing the record")

// Form says how an answer's text becomes code.
type Form int

// The forms of an answer.
const (
	Module     Form = iota // the code itself
	Completion             // what follows the task's starter
	Reply                  // a model's words, with code somewhere in them
)

// Answer is a sample or a rollout.
type Answer struct {
	Form Form
	Text string
}

// Digest is equal for identical answers within one scope, such as a task.
func (a Answer) Digest(scope string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d %q %s", a.Form, scope, a.Text))
}

// InFlight is how many answers to work at once by default: enough that the sandbox has the next at
// hand, and few enough that other callers do not wait behind them.
func InFlight() int { return max(4, 2*runtime.GOMAXPROCS(0)) }

// Candidate returns an answer's code under the given id, or else why a reply has none.
func Candidate(ctx context.Context, run *engine.Run, id string, task *corev1.Task, answer Answer) (*corev1.Candidate, *generatorv1.ProtocolFailure, error) {
	if answer.Form == Module {
		return &corev1.Candidate{Id: id, Code: answer.Text}, nil, nil
	}
	if answer.Form == Completion {
		return &corev1.Candidate{Id: id, Code: task.GetStarter() + answer.Text}, nil, nil
	}
	request := &generatorv1.ExtractRequest{Replies: []*generatorv1.RawReply{{
		Task: &corev1.Task{Kind: task.GetKind(), Starter: task.GetStarter(), EntryPoint: task.GetEntryPoint()},
		Text: answer.Text,
	}}}
	var response *generatorv1.ExtractResponse
	if err := run.Retry(ctx, func() (err error) {
		response, err = run.Generator.Extract(ctx, request)
		return err
	}); err != nil {
		return nil, nil, err
	}
	extraction := response.GetExtractions()[0]
	event := &orchestratorv1.ReplyExtracted{CandidateId: id, Reply: answer.Text, Failure: extraction.GetFailure()}
	return &corev1.Candidate{Id: id, Code: extraction.GetCode()}, extraction.GetFailure(), Record(ctx, run, id+"/extract", event)
}

// Execute runs a candidate against one suite.
func Execute(ctx context.Context, run *engine.Run, candidate *corev1.Candidate, suite *corev1.SuiteRef, options *verifierv1.VerifyOptions) (*corev1.Execution, error) {
	request := &verifierv1.VerifyRequest{Candidates: []*corev1.Candidate{candidate}, SuiteRefs: []string{suite.GetRef()}, Options: options}
	var verification *orchestratorv1.Verification
	if err := run.Retry(ctx, func() (err error) {
		verification, err = run.Execute(ctx, request)
		return err
	}); err != nil {
		return nil, err
	}
	if n := len(verification.GetExecutions()); n != 1 {
		return nil, fmt.Errorf("the Verifier returned %d executions where one was asked for", n)
	}
	return verification.GetExecutions()[0], Record(ctx, run, candidate.GetId()+"/"+suite.GetName(), verification)
}

// Record adds an event to the run's next batch.
func Record(ctx context.Context, run *engine.Run, key string, payload proto.Message) error {
	if err := run.Buffer(ctx, key, payload); err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	return nil
}

// Suite returns the task's suite of that name, or nil.
func Suite(task *corev1.Task, name string) *corev1.SuiteRef {
	if i := slices.IndexFunc(task.GetSuites(), func(s *corev1.SuiteRef) bool { return s.GetName() == name }); i >= 0 {
		return task.GetSuites()[i]
	}
	return nil
}

// FailureKind says whose fault a verdict on an execution is. An unverified one is nobody's.
func FailureKind(verdict corev1.Verdict) corev1.FailureKind {
	if verdict == corev1.Verdict_VERDICT_REJECTED {
		return corev1.FailureKind_FAILURE_KIND_CANDIDATE
	}
	return corev1.FailureKind_FAILURE_KIND_UNSPECIFIED
}
