package score_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"google.golang.org/grpc"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
)

// stalling is a Verifier that does so many samples, and then waits for its caller to go.
type stalling struct {
	verifierv1.VerifierServiceClient
	allowed chan struct{}
}

func (v stalling) Verify(ctx context.Context, request *verifierv1.VerifyRequest, options ...grpc.CallOption) (grpc.ServerStreamingClient[verifierv1.VerifyResponse], error) {
	select {
	case <-v.allowed:
		return v.VerifierServiceClient.Verify(ctx, request, options...)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestTheSameRequestGoesOnWhereItStopped(t *testing.T) {
	s := newScorer(t)
	allowed := make(chan struct{}, 100)
	s.verifier.VerifierServiceClient = stalling{s.verifier.VerifierServiceClient, allowed}
	conn, err := rpc.Dial(s.address)
	require.NoError(t, err)
	defer conn.Close()
	var samples string
	for i := range 9 {
		samples += fmt.Sprintf(`{"task_id": "T/1", "completion": "    return %d - a + 0 * %d"}`+"\n", i%2, i)
	}
	// attempt lets some more samples run, and goes away once they are done.
	attempt := func(more int, until int32, restart bool) (rows []string, last *orchestratorv1.ScoreResponse) {
		for range more {
			allowed <- struct{}{}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stream, err := orchestratorv1.NewScoreServiceClient(conn).Score(ctx, &orchestratorv1.ScoreRequest{
			Samples: &corev1.File{Path: "s", Content: []byte(samples)}, Workers: 1, Restart: restart,
			Dataset: &verifierv1.DatasetSource{Files: []*corev1.File{{Path: "t", Content: []byte(gradetest.Tasks)}}},
		})
		require.NoError(t, err)
		for last.GetSummary() == nil && (until == 9 || last.GetDone() < until) {
			last, err = stream.Recv()
			require.NoError(t, err)
			for _, result := range last.GetResults() {
				rows = append(rows, result.GetRow())
			}
		}
		cancel()
		require.Eventually(t, func() bool {
			running, err := s.engine.Evidence.ListRuns(t.Context(), &evidencev1.ListRunsRequest{
				Filter: &evidencev1.RunFilter{States: []corev1.RunState{corev1.RunState_RUN_STATE_RUNNING}},
			})
			return err == nil && len(running.GetRuns()) == 0
		}, time.Minute, 10*time.Millisecond, "a run whose caller has gone must not stay running")
		return rows, last
	}
	attempt(3, 3, false)
	attempt(2, 5, false)
	rows, continued := attempt(4, 9, false)
	require.EqualValues(t, 5, continued.GetKept())
	require.EqualValues(t, 1, continued.GetRun().GetNumber())

	undisturbed, fresh := attempt(9, 9, false)
	require.Equal(t, undisturbed, rows)
	require.Zero(t, fresh.GetKept())
	require.Equal(t, fresh.GetSummary().String(), continued.GetSummary().String())

	attempt(3, 3, false)
	_, restarted := attempt(9, 9, true)
	require.Zero(t, restarted.GetKept())
	runs, err := s.engine.Evidence.ListRuns(t.Context(), &evidencev1.ListRunsRequest{})
	require.NoError(t, err)
	require.Len(t, runs.GetRuns(), 4)
}

func TestLiveCodeBenchSamplesInAWindow(t *testing.T) {
	const task = `{"question_id": "%s", "question_content": "x", "contest_date": "%s", "public_test_cases": [{"input": "", "output": "1"}]}` + "\n"
	gradetest.Folder(t, map[string]string{
		"tasks.jsonl": fmt.Sprintf(task+task, "old", "2023-01-01", "new", "2025-01-01"),
		"samples.json": `[{"question_id": "old", "code_list": ["print(1)"]},
			{"question_id": "new", "code_list": ["print(1)", "print(2)"], "graded_list": [true, false]}]`,
	})
	settings := meshtest.Settings(t, nil)
	exit, stdout, stderr := gradetest.Assay(t, settings, strings.Fields("score samples.json --dataset tasks.jsonl --start-date 2024-01-01 --out out.jsonl")...)
	require.Zero(t, exit, stderr)
	require.Contains(t, stdout, "1 samples are not scored")
	out, err := os.ReadFile("out.jsonl")
	require.NoError(t, err)
	result := scored{out: string(out)}
	require.Equal(t, []any{"new", "new"}, result.column(t, "task_id"))
	require.Equal(t, []any{true, false}, result.column(t, "passed"))
	require.Equal(t, result.column(t, "graded"), result.column(t, "passed"))
	exit, stdout, _ = gradetest.Assay(t, settings, "audit", "1")
	require.Zero(t, exit, stdout)
}
