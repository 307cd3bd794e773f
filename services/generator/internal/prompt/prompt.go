// Package prompt renders turns from template files. Equal turns give equal prompts, which is what
// lets an audit render a recorded turn again and compare hashes.
package prompt

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"text/template"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	"github.com/assay/assay/services/internal/language/python"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/rules"
)

//go:embed templates
var files embed.FS

// ReviewSchema is the JSON schema of a review, for endpoints that can hold a model to one.
//
//go:embed templates/review.schema.json
var ReviewSchema []byte

// ChangeReviewSchema is that of the review of a change.
//
//go:embed templates/review_change.schema.json
var ChangeReviewSchema []byte

// Set is the templates of one version of the rules.
type Set struct {
	// sources holds each file by name.
	sources   map[string]string
	templates *template.Template
}

// For returns the templates of a version.
func For(version rules.Version) *Set { return sets[version-1]() }

var sets = func() (all []func() *Set) {
	for version := rules.First; version <= rules.Current; version++ {
		all = append(all, sync.OnceValue(func() *Set { return load(files, version) }))
	}
	return all
}()

// load reads templates/, and then undoes the changes of later versions: templates/until-N holds the
// files that version N had, and N+1 changed.
func load(tree fs.FS, version rules.Version) *Set {
	set := &Set{sources: map[string]string{}, templates: template.New("").Funcs(functions())}
	// Reading an embedded tree can't fail.
	names, _ := fs.Glob(tree, "templates/*.*")
	for until := rules.Current; until >= version; until-- {
		older, _ := fs.Glob(tree, fmt.Sprintf("templates/until-%d/*", until))
		names = append(names, older...)
	}
	for _, name := range names {
		text, _ := fs.ReadFile(tree, name)
		// A checkout on Windows may have changed the line ends, which must not change a hash.
		set.sources[path.Base(name)] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	for name, text := range set.sources {
		if path.Ext(name) == ".tmpl" {
			template.Must(set.templates.New(name).Parse(text))
		}
	}
	return set
}

// Text renders one template as it is written, for words that become part of a turn.
func (s *Set) Text(name string, data any) (string, error) {
	var text strings.Builder
	err := s.templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

// Tool is a function that a model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// toolsFile names the file that describes a turn's tools.
func toolsFile(turn *generatorv1.Turn) string {
	if turn.GetEditProject() != nil {
		return "project_tools.json"
	}
	return "tools.json"
}

// Tools returns the tools of a turn's loop.
func Tools(turn *generatorv1.Turn) (tools []Tool) {
	if err := json.Unmarshal([]byte(For(rules.Current).sources[toolsFile(turn)]), &tools); err != nil {
		panic(err)
	}
	return tools
}

// Render returns the prompt for a turn. An error is a mistake in the turn.
func (s *Set) Render(turn *generatorv1.Turn) (*generatorv1.Prompt, error) {
	message := turn.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("kind"))
	if kind == nil {
		return nil, errors.New("the turn has no kind")
	}
	for _, feedback := range []*generatorv1.Feedback{turn.GetRepair().GetFeedback(), turn.GetHypothesize().GetFeedback()} {
		// The message leaves the name out, since it is the very thing that must not travel.
		if name := feedback.GetPrivateFailure().GetBuiltinException(); name != "" && !python.IsBuiltinException(name) {
			return nil, errors.New("private_failure.builtin_exception is not the name of a built-in exception")
		}
	}
	name := cmp.Or(turn.GetSearch().GetArtifact().GetLanguage(), turn.GetReviewChange().GetLanguage())
	if withTask, ok := message.Get(kind).Message().Interface().(interface{ GetTask() *corev1.Task }); ok {
		name = withTask.GetTask().GetLanguage()
	}
	s, err := s.In(name)
	if err != nil {
		return nil, errors.New(rpc.Message(err))
	}
	b := builder{set: s, prompt: &generatorv1.Prompt{Template: string(kind.Name())}, sources: []string{s.sources["parts.tmpl"]}}
	data := message.Get(kind).Message().Interface()
	if artifact := turn.GetSearch().GetArtifact(); artifact != nil {
		search := proto.CloneOf(turn.GetSearch())
		search.Contract, b.err = s.Text("contract.tmpl", artifact)
		data = search
	}
	b.ask(b.prompt.Template, data)
	if loop := turn.GetUseTools(); loop != nil {
		b.addRounds(turn, loop, "no_more_tools")
	}
	if loop := turn.GetEditProject(); loop != nil && !loop.GetInFolder() {
		b.addRounds(turn, loop, "no_more_project_tools")
	}
	if retry := turn.GetRetry(); retry != nil {
		b.add(&generatorv1.Message{Role: "assistant", Content: clip(retry.GetReply(), 4000)})
		b.ask("retry", retry)
	}
	b.prompt.TemplateHash, b.prompt.Hash = digest(b.sources), hash(b.prompt)
	return b.prompt, b.err
}

type builder struct {
	set     *Set
	prompt  *generatorv1.Prompt
	sources []string
	err     error
}

func (b *builder) add(message *generatorv1.Message) {
	b.prompt.Messages = append(b.prompt.Messages, message)
}

func (b *builder) ask(name string, data any) {
	text, err := b.set.Text(name+".tmpl", data)
	b.err, b.sources = errors.Join(b.err, err), append(b.sources, b.set.sources[name+".tmpl"])
	b.add(&generatorv1.Message{Role: "user", Content: tidy(text)})
}

// A toolLoop is a kind of turn in which the model may call tools.
type toolLoop interface {
	GetRounds() []*generatorv1.ToolRound
	GetCallsLeft() int32
}

// addRounds adds the earlier turns, and then offers the tools, or says with the template last that none are left.
func (b *builder) addRounds(turn *generatorv1.Turn, loop toolLoop, last string) {
	for i, round := range loop.GetRounds() {
		if len(round.GetResults()) != len(round.GetCalls()) {
			b.err = fmt.Errorf("rounds[%d] must have one result for each call", i)
			return
		}
		b.add(&generatorv1.Message{Role: "assistant", Content: round.GetText(), ToolCalls: round.GetCalls(), ProviderFields: round.GetProviderFields()})
		for j, call := range round.GetCalls() {
			b.add(&generatorv1.Message{Role: "tool", Content: clip(round.GetResults()[j], 20_000), ToolCallId: call.GetId()})
		}
		if round.GetRefusal() != "" {
			b.ask("retry", &generatorv1.Retry{Reason: round.GetRefusal()})
		}
	}
	if loop.GetCallsLeft() == 0 {
		b.ask(last, loop)
		return
	}
	b.sources = append(b.sources, b.set.sources[toolsFile(turn)])
	for _, tool := range Tools(turn) {
		b.prompt.Tools = append(b.prompt.Tools, tool.Name)
	}
}

func hash(prompt *generatorv1.Prompt) string {
	parts := []string{strings.Join(prompt.GetTools(), ",")}
	for _, message := range prompt.GetMessages() {
		parts = append(parts, message.GetRole(), message.GetContent(), message.GetToolCallId(), fmt.Sprint(len(message.GetToolCalls())))
		for _, call := range message.GetToolCalls() {
			parts = append(parts, call.GetId(), call.GetName(), call.GetArguments())
			parts = appendIfSet(parts, call.GetProviderFields())
		}
		parts = appendIfSet(parts, message.GetProviderFields())
	}
	return digest(parts)
}

// appendIfSet keeps the hashes of prompts that were recorded before a part existed.
func appendIfSet(parts []string, part string) []string {
	if part == "" {
		return parts
	}
	return append(parts, part)
}

// digest hashes each part after its length, so that no two lists share a hash.
func digest(parts []string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
