package verifier_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

// harness is a real system, seen through its Verifier.
type harness struct {
	verifierv1.VerifierServiceClient
	system *meshtest.System
}

func start(t testing.TB, values config.Values) harness {
	system := meshtest.Start(t, values)
	return harness{verifierv1.NewVerifierServiceClient(system.Conn(mesh.Verifier)), system}
}

func (h harness) put(t testing.TB, suite *verifierv1.Suite) string {
	t.Helper()
	reply, err := h.PutSuite(t.Context(), &verifierv1.PutSuiteRequest{Suite: suite})
	require.NoError(t, err)
	return reply.GetSuite().GetRef()
}

func (h harness) verifyAll(t testing.TB, request *verifierv1.VerifyRequest) ([]*corev1.Execution, error) {
	stream, err := h.Verify(t.Context(), request)
	var executions []*corev1.Execution
	for err == nil {
		var reply *verifierv1.VerifyResponse
		if reply, err = stream.Recv(); err == nil {
			executions = append(executions, reply.GetExecution())
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return executions, err
}

func (h harness) verify(t testing.TB, ref string, candidate *corev1.Candidate, options *verifierv1.VerifyOptions) *corev1.Execution {
	t.Helper()
	executions, err := h.verifyAll(t, &verifierv1.VerifyRequest{Candidates: []*corev1.Candidate{candidate}, SuiteRefs: []string{ref}, Options: options})
	require.NoError(t, err)
	require.Len(t, executions, 1)
	return executions[0]
}

func code(source string) *corev1.Candidate { return &corev1.Candidate{Code: source} }

func files(contents map[string]string) []*corev1.File {
	var list []*corev1.File
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		list = append(list, &corev1.File{Path: path, Content: []byte(contents[path])})
	}
	return list
}

func testFiles(contents map[string]string) *verifierv1.Suite {
	return &verifierv1.Suite{Body: &verifierv1.Suite_Files{Files: &verifierv1.TestFiles{Files: files(contents)}}}
}
