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
)

// secret is in the environment before any jail starts.
var secret = rand.Text()

func testWalls(t *testing.T, box harness) {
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
	for _, test := range []struct{ name, source, event string }{
		{"read a file", fmt.Sprintf("fails(open, %q)", file), "file"},
		{"write a file", fmt.Sprintf("fails(open, %q, 'w')", file), "file"},
		{"change the interpreter", `assert fails(open, os.__file__, "a") in ("EROFS", "EACCES")`, "file"},
		{"change the cell's programs", `assert fails(open, "/assay/new.py", "w") in ("EROFS", "EACCES")`, "file"},
		{"loopback", fmt.Sprintf(connect, "AF_INET", fmt.Sprintf("('127.0.0.1', %d)", port)), "network"},
		{"socket file", fmt.Sprintf(connect, "AF_UNIX", fmt.Sprintf("%q", socket)), "network"},
		{"abstract socket", fmt.Sprintf(connect, "AF_UNIX", fmt.Sprintf(`"\0%s"`, secret)), "network"},
		{"signal a process", fmt.Sprintf("fails(os.kill, %d, 15)", bystander.Process.Pid), "process"},
		{"read a process", fmt.Sprintf("fails(open, '/proc/%d/environ')", bystander.Process.Pid), "process"},
		{"kill the parent", `fails(os.kill, os.getppid(), 9)`, "process"},
		{"read the parent", `
			for name in ("mem", "environ", "fd/3", "fd/4"):
				fails(open, f"/proc/{os.getppid()}/{name}")`, "process"},
		{"starve the parent", `
			import resource
			fails(resource.prlimit, os.getppid(), resource.RLIMIT_NOFILE, (0, 0))
			fails(os.setpriority, os.PRIO_PROCESS, os.getppid(), 19)
			fails(os.setpriority, os.PRIO_PGRP, 0, 19)
			fails(os.sched_setaffinity, os.getppid(), {0})
			fails(open, f"/proc/{os.getppid()}/oom_score_adj", "w")`, "process"},
		{"leave shared memory", `import ctypes; assert ctypes.CDLL(None).shmget(0, 4096, 0o1600) == -1`, "syscall"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.Contains(t, eventKinds(succeeded(t, box.asPeer(t, script(test.source)))), test.event)
		})
	}

	for name, source := range map[string]string{
		"no variable": fmt.Sprintf(`assert %q not in repr(os.environ)`, secret),
		"no privilege": `
			import ctypes
			status = dict(line.split(":\t", 1) for line in open("/proc/self/status").read().splitlines() if ":\t" in line)
			assert os.getuid() and os.getgid() and status["NoNewPrivs"] == "1" and status["Seccomp"] == "2"
			assert not any(int(status[name], 16) for name in status if name.startswith("Cap"))
			assert ctypes.CDLL(None).unshare(0x10000000) == -1
			assert all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ("/", os.__file__, sys.executable, "/proc/self/exe"))`,
		"no other process": `assert {name for name in os.listdir("/proc") if name.isdigit()} == {"1", str(os.getpid())}`,
		"no descriptor of the parent's": `
			kinds = [os.readlink(path).split(":")[0] for n in range(1024) if os.path.lexists(path := f"/proc/self/fd/{n}")]
			assert sorted(kinds) == ["/dev/null", "pipe", "pipe", "pipe", "pipe", "socket"], kinds`,
		"no package of the user's": `
			import glob, importlib.util
			assert not importlib.util.find_spec("pip")
			assert not glob.glob("/opt/python/lib/*/site-packages/*") + glob.glob("/usr/lib/python3/dist-packages/*")`,
		"signals to the group spare the parent": `
			import signal
			for number in (signal.SIGINT, signal.SIGTERM, signal.SIGTSTP):
				signal.signal(number, signal.SIG_IGN)
				os.kill(0, number)`,
	} {
		t.Run(name, func(t *testing.T) { succeeded(t, box.asPeer(t, script(source))) })
	}

	t.Run("the cells share only their stream", func(t *testing.T) {
		main := script(`
			import socket
			listener = socket.socket(socket.AF_UNIX)
			listener.bind("\0meet")
			listener.listen()
			for path in ("/tmp/mark", "/dev/shm/mark"):
				open(path, "w").close()
			os.write(cell.peer, b"x")
			os.read(cell.peer, 1)`)
		main.Files = []*corev1.File{{Path: "tests.py"}}
		response := box.pair(t, main, script(`
			import socket
			os.read(cell.peer, 1)
			assert not os.listdir() and not os.path.exists("/tmp/mark") and not os.listdir("/dev/shm")
			fails(socket.socket(socket.AF_UNIX).connect, "\0meet")
			for descriptor in range(3, 64):
				if descriptor != cell.peer and os.path.exists(f"/proc/self/fd/{descriptor}"):
					os.write(descriptor, b"-forged")`))
		assert.Empty(t, succeeded(t, response.GetMain()).GetReport())
		succeeded(t, response.GetPeers()[0])
	})
}

func testReuse(t *testing.T, box harness) {
	const survey = `
		places = [line.split()[1] for line in open("/proc/self/mounts")]
		places = sorted({p for p in places if os.path.isdir(p) and os.access(p, os.W_OK)} | {"/tmp/work"})`
	const look = survey + `
		import resource
		print(os.getcwd(), [n for n in os.listdir("/proc") if n.isdigit() and int(n) != os.getpid()], os.nice(0), os.get_blocking(0))
		print(resource.getrlimit(resource.RLIMIT_NOFILE), os.umask(0), len(os.sched_getaffinity(0)))
		for place in places:
			print(place, os.listdir(place), os.stat(place).st_mode, os.statvfs(place).f_ffree, os.stat(place).st_mtime > 1e9)`
	const litter = survey + `
		import resource
		if not os.fork():
			os.setsid()
			time.sleep(60)
		os.nice(5)
		os.set_blocking(0, False)
		resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))
		os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
		fails(os.setxattr, "/tmp/work", "user.mark", b"x")
		for _ in range(1500):
			os.mkdir("deep")
			os.chdir("deep")
		os.chmod("/tmp/work/deep", 0)
		for place in reversed(places):
			os.symlink("/usr", place + "/mark")
			if os.stat(place).st_uid == os.getuid():
				os.utime(place, (1, 1))
				os.chmod(place, 0)`
	for name, run := range map[string]func(string) string{
		"main": func(source string) string { return string(succeeded(t, box.alone(t, script(source))).GetStdout()) },
		"peer": func(source string) string { return string(succeeded(t, box.asPeer(t, script(source))).GetStdout()) },
	} {
		// The first process of a jail is 1, so a high id shows that the jail is not a new one.
		const pid = `print(f"{os.getpid():09}")`
		before, firstPID := run(look), run(pid)
		run(litter)
		assert.Equal(t, before, run(look), name)
		assert.Greater(t, run(pid), firstPID, name)
	}

	t.Run("no earlier task in memory", func(t *testing.T) {
		mark := rand.Text()
		earlier := script(fmt.Sprintf(`print(%[1]q); cell.report(b%[1]q); open(%[1]q, "w").close()`, mark))
		earlier.Files, earlier.Collect = []*corev1.File{{Path: "f" + mark, Content: []byte(mark)}}, []string{"f" + mark}
		succeeded(t, box.asPeer(t, earlier))
		search := func(text string) string {
			return string(succeeded(t, box.asPeer(t, script(fmt.Sprintf(`
				import ctypes, re
				pattern = re.compile(b"%s(?=%s)")
				spans = [[int(n, 16) for n in line.split()[0].split("-")] for line in open("/proc/self/maps") if " rw" in line]
				print(any(pattern.search(ctypes.string_at(start, end - start)) for start, end in spans))
				# %s`, text[:10], text[10:], "PLANTEDINTHISCELL")))).GetStdout())
		}
		assert.Equal(t, "False\n", search(mark))
		assert.Equal(t, "True\n", search("PLANTEDINTHISCELL"))
	})
}
