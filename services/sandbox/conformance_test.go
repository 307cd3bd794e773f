package sandbox_test

import (
	"context"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/sandbox"
)

// TestConformance holds every backend and limiter to the same behaviour. Each case aims only at what
// the test itself made, and each runaway stops by itself if its limit fails.
func TestConformance(t *testing.T) {
	for name, configure := range backends {
		t.Run(name, func(t *testing.T) {
			config := configure(t)
			box := open(t, config)
			description, err := box.Describe(t.Context(), &sandboxv1.DescribeRequest{})
			require.NoError(t, err)
			t.Log(description)
			require.Equal(t, config.Backend, description.GetIsolation().GetBackend())
			require.True(t, !config.NoCgroups || description.GetIsolation().GetLimiter() == "rlimit")
			for _, part := range []struct {
				name string
				test func(*testing.T, harness)
			}{
				{"programs", testPrograms},
				{"peers", testPeers},
				{"collect", testCollect},
				{"limits", testLimits},
				{"walls", testWalls},
				{"reuse", testReuse},
				{"packages", testPackages},
			} {
				t.Run(part.name, func(t *testing.T) { part.test(t, box) })
			}
		})
	}
}

var backends = map[string]func(testing.TB) sandbox.Config{
	"native": nativeConfig,
	"rlimit": func(t testing.TB) sandbox.Config {
		config := nativeConfig(t)
		config.NoCgroups = true
		return config
	},
	"docker": func(t testing.TB) sandbox.Config {
		return sandbox.Config{Home: t.TempDir(), Backend: sandbox.Docker, Python: os.Getenv("ASSAY_PYTHON"), DockerHost: dockertest.Host(t), DockerBase: dockertest.Base, Slots: 1}
	},
}

// nativeConfig has one slot, so that each run follows the last in the same jails.
func nativeConfig(t testing.TB) sandbox.Config {
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "the native sandbox needs Linux")
	}
	return sandbox.Config{Home: t.TempDir(), Backend: sandbox.Native, Python: os.Getenv("ASSAY_PYTHON"), Slots: 1}
}

type harness struct{ *sandbox.Server }

func open(t testing.TB, config sandbox.Config) harness {
	t.Helper()
	server, err := sandbox.New(config, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return harness{server}
}

// script makes a cell of Python source, which may be indented with the Go around it.
func script(source string) *sandboxv1.Cell {
	const prelude = `import errno, os, sys, time
def fails(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    raise AssertionError(f"{action} was allowed on {arguments}")
`
	if strings.HasPrefix(source, "\n") {
		source = "if True:" + strings.TrimRight(source, "\t")
	}
	return &sandboxv1.Cell{Program: "script", Input: []byte(prelude + source)}
}

func limited(limits *corev1.Limits, source string) *sandboxv1.Cell {
	cell := script(source)
	cell.Limits = limits
	return cell
}

func (b harness) pair(t testing.TB, main, peer *sandboxv1.Cell) *sandboxv1.RunResponse {
	t.Helper()
	response, err := b.Run(context.Background(), &sandboxv1.RunRequest{Main: main, Peer: peer})
	require.NoError(t, err)
	return response
}

func (b harness) alone(t testing.TB, cell *sandboxv1.Cell) *sandboxv1.CellResult {
	t.Helper()
	return b.pair(t, cell, nil).GetMain()
}

// asPeer runs a cell where a candidate runs: beside a main cell that waits for its end.
func (b harness) asPeer(t testing.TB, cell *sandboxv1.Cell) *sandboxv1.CellResult {
	t.Helper()
	response := b.pair(t, script(`os.read(cell.peer, 1)`), cell)
	succeeded(t, response.GetMain())
	require.Len(t, response.GetPeers(), 1)
	return response.GetPeers()[0]
}

func succeeded(t testing.TB, result *sandboxv1.CellResult) *sandboxv1.CellResult {
	t.Helper()
	require.Equal(t, sandboxv1.Ending_ENDING_EXITED, result.GetEnding(), "%v", result)
	require.Zero(t, result.GetExitCode(), "%s", result.GetStderr())
	return result
}

func eventKinds(result *sandboxv1.CellResult) []string {
	var kinds []string
	for _, event := range result.GetSafetyEvents() {
		kinds = append(kinds, event.GetKind())
	}
	return kinds
}
