package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

// The codes with which Groq answers 400 when its model, and not the request, was at fault. Each
// becomes the finish reason of a reply.
const (
	BadToolCall = "tool_use_failed"
	BadJSON     = "json_validate_failed"
	BadOutput   = "output_parse_failed"
)

// rejectedReply returns the response for an error that only reports one bad generation, or else nil.
func (c *Client) rejectedReply(request Request, w *wire) *generatorv1.GenerateResponse {
	if w.status != http.StatusBadRequest {
		return nil
	}
	reported := parseError(w.body)
	response := &generatorv1.GenerateResponse{Reply: c.secrets.Scrub(reported.generated)}
	written := len(reported.generated)
	for _, code := range []string{BadToolCall, BadJSON, BadOutput} {
		if strings.Contains(reported.labels, code) {
			response.FinishReason = code
		}
	}
	// OpenAI's reasoning models may report it thus when they spend the whole cap on thought.
	if strings.Contains(reported.message, "output limit was reached") {
		response.FinishReason = string(openai.FinishReasonLength)
	}
	if response.GetFinishReason() == "" {
		return nil
	}
	response.Usage = usageOf(openai.Usage{}, PromptBytes(request.Prompt), written)
	response.Caveats = []string{"the endpoint said: " + oneLine(c.secrets.ScrubAll(reported.message))}
	return response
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
	c.keepProviderFields(response, body)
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
