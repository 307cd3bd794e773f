package cli

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/problemtext"
)

//go:embed demo_search.yaml
var demoSearches []byte

type demoProgram struct{ Notes, Code string }

// searchProblems shows false claims being refused, and then a search that improves.
func (d *demo) searchProblems(ctx context.Context) error {
	var programs struct{ Refusals, Improvement []demoProgram }
	if err := yaml.Unmarshal(demoSearches, &programs); err != nil {
		return err
	}
	problem := &verifierv1.ProblemSource{Builtin: "knapsack"}

	d.begin("False claims and bad artifacts are refused", "Each program must leave a solution to a knapsack. Assay loads that file and recomputes its value.")
	if _, err := d.scriptedSearch(ctx, problem, programs.Refusals, len(programs.Refusals), 1); err != nil {
		return err
	}

	d.begin("A search improves", "Drafts, improvements of the best so far, and a fix. Only recomputed values steer it.")
	search, err := d.scriptedSearch(ctx, problem, programs.Improvement, 2, len(programs.Improvement)-1)
	if err != nil {
		return err
	}
	best, err := orchestratorv1.NewSearchServiceClient(d.conn).GetSearchCandidate(ctx, &orchestratorv1.GetSearchCandidateRequest{
		RunId: search.GetRun().GetId(), CandidateId: search.GetResult().GetBestId(),
	})
	if err != nil {
		return err
	}
	replayed, err := orchestratorv1.NewArtifactServiceClient(d.conn).Replay(ctx, &orchestratorv1.ReplayRequest{Record: best.GetRecord(), Problem: problem})
	if err != nil {
		return err
	}
	if !replayed.GetReproducible() {
		return status.Error(codes.Internal, "the best candidate's record should have replayed: run `assay doctor`")
	}
	d.say("  Its record replays as REPRODUCIBLE.\n")
	return nil
}

// scriptedSearch runs and shows a search whose replies are programs, of which so many should be feasible.
func (d *demo) scriptedSearch(ctx context.Context, problem *verifierv1.ProblemSource, programs []demoProgram, drafts, feasible int) (*orchestratorv1.GetSearchResponse, error) {
	script := map[string]string{}
	for i, program := range programs {
		script[fmt.Sprintf("c%d/write", i+1)] = program.Notes + "\n\n```python\n" + program.Code + "```\n"
	}
	client := orchestratorv1.NewSearchServiceClient(d.conn)
	started, err := client.StartSearch(ctx, &orchestratorv1.StartSearchRequest{Problem: problem, Settings: &orchestratorv1.SearchSettings{
		Candidates: int32(len(programs)), Drafts: int32(drafts), Parallel: 1, Model: &generatorv1.ModelOptions{Script: script},
	}})
	if err != nil {
		return nil, err
	}
	run, err := d.follow(ctx, d.conn, started.GetRun().GetId(), func(string, proto.Message) {}, &orchestratorv1.SearchSeed{})
	if err != nil {
		return nil, err
	}
	search, err := client.GetSearch(ctx, &orchestratorv1.GetSearchRequest{RunId: run.GetId()})
	if err != nil {
		return nil, err
	}
	for _, c := range search.GetCandidates() {
		outcome := "rejected: " + strings.TrimPrefix(c.GetReasons()[0], "the artifact is refused: ")
		if c.GetVerdict() == corev1.Verdict_VERDICT_ACCEPTED {
			outcome = problemtext.Score(search.GetSpec().GetProblem().GetJudge(), c.GetObservations())
		}
		d.say("  %s  %-10s  %-26s %s\n", c.GetId(), word(c.GetMove())+" "+c.GetParentId(), c.GetNotes(), safeLine(outcome, 100))
	}
	d.end(run)
	if got := int(search.GetResult().GetFeasible()); got != feasible {
		return nil, status.Errorf(codes.Internal, "%d candidates should have been feasible, not %d: run `assay doctor`, and see `assay show %d --full`", feasible, got, run.GetNumber())
	}
	return search, nil
}
