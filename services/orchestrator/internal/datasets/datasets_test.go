package datasets_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
)

func TestTasksAreSearchedAndPaged(t *testing.T) {
	client := orchestratorv1.NewDatasetServiceClient(meshtest.Start(t, nil).API())
	var ids []string
	for token, more := "", true; more; more = token != "" {
		page, err := client.ListTasks(t.Context(), &orchestratorv1.ListTasksRequest{Dataset: "builtin", Query: "SPLIT_", PageSize: 1, PageToken: token})
		require.NoError(t, err)
		require.EqualValues(t, 2, page.GetTotal())
		ids, token = append(ids, page.GetTasks()[0].GetId()), page.GetNextPageToken()
	}
	require.Equal(t, []string{"split_amount", "split_csv_line"}, ids)

	_, err := client.ListTasks(t.Context(), &orchestratorv1.ListTasksRequest{Dataset: "builtin", PageToken: "-1"})
	require.Equal(t, codes.InvalidArgument, status.Code(err))
}

// TestTheDocumentedTasks runs the commands on the rows that docs/datasets.md shows.
func TestTheDocumentedTasks(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "datasets.md"))
	require.NoError(t, err)
	_, rows, _ := strings.Cut(string(page), "```json\n")
	rows, _, _ = strings.Cut(rows, "```")
	settings, file := meshtest.Settings(t, nil), filepath.Join(t.TempDir(), "tasks.jsonl")
	datasets := func(content string, args ...string) (int, string) {
		require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
		var out bytes.Buffer
		exit := cli.Run(t.Context(), append([]string{"datasets"}, args...), cli.Process{Stdout: &out, Stderr: io.Discard, Settings: settings})
		return exit, out.String()
	}

	exit, out := datasets(rows, "check", file)
	require.Zero(t, exit, out)
	require.Contains(t, out, "References that pass: 2 of 2")

	exit, out = datasets(strings.Replace(rows, "2 * x", "abs(2 * x)", 1), "check", file)
	require.Equal(t, 1, exit)
	require.Contains(t, out, "double: the reference fails the hidden tests")

	exit, out = datasets(rows, "show", file, "double")
	require.Zero(t, exit)
	require.Contains(t, out, "assert double(1) == 2")
	require.NotContains(t, out, "-8")

	exit, _ = datasets(rows+"{", "check", file)
	require.Equal(t, 2, exit)
}
