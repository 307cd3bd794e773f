package export

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/experiment"
	"github.com/assay/assay/services/orchestrator/internal/report"
)

// Copy is a file that is derived from the record, for people to read. An audit derives it again.
type Copy struct {
	Path    string
	Content []byte
	// Event is where it comes from, if that is one event.
	Event *Event
	// Worded marks a file whose wording may change from one version of Assay to the next.
	Worded bool
}

// Copies returns the run's settings, result, prompts, replies, code and reports as files of their own.
func (r *Record) Copies() ([]Copy, error) {
	var copies []Copy
	add := func(path string, content []byte, event *Event) {
		copies = append(copies, Copy{Path: r.Dir + path, Content: content, Event: event})
	}
	created, _ := Last[*orchestratorv1.RunCreated](r)
	stopped, _ := Last[*orchestratorv1.RunStopped](r)
	for _, part := range []struct {
		path    string
		message proto.Message
		event   *Event
	}{{"settings.json", r.Spec(), created}, {"result.json", r.Result(), stopped}} {
		if part.message != nil {
			content, err := indentedJSON(part.message)
			if err != nil {
				return nil, err
			}
			add(part.path, content, part.event)
		}
	}
	for event, call := range Each[*orchestratorv1.ModelCall](r) {
		add(strings.TrimPrefix(r.PromptFile(event), r.Dir), []byte(PromptText(call.GetResponse().GetPrompt())), event)
		add(callsDir+eventName(event)+".reply.txt", []byte(call.GetResponse().GetReply()), event)
		if code := call.GetResponse().GetAnswer().GetCode(); code != "" {
			add(codeDir+eventName(event)+".py", []byte(code), event)
		}
	}
	reports, err := r.reports()
	for _, file := range reports {
		copies = append(copies, Copy{Path: r.Dir + file.GetPath(), Content: file.GetContent(), Worded: true})
	}
	return copies, err
}

func eventName(event *Event) string {
	return fmt.Sprintf("%04d-%s", event.GetSeq(), fileName(event.GetKey()))
}

// PromptFile returns the path of the copy of a model call's prompt.
func (r *Record) PromptFile(call *Event) string {
	return r.Dir + callsDir + eventName(call) + ".prompt.txt"
}

// PromptText lays a prompt out as it is copied.
func PromptText(prompt *generatorv1.Prompt) string {
	var b strings.Builder
	for _, message := range prompt.GetMessages() {
		fmt.Fprintf(&b, "=== %s\n%s\n", message.GetRole(), message.GetContent())
		for _, call := range message.GetToolCalls() {
			fmt.Fprintf(&b, "--- %s %s\n", call.GetName(), call.GetArguments())
		}
	}
	return b.String()
}

// SuiteCopies returns a suite's test files, which its JSON holds in base64.
func SuiteCopies(ref string, suite *verifierv1.Suite) []Copy {
	var copies []Copy
	for i, file := range suite.GetFiles().GetFiles() {
		// The extension keeps pytest, and the audit's own upload, from treating it as anything but text.
		copies = append(copies, Copy{Path: fmt.Sprintf("%s%s/%d-%s.txt", suitesDir, ref, i+1, fileName(file.GetPath())), Content: file.GetContent()})
	}
	return copies
}

// reports returns the README of the exported run and, for a completed experiment, the files that `eval` writes.
func (r *Record) reports() ([]*corev1.File, error) {
	if r.Dir != "" {
		return nil, nil
	}
	files := []*corev1.File{{Path: "README.md", Content: r.readme()}}
	spec, isExperiment := r.Spec().(*orchestratorv1.EvalSpec)
	result, hasMetrics := r.Result().(*orchestratorv1.EvalResult)
	if !isExperiment || !hasMetrics {
		return files, nil
	}
	plan, err := experiment.Plan(spec.GetSettings())
	if err != nil {
		return nil, err
	}
	byKey := map[string]*orchestratorv1.TrialScored{}
	for event, scored := range Each[*orchestratorv1.TrialScored](r) {
		byKey[event.GetKey()] = scored
	}
	_, created := Last[*orchestratorv1.RunCreated](r)
	x := report.Experiment{Run: r.View(), Spec: spec, Metrics: result.GetMetrics(), Rules: engine.RulesOf(created)}
	for _, trial := range plan {
		if scored := byKey[trial.ScoredKey()]; scored != nil {
			x.Trials = append(x.Trials, scored)
		}
	}
	more, err := report.Files(x)
	return append(files, more...), err
}

//go:embed layout.md
var layout string

func (r *Record) readme() []byte {
	run := r.View()
	word := func(value fmt.Stringer, prefix string) string {
		return strings.ToLower(strings.TrimPrefix(value.String(), prefix))
	}
	var b bytes.Buffer
	// The indent makes a block of code, in which a subject or a message stays text.
	field := func(name, value string) {
		fmt.Fprintf(&b, "    %-8s %s\n", name, strings.Join(strings.Fields(value), " "))
	}
	b.WriteString("# The record of an Assay run\n\n")
	if result, ok := r.Result().(*orchestratorv1.EvalResult); ok {
		for _, notice := range result.GetMetrics().GetNotices() {
			field("notice", notice)
		}
	}
	field("run", run.GetId())
	field("flow", run.GetKind())
	field("subject", run.GetSubject())
	field("state", word(run.GetState(), "RUN_STATE_"))
	if run.GetVerdict() != corev1.Verdict_VERDICT_UNSPECIFIED {
		field("verdict", word(run.GetVerdict(), "VERDICT_"))
	}
	field("outcome", run.GetMessage())
	if run.GetAssurance() != "" {
		field("assurance", run.GetAssurance())
	}
	for _, caveat := range run.GetCaveats() {
		field("caveat", caveat)
	}
	field("created", run.GetCreatedAt().AsTime().Format(time.RFC3339))
	field("version", run.GetVersion())
	field("head", r.Entry.GetHead())
	b.WriteString("\n" + layout)
	// An audit compares this text, so it stays as it was for the runs that an earlier release could export.
	if spec, ok := r.Spec().(interface{ GetProject() *corev1.Project }); ok && spec.GetProject() != nil {
		b.WriteString("`blobs/` has the project's tree, its files and the reports of its tests, by hash.\n")
	}
	return b.Bytes()
}
