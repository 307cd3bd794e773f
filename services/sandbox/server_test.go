package sandbox_test

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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

func TestARehearsalPlaysThroughAndLeavesNoMark(t *testing.T) {
	box := open(t, nativeConfig(t))
	played := box.alone(t, script(`from assay_cell.warm.rehearsal import rehearse; print(rehearse(as_peer=False))`))
	assert.Equal(t, "PPPPF\n", string(succeeded(t, played).GetStdout()), "the rehearsal is out of step with the checker")

	const survey = `
		import builtins, signal, warnings
		modules = {name: sorted(vars(module)) for name, module in sys.modules.items() if not name.startswith("assay_cell")}
		print(*modules.items(), sep="\n")
		print(sys.path, sys.meta_path, warnings.filters, warnings.showwarning, sys.getrecursionlimit(), sys.stdout, vars(builtins))
		print([signal.getsignal(number) for number in range(1, 32)], len(os.listdir("/proc/self/fd")))
		cell.report(b"%d" % os.getpid())`
	look := func() (states []string, pid int) {
		response := box.pair(t, script(survey+"\n\t\tos.read(cell.peer, 1)"), script(survey))
		pid, err := strconv.Atoi(string(succeeded(t, response.GetMain()).GetReport()))
		require.NoError(t, err)
		return []string{string(response.GetMain().GetStdout()), string(succeeded(t, response.GetPeers()[0]).GetStdout())}, pid
	}
	before, firstPID := look()
	const runs = 40
	for range runs {
		box.asPeer(t, script("pass"))
	}
	after, lastPID := look()
	assert.Equal(t, runs+2, lastPID-firstPID, "one more process played opposite the parent")
	assert.Empty(t, cmp.Diff(before, after))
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
