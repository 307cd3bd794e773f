package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/mesh"
	"github.com/assay/assay/services/judge/internal/selection"
)

// pool is one task's samples: what the Judge saw of each, and whether it passed the hidden tests.
type pool struct {
	taskID   string
	evidence []selection.Evidence
	correct  []bool
}

func readRuns(ctx context.Context, ids []string) ([][]pool, error) {
	settings, err := config.Load(".env")
	if err != nil {
		return nil, err
	}
	system, err := mesh.Start(settings, zap.NewNop(), mesh.Services())
	if err != nil {
		return nil, err
	}
	defer system.Close()
	runs := make([][]pool, len(ids))
	for i, id := range ids {
		if runs[i], err = readRun(ctx, orchestratorv1.NewRunServiceClient(system.Conn(mesh.Orchestrator)), id); err != nil {
			return nil, fmt.Errorf("run %s: %w", id, err)
		}
	}
	return runs, nil
}

func readRun(ctx context.Context, runs orchestratorv1.RunServiceClient, id string) ([]pool, error) {
	stream, err := runs.WatchRun(ctx, &orchestratorv1.WatchRunRequest{RunId: id, Types: []string{
		string(proto.MessageName(&orchestratorv1.Judgement{})), string(proto.MessageName(&orchestratorv1.TaskTally{})),
	}})
	if err != nil {
		return nil, err
	}
	judgements, pools := map[string]*orchestratorv1.Judgement{}, map[string]pool{}
	for {
		update, err := stream.Recv()
		if errors.Is(err, io.EOF) || update.GetRun() != nil {
			break
		}
		if err != nil {
			return nil, err
		}
		payload, err := update.GetEvent().GetPayload().UnmarshalNew()
		if err != nil {
			return nil, err
		}
		switch event := payload.(type) {
		case *orchestratorv1.Judgement:
			judgements[event.GetRequest().GetTaskId()] = event
		case *orchestratorv1.TaskTally:
			if judgement := judgements[event.GetTaskId()]; judgement != nil {
				pools[event.GetTaskId()] = poolOf(judgement, event)
			}
		}
	}
	if len(pools) == 0 {
		return nil, errors.New("it is not a run of `assay score --select confidence`")
	}
	var sorted []pool
	for _, taskID := range slices.Sorted(maps.Keys(pools)) {
		sorted = append(sorted, pools[taskID])
	}
	return sorted, nil
}

func poolOf(judgement *orchestratorv1.Judgement, tally *orchestratorv1.TaskTally) pool {
	p := pool{taskID: tally.GetTaskId()}
	for i, entrant := range judgement.GetRequest().GetEntrants() {
		sample := tally.GetSamples()[i]
		if sample.GetFailureKind() == corev1.FailureKind_FAILURE_KIND_SYSTEM {
			continue
		}
		observations := map[string]*corev1.Observation{}
		for _, observation := range entrant.GetObservations() {
			observations[observation.GetName()] = observation
		}
		p.evidence = append(p.evidence, selection.EvidenceIn(observations))
		p.correct = append(p.correct, sample.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED)
	}
	return p
}
