package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/judge/internal/selection"
	"github.com/assay/assay/services/mesh"
)

// pool is one task's samples: what the Judge saw of each, and whether it passed the hidden tests.
type pool struct {
	// source is the subject of its run: a file and a data set.
	source, taskID string
	evidence       []selection.Evidence
	correct        []bool
}

func readRuns(ctx context.Context, ids []string) ([]pool, error) {
	settings, err := config.Load(".env")
	if err != nil {
		return nil, err
	}
	system, err := mesh.Start(settings, zap.NewNop(), mesh.Services())
	if err != nil {
		return nil, err
	}
	defer system.Close()
	var all []pool
	for _, id := range ids {
		pools, err := readRun(ctx, orchestratorv1.NewRunServiceClient(system.Conn(mesh.Orchestrator)), id)
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", id, err)
		}
		all = append(all, pools...)
	}
	// Sums round by their order, and runs record tasks as they happen to finish.
	compare := func(a, b pool) int { return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.taskID, b.taskID)) }
	slices.SortStableFunc(all, compare)
	// A file may have been scored in parts that overlap.
	return slices.CompactFunc(all, func(a, b pool) bool { return compare(a, b) == 0 }), nil
}

func readRun(ctx context.Context, runs orchestratorv1.RunServiceClient, id string) ([]pool, error) {
	found, err := runs.GetRun(ctx, &orchestratorv1.GetRunRequest{RunId: id})
	if err != nil {
		return nil, err
	}
	stream, err := runs.WatchRun(ctx, &orchestratorv1.WatchRunRequest{RunId: id, Types: []string{
		string(proto.MessageName(&orchestratorv1.Judgement{})), string(proto.MessageName(&orchestratorv1.TaskTally{})),
	}})
	if err != nil {
		return nil, err
	}
	var pools []pool
	judgements := map[string]*orchestratorv1.Judgement{}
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
				pools = append(pools, poolOf(found.GetRun().GetSubject(), judgement, event))
			}
		}
	}
	if len(pools) == 0 {
		return nil, errors.New("it is not a run of `assay score --select confidence`")
	}
	return pools, nil
}

func poolOf(source string, judgement *orchestratorv1.Judgement, tally *orchestratorv1.TaskTally) pool {
	p := pool{source: source, taskID: tally.GetTaskId()}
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
