package audit

import (
	"cmp"
	"context"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// checkCalls renders each prompt again from its inputs, and parses each reply again.
func (r *runAudit) checkCalls(ctx context.Context) error {
	for event, call := range export.Each[*orchestratorv1.ModelCall](r.Record) {
		if event.Redacted && r.folder != nil && r.folder.Manifest.Withheld && call.GetResponse().GetPrompt() == nil {
			r.skip("prompts that quote a project's files were withheld, so they and their replies were not checked")
			continue
		}
		if err := cmp.Or(r.checkPrompt(ctx, event, call), r.checkReply(ctx, event, call)); err != nil {
			return err
		}
	}
	return nil
}

func (r *runAudit) checkPrompt(ctx context.Context, event *export.Event, call *orchestratorv1.ModelCall) error {
	turn := cmp.Or(call.GetRequest().GetTurn(), &generatorv1.Turn{})
	rendered, err := r.engine.Generator.Render(ctx, &generatorv1.RenderRequest{RulesVersion: int32(r.rules), Turns: []*generatorv1.Turn{turn}})
	if r.refused(checkPrompts, event, err) {
		return nil
	}
	if err != nil {
		return err
	}
	r.compare(checkPrompts, event, "response.prompt", call.GetResponse().GetPrompt(), rendered.GetPrompts()[0], "its inputs render as")
	return nil
}

func (r *runAudit) checkReply(ctx context.Context, event *export.Event, call *orchestratorv1.ModelCall) error {
	response := call.GetResponse()
	parsed, err := r.engine.Generator.Parse(ctx, &generatorv1.ParseRequest{
		RulesVersion: int32(r.rules),
		Exchanges:    []*generatorv1.Exchange{{Turn: call.GetRequest().GetTurn(), Response: response}},
	})
	if r.refused(checkReplies, event, err) {
		return nil
	}
	if err != nil {
		return err
	}
	r.compare(checkReplies, event, "response", &generatorv1.Parsed{Answer: response.GetAnswer(), Failure: response.GetFailure()}, parsed.GetResults()[0], "the reply gives")
	return nil
}
