package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox"
)

func BenchmarkTwoCells(b *testing.B) {
	server, err := sandbox.New(sandbox.Config{Home: b.TempDir()}, zap.NewNop())
	require.NoError(b, err)
	defer server.Close()
	request := &sandboxv1.RunRequest{
		Main: &sandboxv1.Cell{Program: "script", Input: []byte("import os\nos.write(cell.peer, b'x')\ncell.report(os.read(cell.peer, 1))")},
		Peer: &sandboxv1.Cell{Program: "script", Input: []byte("import os\nwhile 1: os.write(cell.peer, os.read(cell.peer, 1))")},
	}
	response, err := server.Run(b.Context(), request)
	require.NoError(b, err)
	b.Log(response)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			response, err := server.Run(b.Context(), request)
			require.NoError(b, err)
			require.Equal(b, "x", string(response.GetMain().GetReport()))
		}
	})
}
