package reward

import (
	"context"
	"crypto/sha256"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/outcome"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/grade"
)

const maxIDBytes = 1024

// grader judges one stream's rollouts.
type grader struct {
	run      *grade.Run
	datasets *memo[string]
	targets  *memo[target]
	grades   *memo[graded]
}

// target is what a rollout is held against.
type target struct {
	task  *corev1.Task
	suite *corev1.SuiteRef
	// fault says why a row can't be used, in place of the others.
	fault string
}

// graded is the result that identical rollouts share.
type graded struct {
	candidateID string
	verdict     corev1.Verdict
	failure     corev1.FailureKind
	cause       corev1.Cause
	fraction    *float64
	assurance   string
	caveats     []string
}

func newGrader(run *engine.Run) *grader {
	return &grader{
		run:      grade.NewRun(run, 0),
		datasets: newMemo[string](16),
		targets:  newMemo[target](4096),
		grades:   newMemo[graded](32768),
	}
}

func (g *grader) grade(ctx context.Context, name string, rollout *orchestratorv1.RewardRequest) (graded, error) {
	answer, err := answerOf(rollout)
	if err != nil {
		return graded{}, err
	}
	question := &orchestratorv1.RewardRequest{Target: rollout.GetTarget(), Dataset: rollout.GetDataset(), EntryPoint: rollout.GetEntryPoint(), Language: rollout.GetLanguage()}
	against, err := g.targets.get(digestOf(question), func() (target, error) { return g.findTarget(ctx, rollout) })
	if err != nil {
		return graded{}, err
	}
	if against.fault != "" {
		return graded{verdict: corev1.Verdict_VERDICT_UNVERIFIED, cause: corev1.Cause_CAUSE_BROKEN_TASK, assurance: outcome.Separate, caveats: []string{against.fault}}, nil
	}
	if len(answer.Text) > grade.MaxAnswerBytes {
		return unusable(name, fmt.Sprintf("The answer is over the limit of %d MiB.", grade.MaxAnswerBytes>>20)), nil
	}
	options := &verifierv1.VerifyOptions{
		Limits: rollout.GetLimits(), FailFast: rollout.GetFailFast(), Assurance: rollout.GetAssurance(), Requirements: rollout.GetRequirements(),
		TaskRef: g.run.TaskRef(against.task, against.suite),
	}
	optionsDigest := digestOf(options)
	key := answer.Digest(against.task.GetRef() + against.suite.GetRef() + string(optionsDigest[:]))
	return g.grades.get(key, func() (graded, error) { return g.execute(ctx, name, answer, against, options) })
}

func (g *grader) execute(ctx context.Context, name string, answer grade.Answer, against target, options *verifierv1.VerifyOptions) (graded, error) {
	candidate, failure, err := g.run.Candidate(ctx, name, against.task, answer)
	if err != nil {
		return graded{}, err
	}
	if failure != nil {
		return unusable(name), nil
	}
	execution, err := g.run.Test(ctx, candidate, against.suite, options)
	if err != nil {
		return graded{}, err
	}
	tests := execution.GetTests()
	result := graded{
		candidateID: name, verdict: tests.GetVerdict(), failure: grade.FailureKind(tests.GetVerdict()), cause: execution.GetCause(),
		assurance: execution.GetAssurance(), caveats: execution.GetCaveats(),
	}
	// A rollout can make itself unverified, so that must earn nothing, and not go without a reward.
	switch {
	case outcome.IsTaskFault(execution):
	case tests.GetVerdict() == corev1.Verdict_VERDICT_UNVERIFIED:
		result.fraction = new(0.0)
	default:
		result.fraction = new(float64(tests.GetPassed()) / float64(max(1, tests.GetTotal())))
	}
	return result, nil
}

// unusable is the result of a rollout that holds no code to run.
func unusable(name string, caveats ...string) graded {
	return graded{
		candidateID: name, verdict: corev1.Verdict_VERDICT_REJECTED, failure: corev1.FailureKind_FAILURE_KIND_PROTOCOL, fraction: new(0.0),
		assurance: outcome.Separate, caveats: caveats,
	}
}

func (g *grader) findTarget(ctx context.Context, rollout *orchestratorv1.RewardRequest) (found target, err error) {
	source := userfile.InLanguage(rollout.GetDataset(), rollout.GetLanguage())
	if rollout.GetTests() != "" {
		return g.storeTests(ctx, rollout.GetTests(), rollout.GetEntryPoint(), source.GetLanguage())
	}
	err = g.run.Retry(ctx, func() (err error) {
		if rollout.GetRow() != "" {
			found, err = g.storeRow(ctx, rollout.GetRow(), source)
		} else {
			found, err = g.findTask(ctx, source, rollout.GetTaskId())
		}
		return err
	})
	return found, err
}

// storeRow takes a row that can't be used for a fault of the task, since one such row must not stop a training run.
func (g *grader) storeRow(ctx context.Context, row string, source *verifierv1.DatasetSource) (target, error) {
	stored, err := g.run.Tasks.ImportRow(ctx, &verifierv1.ImportRowRequest{Row: row, Format: source.GetFormat(), Language: source.GetLanguage()})
	if rpc.Reason(err) == rpc.ReasonBadRow {
		return target{fault: rpc.Message(err)}, nil
	}
	return target{task: stored.GetTask(), suite: observe.Suite(stored.GetTask(), observe.Hidden)}, err
}

func (g *grader) storeTests(ctx context.Context, tests, entryPoint, name string) (target, error) {
	described, err := language.Named(name)
	if err != nil {
		return target{}, err
	}
	given := &verifierv1.UserTests{EntryPoint: entryPoint, Language: described.Stored()}
	if described.Name == language.Python {
		given.Files = []*corev1.File{{Path: "test_rollout.py", Content: []byte(tests)}}
	} else {
		given.Pasted = []string{tests}
	}
	stored, err := g.run.PutSuite(ctx, &verifierv1.PutSuiteRequest{UserTests: given})
	return target{task: &corev1.Task{Kind: corev1.TaskKind_TASK_KIND_FUNCTION, EntryPoint: entryPoint, Language: described.Stored()}, suite: stored}, err
}

func (g *grader) findTask(ctx context.Context, source *verifierv1.DatasetSource, id string) (target, error) {
	// An uploaded data set is sent on once, and by its ref from then on.
	if len(source.GetFiles()) > 0 {
		ref, err := g.datasets.get(digestOf(source), func() (string, error) {
			imported, err := g.run.Tasks.ImportDataset(ctx, &verifierv1.ImportDatasetRequest{Source: source, TaskIds: []string{id}, SkipUnknown: true})
			return imported.GetDataset().GetRef(), err
		})
		if err != nil {
			return target{}, err
		}
		source = &verifierv1.DatasetSource{Ref: ref}
	}
	found, err := g.run.Tasks.GetTask(ctx, &verifierv1.GetTaskRequest{Source: source, TaskId: id})
	if err != nil {
		return target{}, err
	}
	hidden := observe.Suite(found.GetTask(), observe.Hidden)
	if hidden == nil {
		return target{}, status.Errorf(codes.FailedPrecondition, "task %s has no hidden tests", id)
	}
	return target{task: found.GetTask(), suite: hidden}, nil
}

func answerOf(rollout *orchestratorv1.RewardRequest) (answer grade.Answer, err error) {
	switch given := rollout.GetAnswer().(type) {
	case *orchestratorv1.RewardRequest_Code:
		answer = grade.Answer{Form: grade.Module, Text: given.Code}
	case *orchestratorv1.RewardRequest_Completion:
		answer = grade.Answer{Form: grade.Completion, Text: given.Completion}
	case *orchestratorv1.RewardRequest_Reply:
		answer = grade.Answer{Form: grade.Reply, Text: given.Reply}
	default:
		return answer, status.Error(codes.InvalidArgument, "the rollout needs one of code, completion and reply")
	}
	switch {
	case rollout.GetTaskId() == "" && rollout.GetTests() == "" && rollout.GetRow() == "":
		err = status.Error(codes.InvalidArgument, "the rollout needs a task_id or tests, or a row")
	case len(rollout.GetId()) > maxIDBytes:
		err = status.Errorf(codes.InvalidArgument, "the rollout's id is over the limit of %d bytes", maxIDBytes)
	}
	return answer, err
}

// response answers a rollout. An error leaves the fraction unset, so that it can't be read as a zero reward.
func (g graded) response(id string, err error) *orchestratorv1.RewardResponse {
	if err == nil {
		return &orchestratorv1.RewardResponse{Id: id, Verdict: g.verdict, FractionPassed: g.fraction, FailureKind: g.failure, Cause: g.cause, Assurance: g.assurance, Caveats: g.caveats}
	}
	response := &orchestratorv1.RewardResponse{Id: id, Error: rpc.Message(err)}
	if !rpc.IsBadInput(err) {
		response.FailureKind = corev1.FailureKind_FAILURE_KIND_SYSTEM
	}
	return response
}

func digestOf(message proto.Message) digest {
	// The message came off the wire, so it can go back on.
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	return sha256.Sum256(encoded)
}
