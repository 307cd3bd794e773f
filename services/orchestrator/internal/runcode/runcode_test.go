package runcode_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh/meshtest"
)

func post(t *testing.T, url, body string) (status int, reply map[string]any) {
	response, err := http.Post(url+"/run_code", "application/json", strings.NewReader(body))
	if !assert.NoError(t, err) {
		return 0, nil
	}
	defer response.Body.Close()
	assert.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
	return response.StatusCode, reply
}

func TestRunCode(t *testing.T) {
	url := meshtest.Serve(t, nil).URL
	const asVerl = `"language": "python", "compile_timeout": 60, "run_timeout": 60, "memory_limit_MB": -1, "files": {}, "fetch_files": [], `
	for request, want := range map[string]string{
		asVerl + `"stdin": "2 3", "code": "print(sum(map(int, input().split())))"`:                        `["Success", "Finished", 0, "5\n", {}]`,
		asVerl + `"stdin": null, "code": "import sys\nprint(repr(sys.stdin.buffer.read()))\nsys.exit(3)"`: `["Failed", "Finished", 3, "b''\n", {}]`,
		asVerl + `"code": "import threading\nthreading.Timer(0.05, print, [__name__]).start()"`:           `["Success", "Finished", 0, "__main__\n", {}]`,
		asVerl + `"code": "import sys\nprint(1)\nsys.stdout.close()"`:                                     `["Success", "Finished", 0, "1\n", {}]`,
		asVerl + `"code": "def f(:"`: `["Failed", "Finished", 1, "", {}]`,
		`"language": "python", "run_timeout": 0.2, "code": "while True: pass"`:                                                  `["Failed", "TimeLimitExceeded", null, "", {}]`,
		`"files": {"./m.py": "eD0x"}, "fetch_files": ["./o", "no"], "code": "import m\nf = open('o', 'w')\nf.write('x' * m.x)"`: `["Success", "Finished", 0, "", {"./o": "eA=="}]`,
	} {
		status, reply := post(t, url, "{"+request+"}")
		require.Equal(t, http.StatusOK, status, reply)
		require.Contains(t, reply, "compile_result")
		require.Nil(t, reply["compile_result"])
		run, _ := reply["run_result"].(map[string]any)
		got, err := json.Marshal([]any{reply["status"], run["status"], run["return_code"], run["stdout"], reply["files"]})
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), "%s: %v", request, run["stderr"])
	}
	for request, want := range map[string]string{`"language": "cobol"`: "cobol", `"files": {"../x": ""}`: "must be relative", `"run_timeout": -1`: "run_timeout"} {
		status, reply := post(t, url, "{"+request+"}")
		assert.Equal(t, http.StatusBadRequest, status)
		assert.Contains(t, reply["message"], want)
	}
}

func TestABusyServerMakesTheCallerWait(t *testing.T) {
	url := meshtest.Serve(t, config.Values{"ASSAY_RATE_LIMIT": "2"}).URL
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			status, reply := post(t, url, `{"code": "pass", "run_timeout": 120}`)
			assert.Equal(t, http.StatusOK, status, reply)
		})
	}
	callers.Wait()
}
