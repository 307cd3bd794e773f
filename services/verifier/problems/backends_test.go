package problems_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/dockertest"
)

// TestWalls holds what must be true of artifacts and private data on every sandbox backend.
func TestWalls(t *testing.T) {
	for backend, values := range map[string]func(testing.TB) config.Values{
		"native": func(testing.TB) config.Values { return config.Values{"ASSAY_SANDBOX": "native"} },
		"docker": dockertest.Values,
	} {
		t.Run(backend, func(t *testing.T) {
			s := start(t, values(t))
			t.Run("a claimed score is ignored", func(t *testing.T) { claimedScore(t, s, backend) })
			t.Run("each bad artifact has its reason", func(t *testing.T) { badArtifacts(t, s) })
			t.Run("a candidate finds no private data", func(t *testing.T) { privateData(t, s) })
			t.Run("code is timed from outside", func(t *testing.T) { outsideClock(t, s) })
		})
	}
}

func claimedScore(t *testing.T, s service, backend string) {
	response := s.run(t, builtin("knapsack"), `
import json
print("value: 999999")
json.dump({"selected": list(range(10)), "value": 999999, "objective": 999999}, open("solution.json", "w"))`)
	require.Equal(t, backend, response.GetExecution().GetIsolation().GetBackend())
	require.EqualValues(t, 548, observed(t, response, "value").GetNumber())
	require.Equal(t, corev1.Visibility_VISIBILITY_PUBLIC, observed(t, response, "value").GetVisibility())
	require.Equal(t, corev1.Visibility_VISIBILITY_PRIVATE, observed(t, response, "gap").GetVisibility())
}

func badArtifacts(t *testing.T, s service) {
	const prelude = `
import os
os.mkdir("out"); os.mkdir("/tmp/elsewhere")
def write(data, path="out/a.json"): open(path, "wb").write(data)
write(b'{"n": 1}', "/tmp/elsewhere/a.json")
`
	for _, c := range [][2]string{
		{"missing", `pass`},
		{"symlink", `os.symlink("/tmp/elsewhere/a.json", "out/a.json")`},
		{"symlink", `os.rmdir("out"); os.symlink("../elsewhere", "out")`},
		{"not_regular", `os.mkdir("out/a.json")`},
		{"not_regular", `os.mkfifo("out/a.json")`},
		{"too_large", `write(b" " * 2**20 + b"{}")`},
		{"too_large", `open("out/a.json", "wb").truncate(100 * 2**20)`},
		{"too_deep", `write(b"[" * 50000 + b"]" * 50000)`},
		{"invalid_utf8", `write(b'{"n": "\xff"}')`},
		{"malformed_json", `write(b'{"n": 1')`},
		{"duplicate_key", `write(b'{"n": 1, "n": 2}')`},
		{"non_finite", `write(b'{"n": NaN}')`},
		{"non_finite", `write(b'{"n": 1e999}')`},
	} {
		response := s.run(t, upload(nil), prelude+c[1])
		require.Equal(t, c[0], response.GetRefusal(), "%s: %v", c[1], response.GetExecution())
		require.Equal(t, corev1.Cause_CAUSE_BAD_ARTIFACT, response.GetExecution().GetCause())
		require.Empty(t, response.GetExecution().GetObservations())
	}
}

// searcher looks through its cell's files, variables and objects. It builds what it looks for from
// halves and as hashes, so that it can't find its own question.
const searcher = `
import gc, json, os, sys
def texts():
    for top in ("/tmp", "/dev/shm", "/var", "/run", "/home", "/mnt", %q):
        for folder, _, names in os.walk(top):
            for name in names:
                try: yield name.encode() + open(os.path.join(folder, name), "rb").read(1 << 20)
                except OSError: pass
    yield repr(os.environ).encode()
    for holder in gc.get_objects():
        for item in gc.get_referents(holder):
            if type(item) is str: yield item.encode(errors="replace")
            if type(item) in (bytes, bytearray): yield item
def search():
    seen = list(texts())
    return [word for word in ("open", "hidden", "source") if any((word + "-canary").encode() in text for text in seen)]
`

func privateData(t *testing.T, s service) {
	onHost := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(onHost, "labels.txt"), []byte("hidden-canary"), 0o644))
	program := fmt.Sprintf(searcher, onHost)
	const verifier = "# source-canary\ndef verify(artifact, context):\n    assert context.text('private/labels.txt')\n    return {'n': 1, 'found': ' '.join(%s)}"
	problem := files{"public/data.txt": "open-canary", "private/labels.txt": "hidden-canary", "verifier.py": fmt.Sprintf(verifier, "artifact")}
	problem["problem.yaml"] = strings.NewReplacer("0.3", "10", "out/a.json", "a.json").Replace(manifest)
	// The second candidate's cell comes after a verifier's.
	for range 2 {
		response := s.run(t, upload(problem), program+`json.dump(search(), open("a.json", "w"))`)
		require.Equal(t, "open", observed(t, response, "found").GetText())
	}
	problem["problem.yaml"] = strings.Replace(problem["problem.yaml"], "a.json", "a.py\n  function: search", 1)
	problem["verifier.py"] = fmt.Sprintf(verifier, "artifact()")
	require.Equal(t, "open", observed(t, s.run(t, upload(problem), program), "found").GetText())
}

func outsideClock(t *testing.T, s service) {
	response := s.run(t, codeProblem("return {'n': artifact.timed(1).cpu_seconds}"), `
import time
clock = time.process_time
time.process_time = time.perf_counter = time.time = lambda: 0.0
def f(x):
    start = clock()
    while clock() - start < 0.1: pass`)
	// CPU time that was spent can only be counted as more under load, never as less.
	require.Greater(t, observed(t, response, "n").GetNumber(), 0.07)
}
