package generator_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/encoding/prototext"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/testing/scripted"
)

const (
	key    = "sk-made-up-for-this-test"
	task   = `task {entry_point: "f" spec: "Double x." visible_tests: "assert f(1) == 2"}`
	write  = `turn {write {` + task + `}}`
	review = `turn {review {` + task + ` code: "def f(x): return 2"}} role: ROLE_REVIEWER`
	double = "def f(x):\n    return 2 * x\n"
)

var good = scripted.Code(double)

func newGenerator(t *testing.T, values config.Values) *generator.Server {
	t.Helper()
	models, err := config.Fixed(values).Models()
	require.NoError(t, err)
	server, err := generator.New(models, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

func start(t *testing.T, values config.Values, replies ...scripted.Reply) (*generator.Server, *scripted.Server) {
	t.Helper()
	endpoint := scripted.Start(scripted.Sequence(replies...))
	t.Cleanup(endpoint.Close)
	all := config.Values{"LLM_BASE_URL": endpoint.URL, "LLM_MODEL": "m", "LLM_API_KEY": key}
	for name, value := range values {
		all[name] = value
	}
	return newGenerator(t, all), endpoint
}

func generate(t *testing.T, server *generator.Server, text string) (*generatorv1.GenerateResponse, error) {
	t.Helper()
	request := &generatorv1.GenerateRequest{}
	require.NoError(t, prototext.Unmarshal([]byte(text), request))
	return server.Generate(t.Context(), request)
}

func mustGenerate(t *testing.T, server *generator.Server, text string) *generatorv1.GenerateResponse {
	t.Helper()
	response, err := generate(t, server, text)
	require.NoError(t, err)
	return response
}

func fieldsOf(t *testing.T, request scripted.Request) map[string]any {
	t.Helper()
	var fields map[string]any
	require.NoError(t, json.Unmarshal(request.Body, &fields))
	delete(fields, "messages")
	delete(fields, "stream")
	return fields
}

func TestATurnIsAnsweredAndPriced(t *testing.T) {
	prices := filepath.Join(t.TempDir(), "prices.yaml")
	require.NoError(t, os.WriteFile(prices, []byte("\ufeffm: {input: 1000000, output: 2e6}\r\n"), 0o600))
	server, endpoint := start(t, config.Values{"ASSAY_PRICES": prices}, good)
	response := mustGenerate(t, server, write+`options {temperature: 0 seed: 0 max_tokens: 99}`)

	assert.Equal(t, double, response.GetAnswer().GetCode())
	assert.Equal(t, []string{"m", scripted.Model}, []string{response.GetRequestedModel(), response.GetAnsweringModel()})
	usage := response.GetUsage()
	assert.InDelta(t, float64(usage.GetPromptTokens()+2*usage.GetCompletionTokens()), usage.GetCostUsd(), 1e-9)
	assert.False(t, usage.GetTokensEstimated())
	sent := endpoint.Requests()[0]
	assert.Equal(t, key, sent.Key)
	assert.Equal(t, response.GetPrompt().GetMessages()[0].GetContent(), sent.Prompt())
	assert.Equal(t, map[string]any{"model": "m", "temperature": 0.0, "seed": 0.0, "max_tokens": 99.0}, fieldsOf(t, sent))
}

func TestRefusedFieldsAreLeftOutFromThenOn(t *testing.T) {
	server, endpoint := start(t, nil,
		scripted.Reply{Status: 400, Text: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		scripted.Reply{Status: 400, Text: "Unsupported value: 'temperature'"},
		scripted.Reply{Status: 400, Body: `[{"error":{"code":400,"message":"Unknown name \"seed\""}}]`},
		scripted.Reply{Status: 400, Text: "This model does not support response format json_schema"},
		scripted.Reply{Text: `{"findings": []}`})
	for _, attempts := range []int{5, 1} {
		response := mustGenerate(t, server, review+` options {temperature: 0.5 seed: 1}`)
		assert.Len(t, response.GetAttempts(), attempts)
		assert.Len(t, response.GetCaveats(), 3)
	}
	assert.Equal(t, map[string]any{"model": "m", "max_completion_tokens": 16384.0}, fieldsOf(t, endpoint.Requests()[5]))
	mustGenerate(t, server, review+` options {temperature: 0}`)
	assert.NotNil(t, endpoint.Requests()[6].Temperature, "another temperature may be allowed")
}

func TestReasoningModelsGetTheNewerCap(t *testing.T) {
	server, endpoint := start(t, config.Values{"LLM_OMIT": "temperature"}, good)
	mustGenerate(t, server, write+`options {model: "o3-mini" temperature: 0.5}`)
	assert.Equal(t, map[string]any{"model": "o3-mini", "max_completion_tokens": 16384.0}, fieldsOf(t, endpoint.Requests()[0]))
}

func TestPassingFaultsAreRetried(t *testing.T) {
	server, _ := start(t, nil,
		scripted.Reply{Status: 429, RetryAfter: "0"},
		scripted.Reply{Status: 502, RetryAfter: "0", Body: "<html>Bad gateway</html>"},
		scripted.Reply{Status: 503, RetryAfter: "0", Body: `{"error":{"code":503,"message":"Loading model"}}`},
		scripted.Reply{RetryAfter: "0", Body: `{"error":{"code":502,"message":"provider went away"}}`},
		good)
	response := mustGenerate(t, server, write)
	require.Len(t, response.GetAttempts(), 5)
	assert.Equal(t, "provider went away", response.GetAttempts()[3].GetError())
	assert.EqualValues(t, 1, response.GetUsage().GetCalls())
}

func TestSystemFailuresNameCauseAndCure(t *testing.T) {
	for name, c := range map[string]struct {
		reply        scripted.Reply
		reason, says string
		requests     int
	}{
		"wrong key":      {scripted.Reply{Status: 401, Text: "Incorrect key " + key}, "MODEL_KEY", "check LLM_API_KEY", 1},
		"string error":   {scripted.Reply{Status: 404, Body: `{"error":"pull the model first"}`}, "MODEL_NOT_FOUND", "pull the model first", 1},
		"spent quota":    {scripted.Reply{Status: 429, Body: `{"error":{"message":"x","type":"insufficient_quota"}}`}, "QUOTA_EXHAUSTED", "quota is spent", 1},
		"no credit":      {scripted.Reply{Status: 402}, "QUOTA_EXHAUSTED", "add credit", 1},
		"daily limit":    {scripted.Reply{Status: 429, RetryAfter: "1200"}, "QUOTA_EXHAUSTED", "20m0s", 1},
		"always limited": {scripted.Reply{Status: 429, RetryAfter: "0"}, "QUOTA_EXHAUSTED", "LLM_REQUESTS_PER_MINUTE", 6},
		"over allowance": {scripted.Reply{Status: 413, ErrorCode: "rate_limit_exceeded"}, "MODEL_REFUSED", "lower LLM_MAX_TOKENS", 3},
		"long prompt":    {scripted.Reply{Status: 400, Text: "context length exceeded"}, "MODEL_REFUSED", "context length exceeded", 1},
		"always failing": {scripted.Reply{Status: 500, RetryAfter: "0"}, "MODEL_DOWN", "tried 6 times", 6},
		"a web page":     {scripted.Reply{Body: "<html>", RetryAfter: "0"}, "MODEL_DOWN", "web page", 6},
		"endless reply":  {scripted.Reply{Body: strings.Repeat(" ", 5<<20)}, "MODEL_REFUSED", "4 MiB", 1},
	} {
		t.Run(name, func(t *testing.T) {
			server, endpoint := start(t, nil, c.reply)
			_, err := generate(t, server, write)
			require.ErrorContains(t, err, c.says)
			assert.Equal(t, c.reason, rpc.Reason(err))
			assert.False(t, rpc.IsBadInput(err))
			assert.NotContains(t, err.Error(), key)
			assert.Len(t, endpoint.Requests(), c.requests)
		})
	}
}

func TestAnEndpointThatIsDownOrSilent(t *testing.T) {
	silent := scripted.Start(func(r scripted.Request) scripted.Reply { <-r.Context.Done(); return good })
	values := config.Values{
		"LLM_BASE_URL": strings.Replace(silent.URL, "//", "//user:hunter22@", 1), "LLM_MODEL": "m", "LLM_TIMEOUT": "50ms", "LLM_MAX_ATTEMPTS": "1",
	}
	_, err := generate(t, newGenerator(t, values), write)
	require.ErrorContains(t, err, "raise LLM_TIMEOUT")
	silent.Close()
	delete(values, "LLM_TIMEOUT")
	_, err = generate(t, newGenerator(t, values), write)
	require.ErrorContains(t, err, silent.URL+" can't be reached")
	assert.NotContains(t, err.Error(), "hunter22")
}

func TestMissingSettingsAreNamed(t *testing.T) {
	_, err := generate(t, newGenerator(t, nil), write)
	require.ErrorContains(t, err, "set LLM_MODEL")
	described, err := newGenerator(t, config.Values{"LLM_MODEL": "m"}).Describe(t.Context(), &generatorv1.DescribeRequest{})
	require.NoError(t, err)
	assert.Contains(t, described.GetCoder().GetProblem(), "set LLM_API_KEY")
}

func TestOddCompletionsAreRead(t *testing.T) {
	server, _ := start(t, nil, scripted.Reply{
		Body: `{"choices":[{"message":{"reasoning":"hm","content":[{"type":"text","text":"def f(x):\n    return '` + key + `'"}]}}]}`,
	})
	response := mustGenerate(t, server, write)
	assert.Equal(t, "def f(x):\n    return '[key removed]'\n", response.GetAnswer().GetCode())
	assert.Equal(t, "hm", response.GetReasoning())
	assert.True(t, response.GetUsage().GetTokensEstimated())
	assert.Positive(t, response.GetUsage().GetCompletionTokens())
}

func TestTheCodersKeyStaysWithItsEndpoint(t *testing.T) {
	other := scripted.Start(scripted.Sequence(scripted.Reply{Text: `{"findings": []}`}))
	defer other.Close()
	server, coder := start(t, config.Values{"REVIEW_BASE_URL": other.URL + "/chat/completions/", "REVIEW_MODEL": "critic"}, good)
	mustGenerate(t, server, review)
	assert.Empty(t, coder.Requests())
	assert.Equal(t, []string{"critic", ""}, []string{other.Requests()[0].Model, other.Requests()[0].Key})

	described, err := server.Describe(t.Context(), &generatorv1.DescribeRequest{Probe: true})
	require.NoError(t, err)
	assert.True(t, described.GetCoder().GetReachable() && described.GetReviewer().GetReachable())
	assert.NotContains(t, described.String(), key)
}

func TestBadSettingsAreRefusedWithoutQuotingSecrets(t *testing.T) {
	for name, value := range map[string]string{
		"LLM_BASE_URL": "user:secret@localhost:1", "REVIEW_API_KEY": "“secret”", "LLM_COMMAND": "agent secret | tee", "LLM_OMIT": "model", "LLM_TIMEOUT": "0",
		"LLM_EXTRA_BODY": "{secret", "REVIEW_EXTRA_BODY": `{"model": "secret"}`, "LLM_REASONING_EFFORT": "very high",
	} {
		_, err := config.Fixed(config.Values{name: value}).Models()
		require.ErrorContains(t, err, name)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestABrokenPriceFileIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prices.yaml")
	for _, text := range []string{"m: {input: 1}", "m: {input: -1, output: 1}", "m: {in: 1, out: 1}", "[1"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := generator.New(generator.Config{PriceFile: path}, zap.NewNop())
		assert.ErrorContains(t, err, path, text)
	}
}

func TestAScriptedReplyNeedsNoModelAndParsesAgain(t *testing.T) {
	server := newGenerator(t, nil)
	response := mustGenerate(t, server, write+` scripted_reply: "f = abs"`)
	assert.Equal(t, scripted.Model, response.GetAnsweringModel())
	turn := &generatorv1.Turn{Kind: &generatorv1.Turn_Write{Write: &generatorv1.Write{}}}
	parsed, err := server.Parse(t.Context(), &generatorv1.ParseRequest{Exchanges: []*generatorv1.Exchange{{Turn: turn, Response: response}}})
	require.NoError(t, err)
	assert.Equal(t, []string{"f = abs\n", "f = abs\n"}, []string{response.GetAnswer().GetCode(), parsed.GetResults()[0].GetAnswer().GetCode()})
}
