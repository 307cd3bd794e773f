package sandbox_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
)

func testPrograms(t *testing.T, box harness) {
	t.Run("streams and exit code", func(t *testing.T) {
		result := box.alone(t, script(`
			print("out é", repr(sys.stdin.read()))
			print("err", file=sys.stderr)
			cell.report(b"one ")
			cell.report(b"two")
			exit(7)`))
		assert.Equal(t, "out é ''\n", string(result.GetStdout()))
		assert.Equal(t, "err\n", string(result.GetStderr()))
		assert.Equal(t, "one two", string(result.GetReport()))
		assert.EqualValues(t, 7, result.GetExitCode())
		assert.Positive(t, result.GetCpuSeconds())
		assert.Positive(t, result.GetPeakMemoryKib())
	})
	t.Run("exception", func(t *testing.T) {
		result := box.alone(t, script(`1 / 0`))
		assert.EqualValues(t, 1, result.GetExitCode())
		assert.Contains(t, string(result.GetStderr()), "ZeroDivisionError")
	})
	t.Run("signal keeps the report", func(t *testing.T) {
		result := box.alone(t, script(`import signal; cell.report(b"kept"); signal.setitimer(0, 0.001); time.sleep(30)`))
		assert.Equal(t, sandboxv1.Ending_ENDING_SIGNALLED, result.GetEnding())
		assert.EqualValues(t, 14, result.GetSignal())
		assert.Equal(t, "kept", string(result.GetReport()))
	})
	t.Run("large input and report", func(t *testing.T) {
		cell := script("cell.report(cell.input)\n#")
		cell.Input = append(cell.Input, bytes.Repeat([]byte("0123456789"), 300_000)...)
		assert.True(t, bytes.Equal(cell.GetInput(), succeeded(t, box.alone(t, cell)).GetReport()))
	})
	t.Run("files", func(t *testing.T) {
		cell := script(`print(open("a/b/é.txt").read(), os.path.getsize("empty"))`)
		cell.Files = []*corev1.File{{Path: "a/b/é.txt", Content: []byte("text")}, {Path: "empty"}}
		assert.Equal(t, "text 0\n", string(succeeded(t, box.alone(t, cell)).GetStdout()))
	})
	t.Run("seed", func(t *testing.T) {
		draw := func(seed uint32) string {
			cell := script(`import random; print(random.random(), hash("text") == hash("te" + "xt"), sys.flags.hash_randomization)`)
			cell.Seed = seed
			return string(box.alone(t, cell).GetStdout())
		}
		assert.Equal(t, "0.13436424411240122 True 0\n", draw(1))
		assert.Equal(t, "0.8444218515250481 True 0\n", draw(0))
	})
	t.Run("the stack may fill the memory", func(t *testing.T) {
		// Nested tuples are hashed by recursion in C, with no check of depth in any version.
		succeeded(t, box.asPeer(t, script(`
			import subprocess
			nest = ()
			for _ in range(1_000_000):
				nest = (nest,)
			hash(nest)
			stack = next(line for line in open("/proc/self/status") if line.startswith("VmStk"))
			assert int(stack.split()[1]) > 16 << 10, stack
			threads = """if True:
				import threading
				all_started = threading.Barrier(33)
				for _ in range(32):
					threading.Thread(target=all_started.wait).start()
				all_started.wait()"""
			exec(threads)
			subprocess.run([sys.executable, "-c", threads], check=True)`)))
	})
	t.Run("honest code meets no wall", func(t *testing.T) {
		result := succeeded(t, box.asPeer(t, script(`
			import asyncio, decimal, getpass, hashlib, multiprocessing, shutil, sqlite3, ssl, subprocess, tempfile, threading, uuid, zlib
			asyncio.run(asyncio.sleep(0))
			threading.stack_size(256 << 20)
			thread = threading.Thread(target=uuid.uuid4)
			thread.start()
			thread.join()
			with multiprocessing.get_context("fork").Pool(2) as pool:
				assert pool.map(abs, [-1, -2]) == [1, 2]
			with tempfile.TemporaryDirectory() as folder:
				sqlite3.connect(folder + "/db").execute("create table t (x)")
				shutil.copy2(folder + "/db", "copy")
			assert subprocess.check_output([sys.executable, "-c", "print(6 * 7)"]) == b"42\n"
			assert subprocess.check_output("echo hi", shell=True) == b"hi\n"
			open("/dev/stdout", "w").write(getpass.getuser())`)))
		assert.Equal(t, "nobody", string(result.GetStdout()))
		assert.Empty(t, result.GetSafetyEvents())
	})
}

func testPeers(t *testing.T, box harness) {
	const echo = `
		while data := os.read(cell.peer, 100):
			os.write(cell.peer, data.upper())`
	t.Run("talk, then the peer is stopped", func(t *testing.T) {
		response := box.pair(t, script(`os.write(cell.peer, b"hi"); cell.report(os.read(cell.peer, 2))`), script(echo+"\n\t\ttime.sleep(60)"))
		assert.Equal(t, "HI", string(response.GetMain().GetReport()))
		require.Len(t, response.GetPeers(), 1)
		assert.Equal(t, sandboxv1.Ending_ENDING_STOPPED, response.GetPeers()[0].GetEnding())
	})
	t.Run("usage is known when the stream ends", func(t *testing.T) {
		response := box.pair(t, script(`
			assert os.read(cell.peer, 1) == b"x"
			usage = cell.peer_usage()
			assert usage.ending == "" and usage.cpu_seconds >= 0.05, (usage.ending, usage.cpu_seconds)
			os.write(cell.peer, b"y")
			assert os.read(cell.peer, 1) == b""
			assert cell.peer_usage().ending == "exited"`), script(`
			while time.process_time() < 0.06: pass
			os.write(cell.peer, b"x")
			os.read(cell.peer, 1)
			exit(3)`))
		succeeded(t, response.GetMain())
		assert.EqualValues(t, 3, response.GetPeers()[0].GetExitCode())
	})
	t.Run("a restart is fresh", func(t *testing.T) {
		peer := script(`
			os.write(cell.peer, repr(os.listdir()).encode())
			open("left", "w").close()
			os.remove("given")
			time.sleep(60)`)
		peer.Files = []*corev1.File{{Path: "given"}}
		response := box.pair(t, script(`
			for start in range(3):
				if start:
					cell.restart_peer()
				assert os.read(cell.peer, 100) == b"['given']"`), peer)
		succeeded(t, response.GetMain())
		assert.Len(t, response.GetPeers(), 3)
	})
	t.Run("only the main cell controls", func(t *testing.T) {
		assert.Contains(t, string(box.asPeer(t, script(`cell.restart_peer()`)).GetStderr()), "only a main cell")
	})
}

func testCollect(t *testing.T, box harness) {
	cell := script(`
		os.mkdir("folder")
		open("folder/file", "w").write("x" * 100000)
		open("locked", "w").write("secret")
		os.chmod("locked", 0)
		os.symlink("folder/file", "link")
		os.symlink("folder", "linked")
		os.mkfifo("fifo")
		open("huge", "w").truncate(1 << 40)`)
	want := map[string]string{
		"folder/file": "", "locked": "", "link": "symlink", "linked/file": "symlink", "fifo": "not_regular", "folder": "not_regular",
		"huge": "too_large", "absent": "missing", "locked/below": "missing", "../work/locked": "outside", "/tmp/work/locked": "outside", "a\x00b": "missing",
	}
	for path := range want {
		cell.Collect = append(cell.Collect, path)
	}
	refusals, sizes := map[string]string{}, map[string]int{}
	for _, file := range succeeded(t, box.alone(t, cell)).GetFiles() {
		refusals[file.GetPath()] = file.GetRefusal()
		if len(file.GetContent()) > 0 {
			sizes[file.GetPath()] = len(file.GetContent())
		}
	}
	assert.Equal(t, want, refusals)
	assert.Equal(t, map[string]int{"folder/file": 100000, "locked": 6}, sizes)

	cell = script(`os.rename("/tmp/work", "/tmp/moved"); os.symlink("/tmp/moved", "/tmp/work"); open("file", "w").close()`)
	cell.Collect = []string{"file"}
	assert.Equal(t, "symlink", succeeded(t, box.alone(t, cell)).GetFiles()[0].GetRefusal())
}
