package contest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/observe"
	"github.com/assay/assay/services/internal/workspace"
	"github.com/assay/assay/services/orchestrator/internal/engine"
)

// writeWithTools lets the coder call tools until it answers. Once its calls are spent it is offered
// none, so the loop ends. The response's usage counts every turn.
func (c *Contest) writeWithTools(ctx context.Context, id string) (*generatorv1.GenerateResponse, error) {
	if c.Settings.GetModel().GetExternal() {
		return nil, status.Error(codes.InvalidArgument, "an external command brings its own tools: leave tool_calls unset")
	}
	files := workspace.Files(c.Task)
	used, left := &corev1.Usage{}, c.Settings.GetToolCalls()
	var rounds []*generatorv1.ToolRound
	for {
		key := fmt.Sprintf("%s/turn-%d", id, len(rounds))
		response, err := c.Generate(ctx, key, &generatorv1.Turn{Kind: &generatorv1.Turn_UseTools{UseTools: &generatorv1.UseTools{
			Task: c.Task, Rounds: rounds, CallsLeft: left, Files: slices.Sorted(maps.Keys(files)),
		}}})
		if err != nil {
			return nil, err
		}
		engine.AddUsage(used, response.GetUsage())
		round := &generatorv1.ToolRound{Text: response.GetReply(), Calls: response.GetAnswer().GetToolCalls(), ProviderFields: response.GetProviderFields()}
		if len(round.GetCalls()) == 0 {
			response.Usage = used
			return response, nil
		}
		for i, call := range round.GetCalls() {
			if left == 0 {
				call = nil
			}
			left = max(left-1, 0)
			result, err := c.useTool(ctx, fmt.Sprintf("%s/call-%d", key, i), call)
			if err != nil {
				return nil, err
			}
			round.Results = append(round.Results, result)
		}
		rounds = append(rounds, round)
	}
}

// useTool has the Generator answer one call, and runs the code that it needs run.
func (c *Contest) useTool(ctx context.Context, key string, call *generatorv1.ToolCall) (string, error) {
	request := &generatorv1.AnswerToolRequest{Task: c.Task, Call: call, RulesVersion: int32(c.Run.Rules())}
	var answer *generatorv1.AnswerToolResponse
	ask := func() (err error) {
		answer, err = c.Run.Generator.AnswerTool(ctx, request)
		return err
	}
	if err := c.Run.Retry(ctx, ask); err != nil || answer.GetCode() == "" {
		return answer.GetResult(), err
	}
	trial := &Attempt{Id: key, Candidate: &corev1.Candidate{Id: key, Code: answer.GetCode()}}
	if err := c.Test(ctx, trial, observe.Suite(c.Task, observe.Examples)); err != nil {
		return "", err
	}
	request.Tests, request.Feedback = trial.GetExecutions()[0].GetTests(), Feedback(trial.GetExecutions()...)
	err := c.Run.Retry(ctx, ask)
	return answer.GetResult(), err
}
