package chat

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"

	"github.com/assay/assay/services/internal/config"
)

// quirks remembers which optional fields each model has refused. Providers change these rules too
// often for a table of model names.
type quirks struct {
	refused sync.Map
}

type quirk struct{ model, field, value string }

// quirkOf ties a refused temperature to its value: a model that refuses 1.5 may well take 0.
func quirkOf(model, field, value string) quirk {
	if field != "temperature" {
		value = ""
	}
	return quirk{model, field, value}
}

// shape is a request as it goes out.
type shape struct {
	request openai.ChatCompletionRequest
	// extra holds fields to write into the body. go-openai would drop a temperature of zero.
	extra map[string]json.RawMessage
	// optional names the fields sent that the call can do without.
	optional []string
	caveats  []string
}

func (q *quirks) has(model, field, value string) bool {
	_, found := q.refused.Load(quirkOf(model, field, value))
	return found
}

func (q *quirks) shape(endpoint config.Endpoint, r Request) shape {
	s := shape{
		request: openai.ChatCompletionRequest{Model: r.Model, Messages: messagesOf(r.Prompt), Tools: r.Tools},
		extra:   map[string]json.RawMessage{},
	}
	offer := func(field, value string) {
		switch {
		case slices.Contains(endpoint.Omit, field):
		case q.has(r.Model, field, value):
			s.caveats = append(s.caveats, "the model refuses "+field+", so it was left out")
		default:
			s.extra[field], s.optional = json.RawMessage(value), append(s.optional, field)
		}
	}
	if r.Temperature != nil {
		offer("temperature", strconv.FormatFloat(*r.Temperature, 'f', -1, 64))
	}
	if r.Seed != nil {
		offer("seed", strconv.Itoa(int(*r.Seed)))
	}
	if r.Schema != nil {
		offer("response_format", `{"type":"json_schema","json_schema":{"name":"reply","strict":true,"schema":`+string(r.Schema)+`}}`)
	}
	// Ollama ignores the newer field, and OpenAI's reasoning models refuse the older.
	capField := endpoint.CapField
	if capField == "auto" {
		capField = "max_tokens"
		//nolint:staticcheck // The deprecated field is the very thing asked about.
		verdict := openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: r.Model, MaxTokens: 1})
		if endpoint.BaseURL == config.OpenAIBaseURL || q.has(r.Model, capField, "") || errors.Is(verdict, openai.ErrReasoningModelMaxTokensDeprecated) {
			capField = "max_completion_tokens"
		}
	}
	s.extra[capField] = json.RawMessage(strconv.Itoa(r.MaxTokens))
	return s
}

// learn reports whether a refusal names a field that the next attempt will do without.
func (q *quirks) learn(endpoint config.Endpoint, model string, sent shape, failed *failure) bool {
	if failed.kind != refused {
		return false
	}
	message := strings.ToLower(failed.message)
	names := func(field string) bool {
		return strings.Contains(message, field) ||
			field == "response_format" && (strings.Contains(message, "schema") || strings.Contains(message, "response format"))
	}
	field := ""
	if i := slices.IndexFunc(sent.optional, names); i >= 0 {
		field = sent.optional[i]
	} else if endpoint.CapField == "auto" && sent.extra["max_tokens"] != nil && names("max_completion_tokens") && names("support") {
		field = "max_tokens"
	}
	if field != "" {
		q.refused.Store(quirkOf(model, field, string(sent.extra[field])), true)
	}
	return field != ""
}
