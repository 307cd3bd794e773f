package contest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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
		round := &generatorv1.ToolRound{Text: response.GetReply(), Calls: response.GetAnswer().GetToolCalls()}
		if len(round.GetCalls()) == 0 {
			response.Usage = used
			return response, nil
		}
		for i, call := range round.GetCalls() {
			result := "Not run: no tool calls are left."
			if left > 0 {
				left--
				if result, err = c.useTool(ctx, fmt.Sprintf("%s/call-%d", key, i), call, files); err != nil {
					return nil, err
				}
			}
			round.Results = append(round.Results, result)
		}
		rounds = append(rounds, round)
	}
}

// useTool answers one call. A path is only ever a key of files, so no file system is in reach.
func (c *Contest) useTool(ctx context.Context, key string, call *generatorv1.ToolCall, files map[string]string) (string, error) {
	var arguments struct{ Path, Code string }
	if json.Unmarshal([]byte(call.GetArguments()), &arguments) != nil {
		return "The arguments must be strings.", nil
	}
	if call.GetName() == "run_tests" {
		return c.runVisibleTests(ctx, key, arguments.Code)
	}
	if text, found := files[strings.TrimPrefix(arguments.Path, "./")]; found {
		return text, nil
	}
	return "No such file. The files are " + strings.Join(slices.Sorted(maps.Keys(files)), ", ") + ".", nil
}

func (c *Contest) runVisibleTests(ctx context.Context, key, code string) (string, error) {
	suite := Suite(c.Task, observe.Examples)
	if suite.GetVisibility() != corev1.Visibility_VISIBILITY_PUBLIC {
		return "This task has no visible tests.", nil
	}
	// The code is read as a final answer would be, so that it gets the starter's imports and helpers.
	var extracted *generatorv1.ExtractResponse
	err := c.Run.Retry(ctx, func() (err error) {
		extracted, err = c.Run.Generator.Extract(ctx, &generatorv1.ExtractRequest{Replies: []*generatorv1.RawReply{{Task: c.Task, Text: code}}})
		return err
	})
	if err != nil {
		return "", err
	}
	if code = extracted.GetExtractions()[0].GetCode(); code == "" {
		return "The argument `code` holds no solution.", nil
	}
	trial := &Attempt{Id: key, Candidate: &corev1.Candidate{Id: key, Code: code}}
	if err := c.Test(ctx, trial, suite); err != nil {
		return "", err
	}
	return report(Execution(trial, observe.Examples)), nil
}

func report(execution *corev1.Execution) string {
	feedback := Feedback(execution)
	lines := []string{fmt.Sprintf("%d of %d visible tests passed.", execution.GetTests().GetPassed(), execution.GetTests().GetTotal()), feedback.GetError()}
	for _, test := range feedback.GetTests() {
		for _, part := range [][2]string{{"Failed", test.GetInput()}, {"Expected", test.GetExpected()}, {"Got", test.GetActual()}, {"Error", test.GetMessage()}} {
			if part[1] != "" {
				lines = append(lines, part[0]+": "+part[1])
			}
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
