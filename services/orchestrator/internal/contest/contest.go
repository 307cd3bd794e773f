// Package contest holds the moves that flows make with candidates for one task: write, test, judge
// and repair. Each is made of recorded steps.
package contest

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// The phases of attempts.
const (
	PhaseCandidate = "candidate"
	PhaseRepair    = "repair"
	PhaseRevision  = "revision"
	PhaseKept      = "kept"
)

// Attempt is one answer of a model, and what became of it.
type Attempt = orchestratorv1.Attempt

// Contest is the candidates for one task in one run.
type Contest struct {
	Run      *engine.Run
	Task     *corev1.Task
	Settings *orchestratorv1.SolveSettings
	// Open holds the suites that every candidate meets as soon as it is written.
	Open []*corev1.SuiteRef
	// Attempts holds every attempt so far, earliest first.
	Attempts []*Attempt
	// Requirements are packages for every cell, beyond those that a suite names.
	Requirements []string
	// FileName, if set, is the module that the task's own tests know the code as.
	FileName string
	// WithChecks asks for asserts with each first candidate.
	WithChecks bool
	// Prepare, if set, may adjust an attempt before it meets its first suite.
	Prepare func(context.Context, *Attempt) error
}

// Draft writes the first candidates side by side, and runs each against the open suites. If the
// run's budget ends it early, the candidates that were written stand.
func (c *Contest) Draft(ctx context.Context) error {
	drafts := make([]*Attempt, c.Settings.GetCandidates())
	var group errgroup.Group // No shared context: one failure must not waste the calls in flight.
	unpaid := make([]error, len(drafts))
	for i := range drafts {
		group.Go(func() error {
			attempt := NewAttempt(PhaseCandidate, i)
			response, err := c.write(ctx, attempt.GetId())
			if c.Run.OutOfBudget(err) {
				unpaid[i] = err
				return nil
			}
			if err != nil {
				return err
			}
			drafts[i] = Answered(attempt, response)
			return c.Test(ctx, attempt, c.Open...)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	c.Attempts = append(c.Attempts, slices.DeleteFunc(drafts, func(a *Attempt) bool { return a == nil })...)
	if len(c.Attempts) == 0 {
		return unpaid[0]
	}
	return nil
}

func (c *Contest) write(ctx context.Context, id string) (*generatorv1.GenerateResponse, error) {
	if c.Settings.GetToolCalls() > 0 {
		return c.writeWithTools(ctx, id)
	}
	return c.Generate(ctx, id+"/write", &generatorv1.Turn{Kind: &generatorv1.Turn_Write{Write: &generatorv1.Write{Task: c.Task, WithChecks: c.WithChecks}}})
}

// NewAttempt returns an attempt that has no answer yet.
func NewAttempt(phase string, index int) *Attempt {
	return &Attempt{Id: fmt.Sprintf("%s-%d", phase, index), Phase: phase, Index: int32(index)}
}

// Answered fills an attempt in from a model's reply, and returns it.
func Answered(attempt *Attempt, response *generatorv1.GenerateResponse, parentIDs ...string) *Attempt {
	attempt.Usage, attempt.Failure = response.GetUsage(), response.GetFailure()
	if response.GetFailure() != nil {
		attempt.Reply = response.GetReply()
		return attempt
	}
	attempt.Candidate = &corev1.Candidate{Id: attempt.GetId(), Code: response.GetAnswer().GetCode(), ParentIds: parentIDs}
	attempt.Checks = response.GetAnswer().GetTests()
	return attempt
}

// Generate makes one turn of the coder.
func (c *Contest) Generate(ctx context.Context, key string, turn *generatorv1.Turn) (*generatorv1.GenerateResponse, error) {
	return c.Run.Generate(ctx, key, CoderRequest(c.Settings.GetModel(), key, turn))
}

// CoderRequest returns the request for one turn of the coder. A seed in the options is varied by the step's key,
// so that candidates differ from each other and a repeat of the run does not.
func CoderRequest(options *generatorv1.ModelOptions, key string, turn *generatorv1.Turn) *generatorv1.GenerateRequest {
	options = proto.CloneOf(options)
	if options != nil && options.Seed != nil {
		options.Seed = proto.Int32(Seed(options.GetSeed(), key))
	}
	return &generatorv1.GenerateRequest{Turn: turn, Role: generatorv1.Role_ROLE_CODER, Options: options}
}

// Seed derives the seed of one named part of some work from the seed of the whole.
func Seed(whole int32, part string) int32 {
	hash := fnv.New32a()
	fmt.Fprint(hash, whole, "/", part)
	return int32(hash.Sum32() & math.MaxInt32)
}

// Test runs an attempt against those of the suites that it has not met. One with no code meets none.
func (c *Contest) Test(ctx context.Context, attempt *Attempt, suites ...*corev1.SuiteRef) error {
	if attempt.GetCandidate() == nil {
		return nil
	}
	if c.Prepare != nil && len(suites) > 0 && len(attempt.GetExecutions()) == 0 {
		if err := c.Prepare(ctx, attempt); err != nil {
			return err
		}
	}
	for _, suite := range suites {
		if slices.ContainsFunc(attempt.GetExecutions(), func(e *corev1.Execution) bool { return e.GetSuite().GetRef() == suite.GetRef() }) {
			continue
		}
		candidate, isTasks := attempt.GetCandidate(), observe.Suite(c.Task, suite.GetName()) != nil
		if isTasks && c.FileName != "" {
			candidate = &corev1.Candidate{Id: candidate.GetId(), ParentIds: candidate.GetParentIds(), Files: []*corev1.File{{Path: c.FileName, Content: []byte(candidate.GetCode())}}}
		}
		executions, err := c.Run.Verify(ctx, attempt.GetId()+"/"+suite.GetName(), &verifierv1.VerifyRequest{
			Candidates: []*corev1.Candidate{candidate},
			SuiteRefs:  []string{suite.GetRef()},
			Options: &verifierv1.VerifyOptions{
				Limits: c.Settings.GetLimits(), Requirements: slices.Concat(c.Requirements, c.Settings.GetRequirements()),
				Assurance: c.Settings.GetAssurance(), TaskRef: c.Run.TaskRef(c.Task, suite), OutputDigests: suite.GetName() == observe.Inputs,
				// A data set's task names its own tests. For the others, only the detail says what passed.
				FullDetail: !isTasks || c.FileName != "" && c.Run.Rules() >= rules.Second,
			},
		})
		if err != nil {
			return err
		}
		attempt.Executions = append(attempt.Executions, executions...)
	}
	return nil
}

// TestAll is Test for several attempts side by side.
func (c *Contest) TestAll(ctx context.Context, attempts []*Attempt, suites ...*corev1.SuiteRef) error {
	var group errgroup.Group
	for _, attempt := range attempts {
		group.Go(func() error { return c.Test(ctx, attempt, suites...) })
	}
	return group.Wait()
}

// Judge ranks attempts that have code, and returns the best. Ties go to the earlier one.
func (c *Contest) Judge(ctx context.Context, key string, spec *judgev1.Spec, attempts ...*Attempt) (*Attempt, *judgev1.JudgeResponse, error) {
	request := &judgev1.JudgeRequest{Spec: spec, TaskId: c.Task.GetId()}
	for _, attempt := range attempts {
		request.Entrants = append(request.Entrants, observe.Entrant(attempt.GetId(), attempt.GetExecutions()...))
	}
	response, err := c.Run.Judge(ctx, key, request)
	if err != nil {
		return nil, nil, err
	}
	return Find(attempts, response.GetSelectedId()), response, nil
}

// WithCode returns the attempts whose replies could be used.
func (c *Contest) WithCode() []*Attempt {
	return slices.DeleteFunc(slices.Clone(c.Attempts), func(a *Attempt) bool { return a.GetCandidate() == nil })
}

// Find returns the attempt with an id, or nil.
func Find(attempts []*Attempt, id string) *Attempt {
	for _, attempt := range attempts {
		if attempt.GetId() == id {
			return attempt
		}
	}
	return nil
}

// Execution returns an attempt's execution on the suite of this name, or nil.
func Execution(attempt *Attempt, suite string) *corev1.Execution {
	for _, execution := range attempt.GetExecutions() {
		if execution.GetSuite().GetName() == suite {
			return execution
		}
	}
	return nil
}

// Passed reports whether an attempt met the suite of this name and was accepted by it.
func Passed(attempt *Attempt, suite string) bool {
	return Execution(attempt, suite).GetTests().GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED
}

// Undecided says why an execution on the hidden tests has no verdict.
func Undecided(execution *corev1.Execution) string {
	switch {
	case outcome.IsTaskFault(execution):
		return "the task is broken, so its answer can't be judged: " + execution.GetTaskFault()
	case execution.GetCause() == corev1.Cause_CAUSE_NEEDS_GUARDED:
		return "it passes the hidden tests only in a cell that it shares with them: allow that with the assurance `guarded`"
	}
	return "the hidden tests could not decide"
}
