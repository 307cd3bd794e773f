package engine

import (
	"cmp"
	"context"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

// Verify is the step that runs candidates against suites. The executions come by candidate and
// then by suite, in the request's order.
func (r *Run) Verify(ctx context.Context, key string, request *verifierv1.VerifyRequest) ([]*corev1.Execution, error) {
	verification, err := Step(ctx, r, key, func(ctx context.Context) (*orchestratorv1.Verification, error) {
		return r.Execute(ctx, request)
	})
	return verification.GetExecutions(), err
}

// Execute does the work of Verify without recording it, for a flow that buffers its own events.
func (c Clients) Execute(ctx context.Context, request *verifierv1.VerifyRequest) (*orchestratorv1.Verification, error) {
	stream, err := c.Verifier.Verify(ctx, request)
	if err != nil {
		return nil, err
	}
	var executions []*corev1.Execution
	if err := rpc.Each(stream, func(response *verifierv1.VerifyResponse) error {
		executions = append(executions, response.GetExecution())
		return nil
	}); err != nil {
		return nil, err
	}
	candidate := make(map[string]int, len(request.GetCandidates()))
	for i, c := range request.GetCandidates() {
		candidate[c.GetId()] = i
	}
	suite := func(e *corev1.Execution) int { return slices.Index(request.GetSuiteRefs(), e.GetSuite().GetRef()) }
	slices.SortStableFunc(executions, func(a, b *corev1.Execution) int {
		return cmp.Or(candidate[a.GetCandidateId()]-candidate[b.GetCandidateId()], suite(a)-suite(b))
	})
	return &orchestratorv1.Verification{Request: request, Executions: executions}, nil
}

// Judge is the step for one decision of the Judge.
func (r *Run) Judge(ctx context.Context, key string, request *judgev1.JudgeRequest) (*judgev1.JudgeResponse, error) {
	judgement, err := Step(ctx, r, key, func(ctx context.Context) (*orchestratorv1.Judgement, error) {
		response, err := r.Clients.Judge.Judge(ctx, request)
		return &orchestratorv1.Judgement{Request: request, Response: response}, err
	})
	return judgement.GetResponse(), err
}

// TaskRef returns the value of VerifyOptions.task_ref for one of a task's suites. Only hidden tests
// are held to the reference: examples are often wrong, and decide nothing.
func (r *Run) TaskRef(task *corev1.Task, suite *corev1.SuiteRef) string {
	if r.Rules() < rules.Second || suite.GetName() != observe.Hidden {
		return ""
	}
	return task.GetRef()
}
