package sandbox_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
	played := box.alone(t, script(`from assay_cell.warm.rehearsal import Rehearsal; print(Rehearsal(as_peer=False).play())`))
	assert.Contains(t, string(succeeded(t, played).GetStdout()), `"outcomes":"PPPPF"`, "the rehearsal is out of step with the checker")

	before, _ := box.survey(t)
	for range 40 {
		box.asPeer(t, script("pass"))
	}
	after, origins := box.survey(t)
	assert.Equal(t, 2, strings.Count(origins, "rehearsed"))
	assert.Empty(t, cmp.Diff(before, after))
}

func TestACellForkedAheadIsLikeAnyOther(t *testing.T) {
	box := open(t, nativeConfig(t))
	await := func(pause time.Duration, spares int) (states []string) {
		require.Eventually(t, func() bool {
			box.asPeer(t, script("pass"))
			time.Sleep(pause)
			var origins string
			states, origins = box.survey(t)
			return strings.Count(origins, "spare") == spares
		}, time.Minute, time.Millisecond)
		return states
	}
	// The longer pause outlasts the wait before an idle parent rehearses, which replaces its spare.
	for _, pause := range []time.Duration{time.Second, 20 * time.Millisecond} {
		assert.Empty(t, cmp.Diff(await(pause, 2), await(0, 0)))
	}
}

// survey returns what a main cell and its peer see of their interpreters, and how they were made.
func (b harness) survey(t *testing.T) (states []string, origins string) {
	const program = `
		import builtins, signal, warnings
		modules = {name: sorted(vars(module)) for name, module in sys.modules.items() if not name.startswith("assay_cell")}
		print(*modules.items(), sep="\n")
		print(sys.path, sys.meta_path, warnings.filters, warnings.showwarning, sys.getrecursionlimit(), sys.stdout, vars(builtins))
		print([signal.getsignal(number) for number in range(1, 32)], len(os.listdir("/proc/self/fd")), os.get_inheritable(cell.peer))
		print(sum(name.isdigit() for name in os.listdir("/proc")), os.getcwd())
		if "assay_cell.warm.rehearsal" in sys.modules: cell.report(b"rehearsed ")
		frame = sys._getframe()
		while frame := frame.f_back:
		    if frame.f_code.co_name == "_fork_spare": cell.report(b"spare ")`
	response := b.pair(t, script(program+"\n\t\tos.read(cell.peer, 1)"), script(program))
	for _, result := range []*sandboxv1.CellResult{response.GetMain(), response.GetPeers()[0]} {
		states = append(states, string(succeeded(t, result).GetStdout()))
		origins += string(result.GetReport())
	}
	return states, origins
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
