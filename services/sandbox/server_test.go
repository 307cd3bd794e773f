package sandbox_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/sandbox"
)

func TestBadRequestsAreRefused(t *testing.T) {
	box := open(t, nativeConfig(t))
	withFiles := func(paths ...string) *sandboxv1.Cell {
		cell := script("pass")
		for _, path := range paths {
			cell.Files = append(cell.Files, &corev1.File{Path: path})
		}
		return cell
	}
	for _, test := range []struct {
		cell  *sandboxv1.Cell
		cause string
	}{
		{&sandboxv1.Cell{Program: "absent"}, `no such program: "absent"`},
		{withFiles("../up"), "must be relative"},
		{withFiles("/rooted"), "must be relative"},
		{withFiles("a\x00b"), "must be relative"},
		{withFiles(strings.Repeat("n", 256)), "at most 255 bytes"},
		{withFiles("twice", "twice"), "clashes"},
		{withFiles("a", "a/b"), "clashes"},
		{withFiles("a/b", "a"), "clashes"},
		{&sandboxv1.Cell{Program: "script", Limits: &corev1.Limits{DiskMib: 1}, Files: []*corev1.File{{Path: "big", Content: make([]byte, 2<<20)}}}, "disk limit"},
		{&sandboxv1.Cell{Program: "script", Limits: &corev1.Limits{MemoryMib: 16}, Input: make([]byte, 9<<20)}, "memory limit"},
	} {
		_, err := box.Run(t.Context(), &sandboxv1.RunRequest{Main: test.cell})
		assert.Equal(t, codes.InvalidArgument, status.Code(err), test.cause)
		assert.ErrorContains(t, err, test.cause)
	}
}

func TestNoIsolationIsARefusalWithCures(t *testing.T) {
	nowhere := t.TempDir()
	box := open(t, sandbox.Config{Home: t.TempDir(), Python: filepath.Join(nowhere, "python"), DockerHost: "unix://" + filepath.Join(nowhere, "s")})
	_, err := box.Run(t.Context(), &sandboxv1.RunRequest{Main: script("pass")})
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Equal(t, "NO_ISOLATION", rpc.Reason(err))
	assert.ErrorContains(t, err, "The native sandbox is unavailable")
	assert.ErrorContains(t, err, "Start Docker, or set DOCKER_HOST")
}

func TestAFullQueueRefusesAndCloseEndsTheRest(t *testing.T) {
	config := nativeConfig(t)
	config.Queue = 1
	box := open(t, config)
	failures := make(chan error)
	for range 3 {
		go func() {
			_, err := box.Run(context.Background(), &sandboxv1.RunRequest{Main: script("time.sleep(600)")})
			failures <- err
		}()
	}
	assert.Equal(t, codes.ResourceExhausted, status.Code(<-failures))
	require.NoError(t, box.Close())
	assert.Equal(t, codes.Unavailable, status.Code(<-failures))
	assert.Equal(t, codes.Unavailable, status.Code(<-failures))
}
