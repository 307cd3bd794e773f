package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

const maxReplyBytes = 4 << 20

var errTooLarge = errors.New("its reply is larger than 4 MiB")

// wire carries one request for go-openai. It adds the fields that the library can't send, and keeps
// the parts of the reply that the library drops.
type wire struct {
	client *Client
	extra  map[string]json.RawMessage

	sent   bool
	status int
	header http.Header
	body   []byte
}

func (c *Client) exchange(extra map[string]json.RawMessage) (*openai.Client, *wire) {
	w := &wire{client: c, extra: extra}
	settings := openai.DefaultConfig(c.endpoint.Key)
	settings.BaseURL, settings.HTTPClient = c.base, w
	return openai.NewClientWithConfig(settings), w
}

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	w.sent = true
	request.URL.User, request.URL.RawQuery = w.client.full.User, w.client.full.RawQuery
	if len(w.extra) > 0 {
		var fields map[string]json.RawMessage
		if err := json.NewDecoder(request.Body).Decode(&fields); err != nil {
			return nil, err
		}
		maps.Copy(fields, w.extra)
		body, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	response, err := w.client.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	w.status, w.header = response.StatusCode, response.Header
	if len(body) > maxReplyBytes {
		return nil, errTooLarge
	}
	w.body, response.Body = body, io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// read turns a completion into a response, with every key taken out.
func (c *Client) read(request Request, completion openai.ChatCompletionResponse, body []byte) *generatorv1.GenerateResponse {
	choice := completion.Choices[0]
	text := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		text += part.Text
	}
	response := &generatorv1.GenerateResponse{
		Reply:          c.secrets.Scrub(cmp.Or(text, choice.Message.Refusal)),
		Reasoning:      c.secrets.Scrub(cmp.Or(choice.Message.ReasoningContent, reasoningOf(body))),
		AnsweringModel: c.secrets.Scrub(completion.Model),
		FinishReason:   c.secrets.Scrub(string(choice.FinishReason)),
	}
	written := len(response.GetReply()) + len(response.GetReasoning())
	if legacy := choice.Message.FunctionCall; legacy != nil && legacy.Name != "" {
		choice.Message.ToolCalls = append(choice.Message.ToolCalls, openai.ToolCall{Function: *legacy})
	}
	for i, call := range choice.Message.ToolCalls {
		written += len(call.Function.Arguments)
		response.ToolCalls = append(response.ToolCalls, &generatorv1.ToolCall{
			Id:        c.secrets.Scrub(cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(request.Prompt.GetMessages()), i))),
			Name:      c.secrets.Scrub(call.Function.Name),
			Arguments: c.secrets.Scrub(call.Function.Arguments),
		})
	}
	response.Usage = usageOf(completion.Usage, PromptBytes(request.Prompt), written)
	// No tokenizer fits eight bytes of code into a token.
	if size := PromptBytes(request.Prompt); size > 8000 && int(response.GetUsage().GetPromptTokens()) < size/8 {
		response.Caveats = append(response.Caveats, fmt.Sprintf(
			"the endpoint counted only %d tokens in a prompt of %d bytes, so it may have cut the prompt; on Ollama raise OLLAMA_CONTEXT_LENGTH",
			response.GetUsage().GetPromptTokens(), size))
	}
	return response
}

// reasoningOf reads the field that Groq, Ollama, vLLM and OpenRouter use and go-openai lacks.
func reasoningOf(body []byte) string {
	var completion struct {
		Choices []struct{ Message struct{ Reasoning string } }
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return ""
	}
	return completion.Choices[0].Message.Reasoning
}

// usageOf estimates the counts that are missing, so that budgets still hold.
func usageOf(reported openai.Usage, promptBytes, replyBytes int) *corev1.Usage {
	const implausible = 100_000_000
	usage := &corev1.Usage{Calls: 1}
	count := func(tokens, size int) int32 {
		if tokens > 0 && tokens < implausible {
			return int32(tokens)
		}
		usage.TokensEstimated = usage.GetTokensEstimated() || size > 0
		return int32(EstimateTokens(size))
	}
	// Gemini counts reasoning in the total alone.
	if reported.PromptTokens > 0 {
		reported.CompletionTokens = max(reported.CompletionTokens, reported.TotalTokens-reported.PromptTokens)
	}
	usage.PromptTokens, usage.CompletionTokens = count(reported.PromptTokens, promptBytes), count(reported.CompletionTokens, replyBytes)
	return usage
}

// EstimateTokens guesses the tokens in text of this many bytes, on the high side.
func EstimateTokens(size int) int { return (size + 2) / 3 }

// PromptBytes returns the size of a prompt's text.
func PromptBytes(prompt *generatorv1.Prompt) int {
	size := 0
	for _, message := range prompt.GetMessages() {
		size += len(message.GetContent())
		for _, call := range message.GetToolCalls() {
			size += len(call.GetArguments())
		}
	}
	return size
}

func messagesOf(prompt *generatorv1.Prompt) []openai.ChatCompletionMessage {
	var messages []openai.ChatCompletionMessage
	for _, m := range prompt.GetMessages() {
		message := openai.ChatCompletionMessage{Role: m.GetRole(), Content: m.GetContent(), ToolCallID: m.GetToolCallId()}
		for _, call := range m.GetToolCalls() {
			function := openai.FunctionCall{Name: call.GetName(), Arguments: call.GetArguments()}
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{ID: call.GetId(), Type: openai.ToolTypeFunction, Function: function})
		}
		// go-openai drops the key of an empty content, and endpoints refuse a message with neither.
		if strings.TrimSpace(message.Content) == "" && len(message.ToolCalls) == 0 {
			message.Content = "(empty)"
		}
		messages = append(messages, message)
	}
	return messages
}
