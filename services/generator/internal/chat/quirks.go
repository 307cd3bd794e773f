package chat

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"

	"github.com/assay/assay/services/internal/config"
)

// leastDefaultCap is how far a cap that nobody chose may be lowered.
const leastDefaultCap = 4096

// quirks remembers what each model has refused. Providers change these rules too often for a table
// of model names.
type quirks struct {
	refused sync.Map
}

type quirk struct{ model, field, value string }

// Quirks that are not the refusal of one field of the body.
const (
	// capTooHigh has what capFor returns as its value.
	capTooHigh = "cap"
	// echoRefused has the name of a provider's field as its value.
	echoRefused = "echo"
	// toolsNeedNoEffort marks a model that takes tools only with a reasoning effort of "none".
	toolsNeedNoEffort = "tools with reasoning"
)

// quirkOf ties some refusals to their value: a model that refuses a temperature of 1.5 may well take 0.
func quirkOf(model, field string, value any) quirk {
	if !slices.Contains([]string{"temperature", "reasoning_effort", capTooHigh, echoRefused}, field) {
		value = ""
	}
	return quirk{model, field, fmt.Sprint(value)}
}

// shape is a request as it goes out.
type shape struct {
	body      map[string]any
	maxTokens int
	// optional names the fields sent that the call can do without, and echoed those of earlier replies.
	optional, echoed []string
	caveats          []string
}

func (q *quirks) has(model, field string, value any) bool {
	_, found := q.refused.Load(quirkOf(model, field, value))
	return found
}

func (q *quirks) shape(endpoint config.Endpoint, r Request) shape {
	s := shape{body: map[string]any{}, maxTokens: q.cap(endpoint, r)}
	for field, value := range r.ExtraBody {
		s.body[field] = value
	}
	s.body["model"], s.body[q.capField(endpoint, r.Model)] = r.Model, s.maxTokens
	s.body["messages"] = messagesOf(r.Prompt, func(field string) bool {
		refused := q.has(r.Model, echoRefused, field)
		if !refused {
			s.echoed = append(s.echoed, field)
		}
		return !refused
	})
	if s.maxTokens < r.MaxTokens {
		s.caveats = append(s.caveats, fmt.Sprintf("the cap was lowered to %d tokens, to fit the endpoint's limits", s.maxTokens))
	}
	offer := func(field string, value any) {
		switch {
		case slices.Contains(endpoint.Omit, field):
		case q.has(r.Model, field, value):
			s.caveats = append(s.caveats, "the model refuses "+field+", so it was left out")
		default:
			s.body[field], s.optional = value, append(s.optional, field)
		}
	}
	if r.Temperature != nil {
		offer("temperature", *r.Temperature)
	}
	if r.Seed != nil {
		offer("seed", *r.Seed)
	}
	if r.Schema != nil {
		offer("response_format", json.RawMessage(`{"type":"json_schema","json_schema":{"name":"reply","strict":true,"schema":`+string(r.Schema)+`}}`))
	}
	if len(r.Tools) > 0 {
		s.body["tools"] = r.Tools
	}
	if len(r.Tools) > 0 && q.has(r.Model, toolsNeedNoEffort, "") {
		s.body["reasoning_effort"] = "none"
		s.caveats = append(s.caveats, "the model takes tools only without reasoning, so reasoning_effort was none")
	} else if r.ReasoningEffort != "" {
		offer("reasoning_effort", r.ReasoningEffort)
	}
	return s
}

// cap returns the request's cap on the reply, or less where nobody chose it and it would not fit.
func (q *quirks) cap(endpoint config.Endpoint, r Request) int {
	tokens := r.MaxTokens
	// A call reserves its whole cap, so one that took most of a minute's allowance would hold up all others.
	crowds := func(allowance int) bool { return allowance > 0 && tokens > allowance/4 }
	for r.CapIsDefault && tokens > leastDefaultCap &&
		(q.has(r.Model, capTooHigh, capFor(r, tokens)) || crowds(endpoint.TokensPerMinute) || crowds(int(r.Pacing.GetTokensPerMinute()))) {
		tokens /= 2
	}
	return tokens
}

// capFor names a cap for prompts of about this size, so that one long prompt lowers it for no short one.
func capFor(r Request, tokens int) string {
	return fmt.Sprint(tokens, "/", bits.Len(uint(EstimateTokens(PromptBytes(r.Prompt))/1024)))
}

// capField names the cap. Ollama ignores the newer field, and OpenAI's reasoning models refuse the older.
func (q *quirks) capField(endpoint config.Endpoint, model string) string {
	if endpoint.CapField != "auto" {
		return endpoint.CapField
	}
	//nolint:staticcheck // The deprecated field is the very thing asked about.
	verdict := openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: model, MaxTokens: 1})
	if endpoint.BaseURL == config.OpenAIBaseURL || q.has(model, "max_tokens", "") || errors.Is(verdict, openai.ErrReasoningModelMaxTokensDeprecated) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// learn reports whether a refusal names something that the next attempt will do otherwise.
func (q *quirks) learn(endpoint config.Endpoint, r Request, sent shape, failed *failure) bool {
	if failed.kind != refused && failed.kind != overAllowance {
		return false
	}
	message := strings.ToLower(failed.message)
	says := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(message, part) })
	}
	optional := slices.IndexFunc(sent.optional, func(field string) bool {
		return says(field) || field == "response_format" && says("schema", "response format")
	})
	echoed := slices.IndexFunc(sent.echoed, func(field string) bool { return says(field) && !says(field+"_") })
	canLowerCap := r.CapIsDefault && sent.maxTokens > leastDefaultCap
	var learnt quirk
	switch {
	case failed.kind == overAllowance && !canLowerCap:
		return false
	case failed.kind == overAllowance:
		learnt = quirkOf(r.Model, capTooHigh, capFor(r, sent.maxTokens))
	case len(r.Tools) > 0 && sent.body["reasoning_effort"] != "none" && says("reasoning_effort") && says("tool"):
		learnt = quirkOf(r.Model, toolsNeedNoEffort, "")
	case optional >= 0:
		learnt = quirkOf(r.Model, sent.optional[optional], sent.body[sent.optional[optional]])
	case echoed >= 0 && says("unsupported", "not supported", "unknown", "unrecognized", "not permitted", "not allowed"):
		learnt = quirkOf(r.Model, echoRefused, sent.echoed[echoed])
	case endpoint.CapField == "auto" && sent.body["max_tokens"] != nil && says("max_completion_tokens") && says("support"):
		learnt = quirkOf(r.Model, "max_tokens", "")
	case canLowerCap && says("max_tokens", "max_completion_tokens", "max_new_tokens", "output tokens", "outputtokens", strconv.Itoa(sent.maxTokens)):
		learnt = quirkOf(r.Model, capTooHigh, capFor(r, sent.maxTokens))
	default:
		return false
	}
	q.refused.Store(learnt, true)
	return true
}
