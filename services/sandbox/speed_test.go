package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// BenchmarkTwoCells measures the sandbox's share of a sample, with a run on every core.
func BenchmarkTwoCells(b *testing.B) {
	request := &sandboxv1.RunRequest{
		Main: &sandboxv1.Cell{Program: "script", Input: []byte("import os\nos.write(cell.peer, b'x')\ncell.report(os.read(cell.peer, 1))")},
		Peer: &sandboxv1.Cell{Program: "script", Input: []byte("import os\nwhile 1: os.write(cell.peer, os.read(cell.peer, 1))")},
	}
	for name, configure := range backends {
		b.Run(name, func(b *testing.B) {
			config := configure(b)
			config.Slots = 0
			box := open(b, config)
			box.pair(b, request.GetMain(), request.GetPeer())
			b.ResetTimer()
			b.RunParallel(func(runs *testing.PB) {
				for runs.Next() {
					require.Equal(b, "x", string(box.pair(b, request.GetMain(), request.GetPeer()).GetMain().GetReport()))
				}
			})
			b.StopTimer()
		})
	}
}
