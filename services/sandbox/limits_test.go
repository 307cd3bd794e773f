package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

func testLimits(t *testing.T, box harness) {
	// The cases share a shape, so that they share jails.
	small := func(cpu, wall float64) *corev1.Limits {
		return &corev1.Limits{CpuSeconds: cpu, WallSeconds: wall, MemoryMib: 64, Processes: 8, DiskMib: 4, OutputKib: 64}
	}
	for _, test := range []struct {
		name   string
		limits *corev1.Limits
		source string
		ending sandboxv1.Ending
		event  string
	}{
		{"loop that ignores signals", small(0.1, 60), `
			import signal
			signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
			while time.process_time() < 20: pass`, sandboxv1.Ending_ENDING_CPU_LIMIT, "cpu"},
		{"work spread over children that nobody waits for", small(0.15, 60), `
			import signal
			signal.signal(signal.SIGCHLD, signal.SIG_IGN)
			for _ in range(100):
				if not os.fork():
					while time.process_time() < 0.1: pass
					os._exit(0)
				fails(os.wait)`, sandboxv1.Ending_ENDING_CPU_LIMIT, "cpu"},
		{"sleep", small(5, 0.1), `time.sleep(60)`, sandboxv1.Ending_ENDING_WALL_LIMIT, "wall"},
		{"stopped", small(5, 0.1), `os.kill(os.getpid(), 19)`, sandboxv1.Ending_ENDING_WALL_LIMIT, "wall"},
		{"memory", small(5, 60), `kept = [b"x" * (1 << 20) for _ in range(256)]`, sandboxv1.Ending_ENDING_MEMORY_LIMIT, "memory"},
		{"memory spread over children", small(5, 60), `
			for _ in range(6):
				if not os.fork():
					break
			kept = b"x" * (30 << 20)
			time.sleep(30)`, sandboxv1.Ending_ENDING_MEMORY_LIMIT, "memory"},
		{"output", small(5, 60), `for _ in range(100000): print("x" * 1000)`, sandboxv1.Ending_ENDING_OUTPUT_LIMIT, "output"},
		{"report", small(5, 60), `for _ in range(100000): cell.report(b"x" * 1000)`, sandboxv1.Ending_ENDING_OUTPUT_LIMIT, "output"},
		{"forks", small(5, 60), `
			def spawn():
				for _ in range(100):
					if not os.fork():
						time.sleep(30)
						os._exit(0)
			assert fails(spawn) == "EAGAIN"`, sandboxv1.Ending_ENDING_EXITED, "processes"},
		{"disk", small(5, 60), `assert fails(open("file", "wb").write, bytes(8 << 20)) == "ENOSPC"`, sandboxv1.Ending_ENDING_EXITED, "disk"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := box.asPeer(t, limited(test.limits, test.source))
			assert.Equal(t, test.ending, result.GetEnding())
			assert.Contains(t, eventKinds(result), test.event)
			assert.Zero(t, result.GetExitCode(), "%s", result.GetStderr())
			assert.LessOrEqual(t, len(result.GetStdout())+len(result.GetReport()), 64<<10)
			assert.Empty(t, succeeded(t, box.asPeer(t, limited(small(5, 60), `pass`))).GetSafetyEvents(), "the next cell")
		})
	}

	t.Run("memory that children share counts once", func(t *testing.T) {
		succeeded(t, box.asPeer(t, limited(small(5, 60), `
			shared = b"x" * (24 << 20)
			for _ in range(4):
				if not os.fork():
					time.sleep(30)
			time.sleep(0.1)`)))
	})
	t.Run("waiting for a core is not wall time", func(t *testing.T) {
		// Six processes on one core take 0.6 s at the least, and each runs for 0.1 s of that.
		succeeded(t, box.asPeer(t, limited(small(5, 0.5), `
			os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
			for _ in range(5):
				if not os.fork():
					while time.process_time() < 5: pass
			while time.process_time() < 0.1: pass`)))
	})
	t.Run("sleep is not CPU time", func(t *testing.T) {
		succeeded(t, box.asPeer(t, limited(small(0.1, 60), `time.sleep(0.2)`)))
	})
	t.Run("filling memory with files is the cell's failure", func(t *testing.T) {
		// The kernel may well pick the parent, which is larger than this cell.
		response := box.pair(t, script(`os.read(cell.peer, 1); print(cell.peer_usage().ending)`), limited(&corev1.Limits{MemoryMib: 16}, `
			with open("file", "wb") as file:
				for _ in range(1600):
					file.write(bytes(1 << 16))`))
		ending, name := sandboxv1.Ending_ENDING_MEMORY_LIMIT, "memory\n"
		if response.GetIsolation().GetLimiter() == "rlimit" {
			ending, name = sandboxv1.Ending_ENDING_EXITED, "exited\n"
		}
		assert.Equal(t, ending, response.GetPeers()[0].GetEnding())
		assert.Equal(t, name, string(response.GetMain().GetStdout()))
	})
	t.Run("blocked calls that are interrupted don't stall the parent", func(t *testing.T) {
		result := box.asPeer(t, limited(small(0.2, 60), `
			import signal, socket
			signal.signal(signal.SIGALRM, lambda *_: None)
			signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
			while time.process_time() < 20:
				fails(socket.socket)`))
		assert.Equal(t, []string{"network", "cpu"}, eventKinds(result))
	})
}
