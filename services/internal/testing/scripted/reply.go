package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// Reply is a script's answer.
type Reply struct {
	Text      string
	ToolCalls []ToolCall
	// FinishReason is "stop" by default.
	FinishReason string
	// Variant is added to the answering model's name, to act as a change of model.
	Variant string
	// Status, when set, makes the reply an HTTP error with Text as its message.
	Status int
	// ErrorCode is the error's code, such as "insufficient_quota".
	ErrorCode  string
	RetryAfter string
	// Body, when set, is sent as it is.
	Body string
}

// ToolCall is a call of a tool, with its arguments as a JSON object.
type ToolCall struct {
	Name      string
	Arguments string
}

// Code returns a reply that holds each source in a fenced block.
func Code(sources ...string) Reply {
	var text strings.Builder
	for _, source := range sources {
		fmt.Fprintf(&text, "```python\n%s\n```\n", strings.Trim(source, "\n"))
	}
	return Reply{Text: text.String()}
}

// Rule answers the prompts that hold every one of When.
type Rule struct {
	When []string
	// Replies are given in turn, and the last one from then on.
	Replies []Reply
}

// Table returns a script that follows the first rule that fits. Any other prompt gets a 400.
func Table(rules ...Rule) Script {
	var mu sync.Mutex
	used := make([]int, len(rules))
	return func(request Request) Reply {
		prompt := request.Prompt()
		mu.Lock()
		defer mu.Unlock()
		for i, rule := range rules {
			if rule.fits(prompt) {
				used[i]++
				return rule.Replies[min(used[i], len(rule.Replies))-1]
			}
		}
		return Reply{Status: http.StatusBadRequest, Text: "the script has no reply for this prompt"}
	}
}

// Sequence returns a script that gives the replies in turn, and the last one from then on.
func Sequence(replies ...Reply) Script {
	return Table(Rule{Replies: replies})
}

func (r Rule) fits(prompt string) bool {
	for _, part := range r.When {
		if !strings.Contains(prompt, part) {
			return false
		}
	}
	return true
}

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, request Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.RetryAfter != "" {
		w.Header().Set("Retry-After", r.RetryAfter)
	}
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	// A write fails only when the caller has hung up.
	switch {
	case r.Body != "":
		_, _ = io.WriteString(w, r.Body)
	case r.Status != 0:
		message := cmp.Or(r.Text, http.StatusText(r.Status))
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": message, "code": r.ErrorCode}})
	default:
		_ = json.NewEncoder(w).Encode(r.completion(request))
	}
}

func (r Reply) completion(request Request) object {
	message, finish := object{"role": "assistant", "content": r.Text}, "stop"
	if len(r.ToolCalls) > 0 {
		calls := make([]object, len(r.ToolCalls))
		for i, call := range r.ToolCalls {
			calls[i] = object{
				"id":       fmt.Sprintf("call_%d_%d", len(request.Messages), i),
				"type":     "function",
				"function": object{"name": call.Name, "arguments": call.Arguments},
			}
		}
		message["tool_calls"], finish = calls, "tool_calls"
	}
	const bytesPerToken = 4
	return object{
		"model":   strings.TrimSuffix(Model+"-"+r.Variant, "-"),
		"choices": []object{{"message": message, "finish_reason": cmp.Or(r.FinishReason, finish)}},
		"usage": object{
			"prompt_tokens":     len(request.Prompt())/bytesPerToken + 1,
			"completion_tokens": len(r.Text)/bytesPerToken + 1,
		},
	}
}
