package chat

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

// An object is a JSON object whose values are left as they came.
type object map[string]json.RawMessage

// keepProviderFields saves the fields of a message with tool calls that are not OpenAI's own, so that
// the next turn can send them back.
func (c *Client) keepProviderFields(response *generatorv1.GenerateResponse, body []byte) {
	var completion struct{ Choices []struct{ Message object } }
	if len(response.GetToolCalls()) == 0 || json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return
	}
	message := completion.Choices[0].Message
	var calls []object
	_ = json.Unmarshal(message["tool_calls"], &calls) // A legacy function call has no list.
	for i, call := range calls[:min(len(calls), len(response.GetToolCalls()))] {
		response.ToolCalls[i].ProviderFields = c.without(call, "id", "index", "type", "function")
	}
	response.ProviderFields = c.without(message, "role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio")
}

// without returns the other fields that have a value, as JSON, or nothing if none is left.
func (c *Client) without(fields object, known ...string) string {
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return slices.Contains(known, name) || string(value) == "null"
	})
	text, err := json.Marshal(fields)
	if err != nil || len(fields) == 0 {
		return ""
	}
	return c.secrets.Scrub(string(text))
}

// messagesOf writes a prompt's messages, with those of their provider's fields that echo allows.
func messagesOf(prompt *generatorv1.Prompt, echo func(field string) bool) []map[string]any {
	with := func(providerFields string, own map[string]any) map[string]any {
		var fields object
		_ = json.Unmarshal([]byte(providerFields), &fields) // Most messages have none.
		for name, value := range fields {
			if own[name] == nil && echo(name) {
				own[name] = value
			}
		}
		return own
	}
	var messages []map[string]any
	for _, m := range prompt.GetMessages() {
		message := map[string]any{"role": m.GetRole()}
		var calls []map[string]any
		for _, call := range m.GetToolCalls() {
			function := openai.FunctionCall{Name: call.GetName(), Arguments: call.GetArguments()}
			calls = append(calls, with(call.GetProviderFields(), map[string]any{"id": call.GetId(), "type": openai.ToolTypeFunction, "function": function}))
		}
		if len(calls) > 0 {
			message["tool_calls"] = calls
		}
		if strings.TrimSpace(m.GetContent()) != "" {
			message["content"] = m.GetContent()
		} else if len(calls) == 0 {
			// Endpoints refuse a message with neither.
			message["content"] = "(empty)"
		}
		if id := m.GetToolCallId(); id != "" {
			message["tool_call_id"] = id
		}
		messages = append(messages, with(m.GetProviderFields(), message))
	}
	return messages
}
