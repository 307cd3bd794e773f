package tasks_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/verifier/tasks"
)

// origin answers downloads in place of the network. With no content, it is out of reach.
type origin struct {
	content []byte
	asked   int
}

func (o *origin) RoundTrip(*http.Request) (*http.Response, error) {
	if o.asked++; o.content == nil {
		return nil, errors.New("no route to host")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(o.content))}, nil
}

func TestHumanEvalIsDownloadedCheckedAndCached(t *testing.T) {
	published, err := os.ReadFile(testenv.Data(t, "tasks/HumanEval.jsonl.gz"))
	require.NoError(t, err)
	evidence := evidencev1.NewEvidenceServiceClient(meshtest.Start(t, nil).Conn(mesh.Evidence))
	from, path := &origin{}, filepath.Join(t.TempDir(), "cache", "he.jsonl.gz")
	use := func() error {
		server := tasks.New(tasks.Config{HumanEvalPath: path, Client: &http.Client{Transport: from}}, evidence, nil, zap.NewNop())
		_, err := server.GetTask(t.Context(), &verifierv1.GetTaskRequest{TaskId: "HumanEval/0"})
		return err
	}

	err = use()
	require.Equal(t, codes.FailedPrecondition, status.Code(err))
	require.ErrorContains(t, err, "no route to host")
	require.ErrorContains(t, err, "put it at "+path)

	from.content = []byte("<html>Sign in to this network</html>")
	require.ErrorContains(t, use(), "SHA-256")
	require.NoFileExists(t, path)

	from.content, from.asked = published, 0
	require.NoError(t, use())
	require.NoError(t, use())
	require.Equal(t, 1, from.asked)

	require.NoError(t, os.WriteFile(path, published[:len(published)/2], 0o644))
	require.ErrorContains(t, use(), "delete it to download it again")
}
