package generator_test

// Each endpoint here is scripted to behave as a provider is reported to.

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
)

const useTools = `turn {use_tools {` + task + ` calls_left: 2}}`

func provider(t *testing.T, values config.Values, script scripted.Script) (*generator.Server, *scripted.Server) {
	t.Helper()
	endpoint := scripted.Start(script)
	t.Cleanup(endpoint.Close)
	all := config.Values{"LLM_BASE_URL": endpoint.URL, "LLM_MODEL": "m"}
	for name, value := range values {
		all[name] = value
	}
	return newGenerator(t, all), endpoint
}

func capOf(request scripted.Request) int {
	var body struct {
		Older int `json:"max_tokens"`
		Newer int `json:"max_completion_tokens"`
	}
	_ = json.Unmarshal(request.Body, &body)
	return body.Older + body.Newer
}

func TestTheDefaultCapLeavesRoomToReason(t *testing.T) {
	thinker := func(request scripted.Request) scripted.Reply {
		if capOf(request) < 12000 {
			return scripted.Reply{FinishReason: "length"}
		}
		return good
	}
	server, _ := provider(t, nil, thinker)
	assert.Equal(t, double, mustGenerate(t, server, write).GetAnswer().GetCode())
	assert.Contains(t, mustGenerate(t, server, write+`options {max_tokens: 4096}`).GetFailure().GetMessage(), "raise LLM_MAX_TOKENS")
}

func TestOnlyACapThatNobodyChoseIsLowered(t *testing.T) {
	for name, refusal := range map[string]scripted.Reply{
		"Groq":   {Status: 413, ErrorCode: "rate_limit_exceeded", Text: "Request too large for model on tokens per minute"},
		"OpenAI": {Status: 400, Text: "max_tokens is too large. This model supports at most 4096 completion tokens"},
		"vLLM":   {Status: 400, Text: "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 8192 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			script := func(request scripted.Request) scripted.Reply {
				if capOf(request) > 8000 {
					return refusal
				}
				return good
			}
			server, _ := provider(t, nil, script)
			for _, attempts := range []int{3, 1} {
				response := mustGenerate(t, server, write)
				assert.Len(t, response.GetAttempts(), attempts)
				assert.Contains(t, response.GetCaveats()[0], "lowered to 4096")
			}
			server, endpoint := provider(t, config.Values{"LLM_MAX_TOKENS": "16384"}, script)
			_, err := generate(t, server, write)
			require.ErrorContains(t, err, "LLM_MAX_TOKENS")
			assert.Len(t, endpoint.Requests(), 1)
		})
	}
	server, endpoint := start(t, config.Values{"LLM_TOKENS_PER_MINUTE": "40000"}, good)
	mustGenerate(t, server, write)
	assert.Equal(t, 8192, capOf(endpoint.Requests()[0]), "a small allowance is shared among calls")
}

func TestALongPromptLowersTheCapOfNoShortOne(t *testing.T) {
	server, endpoint := provider(t, nil, func(request scripted.Request) scripted.Reply {
		if len(request.Prompt())/3+capOf(request) > 20000 {
			return scripted.Reply{Status: 400, Text: "The prompt and max_tokens exceed the context"}
		}
		return good
	})
	mustGenerate(t, server, `turn {write {task {spec: "`+strings.Repeat("Double x. ", 3000)+`"}}}`)
	mustGenerate(t, server, write)
	requests := endpoint.Requests()
	assert.Equal(t, []int{16384, 8192, 16384}, []int{capOf(requests[0]), capOf(requests[1]), capOf(requests[2])})
}

func TestEffortAndExtraFieldsReachTheirOwnModel(t *testing.T) {
	values := config.Values{"LLM_REASONING_EFFORT": "High", "LLM_EXTRA_BODY": `{"top_k": 5, "seed": 1}`, "LLM_MAX_TOKENS": "9", "REVIEW_MODEL": "critic", "LLM_OMIT": "response_format"}
	server, endpoint := start(t, values, good)
	mustGenerate(t, server, write+`options {seed: 2}`)
	mustGenerate(t, server, review)
	assert.Equal(t, map[string]any{"model": "m", "max_tokens": 9.0, "reasoning_effort": "high", "top_k": 5.0, "seed": 2.0}, fieldsOf(t, endpoint.Requests()[0]))
	assert.Equal(t, map[string]any{"model": "critic", "max_tokens": 9.0}, fieldsOf(t, endpoint.Requests()[1]))
}

func TestNoModelIsRefusedByItsName(t *testing.T) {
	server, endpoint := start(t, config.Values{"LLM_REASONING_EFFORT": "low"}, good)
	for i, model := range []string{"gpt-5.6", "gpt-6-astra", "gpt-6-sol", "gpt-6-luna", "gpt-6.1-sol", "o3", "davinci"} {
		mustGenerate(t, server, useTools+`options {temperature: 0.5 model: "`+model+`"}`)
		assert.Equal(t, model, endpoint.Requests()[i].Model)
		assert.Len(t, endpoint.Requests()[i].Tools, 2)
	}
}

func TestToolsGoWithoutReasoningWhereTheyMust(t *testing.T) {
	server, endpoint := provider(t, config.Values{"LLM_REASONING_EFFORT": "high"}, func(request scripted.Request) scripted.Reply {
		if len(request.Tools) > 0 && !strings.Contains(string(request.Body), `"reasoning_effort":"none"`) {
			return scripted.Reply{Status: 400, Text: "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions."}
		}
		return good
	})
	assert.Contains(t, mustGenerate(t, server, useTools).GetCaveats()[0], "reasoning_effort was none")
	mustGenerate(t, server, write)
	assert.Equal(t, "high", fieldsOf(t, endpoint.Requests()[2])["reasoning_effort"])
}

func TestAProvidersOwnFieldsAreSentBack(t *testing.T) {
	const signature, thought = `"extra_content":{"google":{"thought_signature":"c2ln"}}`, `"reasoning_content":"Let me look."`
	server, _ := provider(t, nil, func(request scripted.Request) scripted.Reply {
		switch body := string(request.Body); {
		case len(request.Messages) == 1:
			return scripted.Reply{Body: `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","content":null,"refusal":null,"reasoning":"Hm.",` + thought +
				`,"tool_calls":[{"id":"a","index":0,"type":"function","function":{"name":"read_file","arguments":"{}"},` + signature + `}]}}]}`}
		case strings.Contains(body, `"reasoning":`):
			return scripted.Reply{Status: 400, Text: "'messages.1': property 'reasoning' is unsupported"}
		case !strings.Contains(body, signature+`,"function"`) || !strings.Contains(body, thought) || strings.Contains(body, `"index"`):
			return scripted.Reply{Status: 400, Text: "Function call is missing a thought_signature, or reasoning_content"}
		}
		return good
	})
	first := mustGenerate(t, server, useTools)
	second, err := server.Generate(t.Context(), &generatorv1.GenerateRequest{Turn: &generatorv1.Turn{Kind: &generatorv1.Turn_UseTools{UseTools: &generatorv1.UseTools{
		Task: &corev1.Task{EntryPoint: "f"}, CallsLeft: 1,
		Rounds: []*generatorv1.ToolRound{{Calls: first.GetAnswer().GetToolCalls(), Results: []string{"text"}, ProviderFields: first.GetProviderFields()}},
	}}}})
	require.NoError(t, err)
	assert.Equal(t, double, second.GetAnswer().GetCode())
}

func TestABadGenerationIsOneUnusableReply(t *testing.T) {
	for code, want := range map[string]generatorv1.Fault{
		"tool_use_failed": generatorv1.Fault_FAULT_TOOL_USE, "json_validate_failed": generatorv1.Fault_FAULT_MALFORMED,
	} {
		server, endpoint := start(t, nil, scripted.Reply{
			Status: 400, Body: `{"error":{"message":"Failed to call a function.","type":"invalid_request_error","code":"` + code + `","failed_generation":"def f(x): return 2"}}`,
		})
		for _, turn := range []string{write, useTools} {
			response := mustGenerate(t, server, turn)
			assert.Equal(t, want, response.GetFailure().GetFault())
			assert.Equal(t, "def f(x): return 2", response.GetReply())
			assert.EqualValues(t, 1, response.GetUsage().GetCalls())
		}
		assert.Len(t, endpoint.Requests(), 2)
	}
}

func TestTheProbeIsOneTinyCall(t *testing.T) {
	for name, c := range map[string]struct {
		reply   scripted.Reply
		problem string
	}{
		"an answer":          {scripted.Reply{Text: "OK"}, ""},
		"only thought":       {scripted.Reply{FinishReason: "length"}, ""},
		"thought as a fault": {scripted.Reply{Status: 400, Text: "Could not finish the message because max_tokens or model output limit was reached."}, ""},
		"an unknown model":   {scripted.Reply{Status: 404, ErrorCode: "model_not_found"}, `does not serve "m"`},
		"a retired model":    {scripted.Reply{Status: 400, ErrorCode: "model_decommissioned"}, `does not serve "m"`},
		"a wrong key":        {scripted.Reply{Status: 401}, "refused the API key"},
	} {
		t.Run(name, func(t *testing.T) {
			server, endpoint := start(t, nil, c.reply)
			described, err := server.Describe(t.Context(), &generatorv1.DescribeRequest{Probe: true})
			require.NoError(t, err)
			assert.Equal(t, c.problem == "", described.GetCoder().GetReachable() && described.GetReviewer().GetReachable(), described)
			assert.Contains(t, described.GetCoder().GetProblem(), c.problem)
			require.Len(t, endpoint.Requests(), 1)
			assert.Equal(t, 16, capOf(endpoint.Requests()[0]))
		})
	}
}
