package audit

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rules"
	"github.com/assay/assay/services/orchestrator/internal/engine"
	"github.com/assay/assay/services/orchestrator/internal/export"
)

// maxOfflineBytes keeps one run's events within a message to Evidence.
const maxOfflineBytes = 240 << 20

// checkChain has Evidence check the hashes, and then looks at what they can't show.
func (r *runAudit) checkChain(ctx context.Context) error {
	r.count(checkChain, len(r.Events))
	breaks, err := r.breaks(ctx)
	if err != nil {
		return err
	}
	for _, b := range breaks {
		file := export.EventsFile
		if b.GetSeq() == 0 {
			file = export.EntryFile
		}
		r.findIn(checkChain, r.Dir+file, &export.Event{Event: &evidencev1.Event{Seq: b.GetSeq(), Key: b.GetKey()}}, "%s", b.GetReason())
	}

	// A queued run is taken up before its first step.
	waiting := false
	for i, event := range r.Events {
		_, isCreation := event.Message.(*orchestratorv1.RunCreated)
		switch {
		case event.Unreadable != nil:
			r.find(checkChain, event, "%v", event.Unreadable)
		case r.byKey[event.GetKey()] != nil:
			r.find(checkChain, event, "event %d has the same key", r.byKey[event.GetKey()].GetSeq())
		case isCreation != (i == 0):
			r.find(checkChain, event, "the first event, and no other, must create the run")
		case waiting && !engine.IsBookkeeping(event.GetKey(), event.Message):
			r.find(checkChain, event, "the event in which the run began is missing before this one")
			waiting = false
		}
		if r.byKey[event.GetKey()] = event; event.GetStatus() != nil {
			waiting = i == 0 && event.GetStatus().GetState() == corev1.RunState_RUN_STATE_QUEUED
		}
	}
	if state := r.Entry.GetStatus().GetState(); r.Dir == "" && (state == corev1.RunState_RUN_STATE_QUEUED || state == corev1.RunState_RUN_STATE_RUNNING) {
		r.skip("the run has not ended, so only its record so far was checked")
	}
	return nil
}

func (r *runAudit) breaks(ctx context.Context) ([]*evidencev1.ChainBreak, error) {
	check := func(events []*evidencev1.Event) ([]*evidencev1.ChainBreak, error) {
		reply, err := r.engine.Evidence.CheckChain(ctx, &evidencev1.CheckChainRequest{Run: r.Entry, Events: events, Offline: r.folder != nil})
		return reply.GetBreaks(), err
	}
	if r.folder == nil {
		return check(nil)
	}
	size, redacted := 0, map[int32]bool{}
	for _, event := range r.Events {
		size += proto.Size(event.Event)
		if event.Redacted && r.folder.Manifest.Withheld {
			redacted[event.GetSeq()] = true
			r.result.RedactedEvents++
		}
	}
	if size > maxOfflineBytes {
		r.skip("run %s has over %d MiB of events, too much to check its chain from an export; audit the stored run", r.Entry.GetId(), maxOfflineBytes>>20)
		return nil, nil
	}
	breaks, err := check(r.Raw())
	if err == nil && len(breaks) > 0 {
		var fewer []*evidencev1.ChainBreak
		if fewer, err = check(r.Respelled()); len(fewer) < len(breaks) {
			breaks = fewer
		}
	}
	return slices.DeleteFunc(breaks, func(b *evidencev1.ChainBreak) bool {
		return b.GetKind() == evidencev1.BreakKind_BREAK_KIND_EDITED && redacted[b.GetSeq()]
	}), err
}

// checkFamily audits the run's children, and what the run says of them and of its use of models.
func (r *runAudit) checkFamily(ctx context.Context) error {
	completions := map[string]*export.Event{}
	least := &corev1.Usage{}
	costUnknown := false
	for _, call := range export.Each[*orchestratorv1.ModelCall](r.Record) {
		costUnknown = costUnknown || r.rules >= rules.Second && !call.GetResponse().GetPriced()
		engine.AddUsage(least, call.GetResponse().GetUsage())
	}
	for event, completed := range export.Each[*orchestratorv1.ChildCompleted](r.Record) {
		completions[completed.GetRunId()] = event
		costUnknown = costUnknown || completed.GetCostUnknown()
		engine.AddUsage(least, completed.GetUsage())
	}
	trials := r.newTrialAudit()
	unfinished := false
	err := r.source.children(ctx, r.Record, func(child *export.Record) error {
		id := child.Entry.GetId()
		if child.Entry.GetParentId() != r.Entry.GetId() {
			r.findIn(checkChain, child.Dir+export.EntryFile, nil, "run %s is not a child of this run", id)
		}
		if event := completions[id]; event != nil {
			recorded := event.Message.(*orchestratorv1.ChildCompleted)
			view := child.View()
			derived := &orchestratorv1.ChildCompleted{
				RunId: id, Head: child.Entry.GetHead(), Usage: view.GetUsage(), CostUnknown: view.GetCostUnknown(), AnsweringModels: recorded.GetAnsweringModels(),
			}
			if r.rules >= rules.Second {
				derived.Seconds = view.GetSeconds()
			}
			r.compare(checkChain, event, "", recorded, derived, "the child's own record gives")
		} else {
			unfinished = true
		}
		delete(completions, id)
		trials.child(child)
		return r.run(ctx, child)
	})
	for _, id := range slices.Sorted(maps.Keys(completions)) {
		r.find(checkChain, completions[id], "the child run %s is missing", id)
	}
	trials.finish()

	// What a child used before a system failure is counted only if this run was there to see it.
	if event, stopped := export.Last[*orchestratorv1.RunStopped](r.Record); r.Completed() && !unfinished {
		r.compare(checkMetrics, event, "", &orchestratorv1.RunStopped{Usage: stopped.GetUsage(), CostUnknown: stopped.GetCostUnknown()},
			&orchestratorv1.RunStopped{Usage: least, CostUnknown: costUnknown}, "the model calls add up to")
	}
	return err
}
