package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/services/internal/testing/scripted"
)

func TestAnExperimentWithToolsSurvivesWhatProvidersDo(t *testing.T) {
	const signature, thought = `"extra_content":{"google":{"thought_signature":"c2ln"}}`, `"reasoning_content":"Let me look."`
	d := newDesk(t)
	d.useModel(func(request scripted.Request) scripted.Reply {
		switch body := string(request.Body); {
		case strings.Contains(body, "Two."):
			return scripted.Reply{Status: http.StatusBadRequest, ErrorCode: "tool_use_failed"}
		case len(request.Messages) == 1:
			return scripted.Reply{Body: `{"model":"scripted","choices":[{"message":{` + thought +
				`,"tool_calls":[{"id":"a","type":"function","function":{"name":"read_file","arguments":"{}"},` + signature + `}]}}]}`}
		case !strings.Contains(body, signature) || !strings.Contains(body, thought):
			return scripted.Reply{Status: http.StatusBadRequest, Text: "Function call is missing a thought_signature"}
		}
		return returnsOne(request)
	})
	d.write("tasks.jsonl", awkwardTasks)
	printed, _ := d.assay(0, "eval --dataset tasks.jsonl --modes baseline --max-tool-calls 2 --out out")
	assert.Regexp(t, `task success +50\.0%`, printed)
	assert.NotContains(t, printed, "met a system failure")
	d.assay(0, "audit 1")
}
