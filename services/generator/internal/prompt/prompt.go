// Package prompt renders turns from template files. Equal turns give equal prompts, which is what
// lets an audit render a recorded turn again and compare hashes.
package prompt

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"text/template"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
)

//go:embed templates
var files embed.FS

// ReviewSchema is the JSON schema of a review, for endpoints that can hold a model to one.
//
//go:embed templates/review.schema.json
var ReviewSchema []byte

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*.tmpl"))
})

// Tool is a function that a model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Tools returns the tools of the tool loop.
var Tools = sync.OnceValue(func() []Tool {
	var tools []Tool
	if err := json.Unmarshal([]byte(source("tools.json")), &tools); err != nil {
		panic(err)
	}
	return tools
})

func source(name string) string {
	text, err := files.ReadFile("templates/" + name)
	if err != nil {
		panic(err)
	}
	// A checkout on Windows may have changed the line ends, which must not change a hash.
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Render returns the prompt for a turn. An error is a mistake in the turn.
func Render(turn *generatorv1.Turn) (*generatorv1.Prompt, error) {
	message := turn.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("kind"))
	if kind == nil {
		return nil, errors.New("the turn has no kind")
	}
	for _, feedback := range []*generatorv1.Feedback{turn.GetRepair().GetFeedback(), turn.GetHypothesize().GetFeedback()} {
		// The message leaves the name out, since it is the very thing that must not travel.
		if name := feedback.GetPrivateFailure().GetBuiltinException(); name != "" && !isBuiltinException(name) {
			return nil, errors.New("private_failure.builtin_exception is not the name of a built-in exception")
		}
	}
	b := builder{prompt: &generatorv1.Prompt{Template: string(kind.Name())}, sources: []string{source("parts.tmpl")}}
	b.ask(b.prompt.Template, message.Get(kind).Message().Interface())
	if loop := turn.GetUseTools(); loop != nil {
		b.addRounds(loop)
	}
	if retry := turn.GetRetry(); retry != nil {
		b.add(&generatorv1.Message{Role: "assistant", Content: clip(retry.GetReply(), 4000)})
		b.ask("retry", retry)
	}
	b.prompt.TemplateHash, b.prompt.Hash = digest(b.sources), hash(b.prompt)
	return b.prompt, b.err
}

type builder struct {
	prompt  *generatorv1.Prompt
	sources []string
	err     error
}

func (b *builder) add(message *generatorv1.Message) {
	b.prompt.Messages = append(b.prompt.Messages, message)
}

func (b *builder) ask(name string, data any) {
	var text strings.Builder
	b.err = errors.Join(b.err, templates().ExecuteTemplate(&text, name+".tmpl", data))
	b.sources = append(b.sources, source(name+".tmpl"))
	b.add(&generatorv1.Message{Role: "user", Content: tidy(text.String())})
}

func (b *builder) addRounds(loop *generatorv1.UseTools) {
	for i, round := range loop.GetRounds() {
		if len(round.GetResults()) != len(round.GetCalls()) {
			b.err = fmt.Errorf("rounds[%d] must have one result for each call", i)
			return
		}
		b.add(&generatorv1.Message{Role: "assistant", Content: round.GetText(), ToolCalls: round.GetCalls()})
		for j, call := range round.GetCalls() {
			b.add(&generatorv1.Message{Role: "tool", Content: clip(round.GetResults()[j], 20_000), ToolCallId: call.GetId()})
		}
	}
	if loop.GetCallsLeft() == 0 {
		b.ask("no_more_tools", loop)
		return
	}
	b.sources = append(b.sources, source("tools.json"))
	for _, tool := range Tools() {
		b.prompt.Tools = append(b.prompt.Tools, tool.Name)
	}
}

func hash(prompt *generatorv1.Prompt) string {
	parts := []string{strings.Join(prompt.GetTools(), ",")}
	for _, message := range prompt.GetMessages() {
		parts = append(parts, message.GetRole(), message.GetContent(), message.GetToolCallId(), fmt.Sprint(len(message.GetToolCalls())))
		for _, call := range message.GetToolCalls() {
			parts = append(parts, call.GetId(), call.GetName(), call.GetArguments())
		}
	}
	return digest(parts)
}

// digest hashes each part after its length, so that no two lists share a hash.
func digest(parts []string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
