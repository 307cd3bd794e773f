package project_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/internal/tree"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

func TestATreeNamesOnlyFilesThatWereUploaded(t *testing.T) {
	system, secret := meshtest.Start(t, nil), []byte("a private suite")
	stored, err := evidencev1.NewEvidenceServiceClient(system.Conn(mesh.Evidence)).PutBlobs(t.Context(), &evidencev1.PutBlobsRequest{Blobs: [][]byte{secret}})
	require.NoError(t, err)
	client, hash := orchestratorv1.NewProjectServiceClient(system.API()), stored.GetHashes()[0]

	known, unknown := tree.NewFile("a.py", []byte("a"), false), tree.NewFile("b.py", []byte("b"), false)
	put, err := client.PutFiles(t.Context(), &orchestratorv1.PutFilesRequest{Contents: [][]byte{[]byte("a")}, Wanted: []string{known.GetBlob(), unknown.GetBlob()}})
	require.NoError(t, err)
	assert.Equal(t, []string{unknown.GetBlob()}, put.GetMissing())

	for want, file := range map[string]*corev1.TreeFile{
		"does not hold a file": {Path: "pyproject.toml", Blob: hash, Sha256: hash, Size: int32(len(secret))},
		"are not stored":       unknown,
		"leaves the tree":      tree.NewFile("../a.py", []byte("a"), false),
	} {
		stream, err := client.CheckProject(t.Context(), &orchestratorv1.CheckProjectRequest{Project: &orchestratorv1.ProjectSource{Stored: []*corev1.TreeFile{known, file}}})
		require.NoError(t, err)
		err = rpc.Each(stream, func(*orchestratorv1.CheckProjectResponse) error { return nil })
		assert.True(t, rpc.IsBadInput(err), err)
		assert.ErrorContains(t, err, want)
	}
}
