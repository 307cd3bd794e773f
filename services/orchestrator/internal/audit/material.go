package audit

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkMaterial holds the run's tasks and suites to their hashes, and searches its prompts for their private parts.
func (r *runAudit) checkMaterial(ctx context.Context) error {
	tasks, visibility := r.Refs()
	suites := slices.Sorted(maps.Keys(visibility))
	material, err := r.source.material(ctx, tasks, suites)
	if err != nil {
		return err
	}
	withheld := r.folder != nil && r.folder.Manifest.Withheld
	for _, ref := range tasks {
		if material.GetTasks()[ref] == nil && !withheld {
			r.findIn(checkFiles, export.TaskFile(ref), nil, "the task %s is missing", ref)
		}
	}
	for _, ref := range suites {
		if material.GetSuites()[ref] == nil && (!withheld || isOpen(visibility[ref])) {
			r.findIn(checkFiles, export.SuiteFile(ref), nil, "the suite %s is missing", ref)
		}
	}
	if err := r.checkHashes(ctx, material); err != nil {
		return err
	}
	if withheld {
		r.supplyWithheld(ctx, material, tasks, suites)
	}
	for ref, stored := range material.GetTasks() {
		r.tasks[ref] = stored.GetTask()
	}
	r.checkViews(material)
	// A line that the missing part shows publicly could pass for a leak.
	if withheld && !hasAll(material, tasks, suites) {
		return nil
	}
	return r.checkLeaks(ctx, material)
}

// checkViews compares what the frozen settings say of a task or suite with the thing itself.
func (r *runAudit) checkViews(material *verifierv1.Material) {
	created, _ := export.Last[*orchestratorv1.RunCreated](r.Record)
	export.Walk(r.Spec(), func(message proto.Message) {
		switch view := message.(type) {
		case *corev1.Task:
			if stored := material.GetTasks()[view.GetRef()].GetTask(); stored != nil {
				stored = proto.CloneOf(stored)
				stored.Ref = view.GetRef()
				r.compare(checkSettings, created, "spec.task", view, stored, "the task of that hash has")
			}
		case *corev1.SuiteRef:
			if suite := material.GetSuites()[view.GetRef()]; suite != nil && suite.GetVisibility() != view.GetVisibility() {
				r.find(checkSettings, created, "the suite %s is not as visible as the settings say", suite.GetName())
			}
		}
	})
}

func (r *runAudit) checkHashes(ctx context.Context, material *verifierv1.Material) error {
	check := func(ref, file string, one *verifierv1.Material) error {
		if r.checkedRefs[ref] {
			return nil
		}
		r.checkedRefs[ref] = true
		r.count(checkFiles, 1)
		if r.folder == nil {
			return nil // Evidence checks a blob's hash whenever it reads one.
		}
		r.compareCopies(export.SuiteCopies(ref, one.GetSuites()[ref]))
		reply, err := r.engine.Tasks.FindLeaks(ctx, &verifierv1.FindLeaksRequest{Material: one})
		if rpc.IsBadInput(err) || len(reply.GetAlteredRefs()) > 0 {
			r.findIn(checkFiles, file, nil, "its content does not match the hash that the record knows it by")
			return nil
		}
		return err
	}
	for ref, task := range sorted(material.GetTasks()) {
		if err := check(ref, export.TaskFile(ref), &verifierv1.Material{Tasks: map[string]*verifierv1.StoredTask{ref: task}}); err != nil {
			return err
		}
	}
	for ref, suite := range sorted(material.GetSuites()) {
		if err := check(ref, export.SuiteFile(ref), &verifierv1.Material{Suites: map[string]*verifierv1.Suite{ref: suite}}); err != nil {
			return err
		}
	}
	return nil
}

func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func (r *runAudit) checkLeaks(ctx context.Context, material *verifierv1.Material) error {
	if len(material.GetTasks())+len(material.GetSuites()) == 0 {
		return nil
	}
	type place struct {
		event *export.Event
		file  string
	}
	var (
		places  []place
		written []string
	)
	request := &verifierv1.FindLeaksRequest{Material: material, PublicTexts: publicTexts(r.Spec())}
	for _, event := range r.Events {
		if call, ok := event.Message.(*orchestratorv1.ModelCall); ok {
			r.count(checkLeaks, 1)
			texts := map[string]string{r.Dir + export.EventsFile: export.PromptText(call.GetResponse().GetPrompt())}
			if r.folder != nil {
				// A copy that differs is a finding already; this says what was put in it.
				if content, _ := r.folder.File(r.PromptFile(event)); string(content) != texts[r.Dir+export.EventsFile] {
					texts[r.PromptFile(event)] = strings.ToValidUTF8(string(content), "")
				}
			}
			for file, text := range sorted(texts) {
				places = append(places, place{event, file})
				request.Prompts = append(request.Prompts, &verifierv1.Prompt{Text: text, ModelTexts: written})
			}
		}
		written = append(written, modelTexts(event.Message)...)
	}
	if len(places) == 0 {
		return nil
	}
	reply, err := r.engine.Tasks.FindLeaks(ctx, request)
	if r.refused(checkLeaks, nil, err) {
		return nil
	}
	for _, leak := range reply.GetLeaks() {
		at := places[leak.GetPrompt()]
		r.findIn(checkLeaks, at.file, at.event, "line %d of the prompt holds private content from %s: %q", leak.GetLine(), leak.GetOrigin(), leak.GetExcerpt())
	}
	return err
}

// publicTexts returns what a user gave a flow to show to the model, outside any stored task.
func publicTexts(spec proto.Message) []string {
	switch spec := spec.(type) {
	case *orchestratorv1.AskSpec:
		texts := []string{spec.GetQuestion()}
		for _, kept := range spec.GetKept() {
			texts = append(append(texts, kept.GetCode()), kept.GetChecks()...)
		}
		return texts
	case *orchestratorv1.ReviewSpec:
		if task := spec.GetTask(); task.GetRef() == "" {
			return append([]string{spec.GetCode(), task.GetSpec(), task.GetStarter()}, task.GetVisibleTests()...)
		}
	}
	return nil
}

// modelTexts returns what a model wrote in an event, or what its code gave on tests that are no secret.
func modelTexts(message proto.Message) []string {
	var texts []string
	switch message := message.(type) {
	case *orchestratorv1.ModelCall:
		answer := message.GetResponse().GetAnswer()
		texts = append(texts, message.GetResponse().GetReply(), answer.GetCode())
		for _, call := range answer.GetToolCalls() {
			texts = append(texts, call.GetArguments())
		}
	case *orchestratorv1.Verification:
		for _, execution := range message.GetExecutions() {
			if !isOpen(execution.GetSuite().GetVisibility()) {
				continue
			}
			detail := execution.GetDetail()
			texts = append(texts, detail.GetMessage(), detail.GetStdout(), detail.GetStderr())
			for _, test := range detail.GetTests() {
				texts = append(texts, test.GetActual(), test.GetMessage())
			}
		}
	}
	return texts
}
