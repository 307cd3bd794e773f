package generator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/generator"
	"github.com/assay/assay/services/internal/testing/scripted"
)

func TestUnusableRepliesAreToldApart(t *testing.T) {
	const tools = `turn {use_tools {` + task + ` calls_left: 1}}`
	call := func(name, arguments string) scripted.Reply {
		return scripted.Reply{ToolCalls: []scripted.ToolCall{{Name: name, Arguments: arguments}}}
	}
	for name, c := range map[string]struct {
		turn  string
		reply scripted.Reply
		want  string
	}{
		"cut in the code":    {write, scripted.Reply{Text: "```python\ndef f(x):\n    return 2", FinishReason: "length"}, "TRUNCATED"},
		"cut in the prose":   {write, scripted.Reply{Text: good.Text + "This func", FinishReason: "length"}, "UNSPECIFIED"},
		"cut in reasoning":   {write, scripted.Reply{FinishReason: "length"}, "TRUNCATED"},
		"null content":       {write, scripted.Reply{Body: `{"choices":[{"message":{"content":null},"finish_reason":"stop"}]}`}, "EMPTY"},
		"unclosed reasoning": {write, scripted.Reply{Text: "<think>" + good.Text}, "EMPTY"},
		"prose":              {write, scripted.Reply{Text: "I would rather not."}, "NO_CODE"},
		"no asserts":         {`turn {propose_tests {` + task + `}}`, good, "NO_CODE"},
		"no fix":             {`turn {hypothesize {` + task + `}}`, scripted.Reply{Text: "Cause: unclear."}, "MALFORMED"},
		"no tool offered":    {write, call("read_file", "{}"), "TOOL_USE"},
		"no more calls":      {`turn {use_tools {` + task + `}}`, call("read_file", "{}"), "TOOL_USE"},
		"another tool":       {tools, call("shell", "{}"), "TOOL_USE"},
		"broken arguments":   {tools, call("read_file", "{"), "MALFORMED"},
		"an offered tool":    {tools, call("read_file", "{}"), "UNSPECIFIED"},
	} {
		t.Run(name, func(t *testing.T) {
			server, _ := start(t, nil, c.reply)
			response := mustGenerate(t, server, c.turn)
			assert.Equal(t, "FAULT_"+c.want, response.GetFailure().GetFault().String())
			assert.Equal(t, c.want == "UNSPECIFIED", response.GetAnswer() != nil)
		})
	}
}

func TestChecksAreTakenApartFromTheCode(t *testing.T) {
	server, _ := start(t, nil, scripted.Reply{Text: good.Text + "```python\nassert f(1) == 2\nassert f(60) == 12", FinishReason: "length"})
	answer := mustGenerate(t, server, `turn {write {task {spec: "Double it."} with_checks: true}}`).GetAnswer()
	assert.Equal(t, double, answer.GetCode())
	assert.Equal(t, []string{"assert f(1) == 2"}, answer.GetTests())
}

func TestHypothesesPairCauseFixAndProbe(t *testing.T) {
	other := "def f(x):\n    return x + x\n"
	server, _ := start(t, nil, scripted.Reply{Text: "Two ideas.\n**Cause 1:** It adds.\nFix:\n" + good.Text + "Probe:\n" + scripted.Code("assert f(3) == 6").Text +
		"### 2. Cause: It ignores x.\nProbe:\n" + scripted.Code("assert f(0) == 0").Text + "Fix:\n" + scripted.Code(other).Text})
	var got [][]string
	for _, h := range mustGenerate(t, server, `turn {hypothesize {`+task+`}}`).GetAnswer().GetHypotheses() {
		got = append(got, []string{h.GetCause(), h.GetFix(), h.GetProbe()})
	}
	assert.Equal(t, [][]string{{"It adds.", double, "assert f(3) == 6"}, {"It ignores x.", other, "assert f(0) == 0"}}, got)
}

func TestReviewsAreStrict(t *testing.T) {
	finding := func(fields string) string { return `{"findings": [{` + fields + `}]}` }
	for _, text := range []string{
		"Looks good.", "[]", "{}", `{"findings": null}`, `{"findings": [], "approved": true}`, `{"findings": []} {"findings": []}`,
		`Here: {"findings": []}`, `{"findings": [1], "findings": []}`, `{"findings": ["bug"]}`,
		finding(`"severity": "high", "confidence": 1`),
		finding(`"description": "d", "severity": "unspecified", "confidence": 1`),
		finding(`"description": "d", "severity": "high", "confidence": 80`),
		finding(`"description": "d", "severity": "high", "confidence": "0.8"`),
		finding(`"description": "d", "severity": "high", "confidence": 1, "reproducer": 1`),
		finding(`"description": "d", "severity": "high", "confidence": 1, "flag": true`),
	} {
		_, failure := generator.ParseReview(text, nil)
		assert.Equal(t, generatorv1.Fault_FAULT_MALFORMED, failure.GetFault(), text)
	}
}

func TestAnyValidReviewIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		description := "x" + rapid.String().Draw(t, "description")
		severity := rapid.SampledFrom([]string{"low", "Medium", "HIGH"}).Draw(t, "severity")
		confidence := rapid.Float64Range(0, 1).Draw(t, "confidence")
		text, err := json.Marshal(map[string]any{"findings": []any{map[string]any{"description": description, "severity": severity, "confidence": confidence}}})
		require.NoError(t, err)
		answer, failure := generator.ParseReview(fmt.Sprintf(rapid.SampledFrom([]string{"%s", "\n%s\n", "```json\n%s\n```"}).Draw(t, "wrapping"), text), nil)
		require.Nil(t, failure)
		finding := answer.GetFindings()[0]
		assert.Equal(t, []any{description, "SEVERITY_" + strings.ToUpper(severity), confidence},
			[]any{finding.GetDescription(), finding.GetSeverity().String(), finding.GetConfidence()})
	})
}

func FuzzParseReview(f *testing.F) {
	f.Add(`{"findings": [{"description": "d", "severity": "low", "confidence": 0.5, "reproducer": "assert f(1)"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		answer, failure := generator.ParseReview(text, nil)
		assert.NotEqual(t, answer == nil, failure == nil)
		for _, finding := range answer.GetFindings() {
			assert.NotZero(t, finding.GetSeverity())
			assert.InDelta(t, 0.5, finding.GetConfidence(), 0.5)
		}
	})
}
