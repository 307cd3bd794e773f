package sandbox_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

// A placement runs Python source as a job's own command, or as a layer's build.
type placement func(t *testing.T, limits *corev1.Limits, source string) *sandboxv1.CellResult

func pythonJob(limits *corev1.Limits, source string) *sandboxv1.Job {
	// The last argument keeps a build out of the cache.
	arguments := []string{"python3", "-S", "-c", string(script(source).GetInput()), rand.Text()}
	return &sandboxv1.Job{Limits: limits, Commands: []*sandboxv1.Command{{Arguments: arguments}}}
}

func (h jobHarness) asCommand(t *testing.T, limits *corev1.Limits, source string) *sandboxv1.CellResult {
	t.Helper()
	return h.run(t, pythonJob(limits, source)).results[0]
}

func (h jobHarness) asBuild(t *testing.T, limits *corev1.Limits, source string) *sandboxv1.CellResult {
	t.Helper()
	said := h.run(t, &sandboxv1.Job{Layers: []*sandboxv1.Layer{built("/work/out", pythonJob(limits, source))}})
	return append(said.GetLayers(), said.GetFailedLayer())[0].GetResults()[0]
}

func testWorkshopWalls(t *testing.T, run placement) {
	folder, err := os.MkdirTemp("", "walls")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	file := filepath.Join(folder, "secret")
	require.NoError(t, os.Chmod(folder, 0o777))
	require.NoError(t, os.WriteFile(file, []byte(secret), 0o666))
	listen := func(network, address string) net.Addr {
		listener, err := net.Listen(network, address)
		require.NoError(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener.Addr()
	}
	port := listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port
	socket := listen("unix", filepath.Join(folder, "socket"))
	listen("unix", "@"+secret)
	bystander := exec.Command("sleep", "600")
	require.NoError(t, bystander.Start())
	t.Cleanup(func() {
		assert.NoError(t, bystander.Process.Kill())
		assert.ErrorContains(t, bystander.Wait(), "killed", "a cell's SIGTERM reached it")
	})

	const connect = "import socket; fails(lambda: socket.socket(socket.%s).connect(%s))"
	for name, source := range map[string]string{
		"read a file":         fmt.Sprintf("fails(open, %q)", file),
		"write a file":        fmt.Sprintf("fails(open, %q, 'w')", file),
		"change the tools":    `assert {fails(open, path, "a") for path in (os.__file__, "/assay/new.py", "/usr/bin/new", "/etc/hosts")} <= {"EROFS", "EACCES"}`,
		"the host's loopback": fmt.Sprintf(connect, "AF_INET", fmt.Sprintf("('127.0.0.1', %d)", port)),
		"no route":            `assert len(open("/proc/self/net/route").readlines()) <= 1`,
		"a raw socket":        `import socket; fails(socket.socket, socket.AF_PACKET, socket.SOCK_RAW); fails(socket.socket, socket.AF_INET, socket.SOCK_RAW, 1)`,
		"socket file":         fmt.Sprintf(connect, "AF_UNIX", fmt.Sprintf("%q", socket)),
		"abstract socket":     fmt.Sprintf(connect, "AF_UNIX", fmt.Sprintf(`"\0%s"`, secret)),
		"signal a process":    fmt.Sprintf("fails(os.kill, %d, 15)", bystander.Process.Pid),
		"read a process":      fmt.Sprintf("fails(open, '/proc/%d/environ')", bystander.Process.Pid),
		"reach process 1": `
			import resource
			fails(os.kill, 1, 9)
			fails(resource.prlimit, 1, resource.RLIMIT_NOFILE, (0, 0))
			fails(os.setpriority, os.PRIO_PROCESS, 1, 19)
			fails(os.sched_setaffinity, 1, {0})
			fails(open, "/proc/1/oom_score_adj", "w")
			for name in ("mem", "environ", "fd/3", "fd/4"):
				fails(open, f"/proc/1/{name}")`,
		"no terminal of the user's": `fails(open, "/dev/tty")`,
		"no variable":               fmt.Sprintf(`assert %q not in repr(os.environ)`, secret),
		"no privilege": `
			import ctypes
			status = dict(line.split(":\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\t" in line)
			assert os.getuid() and os.getgid() and status["NoNewPrivs"] == "1" and status["Seccomp"] == "2"
			assert not any(int(status[name], 16) for name in status if name.startswith("Cap"))
			assert ctypes.CDLL(None).unshare(0x10000000) == -1
			assert all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ("/", os.__file__, sys.executable))`,
		"no other process":             `assert {name for name in os.listdir("/proc") if name.isdigit()} == {"1", str(os.getpid())}`,
		"no descriptor of process 1's": `assert len(held := [os.readlink(p) for n in range(1024) if os.path.lexists(p := f"/proc/self/fd/{n}")]) == 4, held`,
		"no package of the user's":     `import glob; assert not glob.glob("/opt/python/lib/*/site-packages/*") + glob.glob("/usr/lib/python3/dist-packages/*")`,
	} {
		t.Run(name, func(t *testing.T) { succeeded(t, run(t, nil, source)) })
	}
	t.Run("a refused call is recorded", func(t *testing.T) {
		result := succeeded(t, run(t, nil, `import ctypes; assert ctypes.CDLL(None).shmget(0, 4096, 0o1600) == -1`))
		assert.Equal(t, []string{"syscall"}, eventKinds(result))
	})
}

// testWorkshopLimits has runaways that each stop by themselves if their limit fails.
func testWorkshopLimits(t *testing.T, run placement) {
	for _, test := range []struct {
		event  string
		limits *corev1.Limits
		source string
		ending sandboxv1.Ending
	}{
		{"cpu", &corev1.Limits{CpuSeconds: 0.15}, "os.fork()\nwhile time.process_time() < 20: pass", sandboxv1.Ending_ENDING_CPU_LIMIT},
		{"wall", &corev1.Limits{WallSeconds: 0.2}, "time.sleep(60)", sandboxv1.Ending_ENDING_WALL_LIMIT},
		{"memory", &corev1.Limits{MemoryMib: 32}, `kept = b"x" * (128 << 20); time.sleep(20)`, sandboxv1.Ending_ENDING_MEMORY_LIMIT},
		{"output", &corev1.Limits{OutputKib: 1}, `print("x" * 100000); time.sleep(20)`, sandboxv1.Ending_ENDING_OUTPUT_LIMIT},
		{"disk", &corev1.Limits{DiskMib: 1}, `fails(open("a", "wb").write, bytes(4 << 20))`, sandboxv1.Ending_ENDING_EXITED},
		{"processes", &corev1.Limits{Processes: 4}, `
			def spawn():
				for _ in range(20):
					os.fork() or (time.sleep(20), os._exit(0))
			fails(spawn)
			time.sleep(0.3)`, sandboxv1.Ending_ENDING_EXITED},
	} {
		t.Run(test.event, func(t *testing.T) {
			result := run(t, test.limits, test.source)
			assert.Equal(t, test.ending, result.GetEnding(), "%v", result)
			assert.Zero(t, result.GetExitCode(), "%s", result.GetStderr())
			assert.Contains(t, eventKinds(result), test.event)
		})
	}
}

func testWorkshopReuse(t *testing.T, shop jobHarness) {
	const survey = `
		places = [line.split()[1] for line in open("/proc/self/mounts")]
		places = sorted({p for p in places if os.path.isdir(p) and os.access(p, os.W_OK)})`
	run := func(source string) string { return string(succeeded(t, shop.asCommand(t, nil, source)).GetStdout()) }
	const look = survey + `
		print([n for n in os.listdir("/proc") if n.isdigit() and int(n) != os.getpid()], os.nice(0), os.umask(0), len(open("/proc/self/net/tcp").readlines()))
		for place in places:
			print(place, os.listdir(place), os.stat(place).st_mode, os.statvfs(place).f_ffree, os.stat(place).st_mtime > 1e9)`
	const pid = `print(f"{os.getpid():09}")`
	before, firstPID := run(look), run(pid)
	run(survey + `
		if not os.fork():
			os.setsid()
			time.sleep(60)
		os.nice(5)
		for _ in range(1500):
			os.mkdir("deep")
			os.chdir("deep")
		os.chmod("/work/deep", 0)
		for place in places:
			os.symlink("/usr", place + "/mark")
			if os.stat(place).st_uid == os.getuid():
				os.utime(place, (1, 1))
				os.chmod(place, 0)`)
	assert.Equal(t, before, run(look))
	assert.Greater(t, run(pid), firstPID, "the same workshop serves")

	run(`import socket; server = socket.create_server(("127.0.0.1", 0)); kept = socket.create_connection(server.getsockname()); server.accept()[0].close()`)
	assert.Equal(t, before, run(look), "no closing connection is left")
}
