//go:build linux && long

package systemtest

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/dockertest"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func compose(t *testing.T, args ...string) *exec.Cmd {
	cmd := tool(t, testenv.Root(t), "docker-compose", append([]string{"--file", "deploy/compose.yaml"}, args...)...)
	cmd.Env = append(cmd.Env, "ASSAY_API_KEYS="+apiKey, "POSTGRES_PASSWORD=database-password", "LLM_API_KEY=model-key")
	return cmd
}

func TestComposeGivesEachSecretToItsOwnService(t *testing.T) {
	var file struct{ Services map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(run(t, compose(t, "config", "--format", "json"))), &file))
	services := map[string]string{}
	for name, definition := range file.Services {
		services[name] = string(definition)
	}
	assert.Equal(t, []string{"sandbox"}, mentioning(services, "docker.sock"))
	assert.Equal(t, []string{"generator"}, mentioning(services, "model-key"))
	assert.Equal(t, []string{"gateway", "orchestrator"}, mentioning(services, apiKey))
	assert.Equal(t, []string{"evidence", "migrate", "orchestrator", "postgres"}, mentioning(services, "database-password"))
}

func TestTheImageRunsUnderCompose(t *testing.T) {
	host := dockertest.Host(t)
	onEngine := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Env = append(cmd.Env, "DOCKER_HOST="+host, "DOCKER_BUILDKIT=0", "ASSAY_DOCKER_SOCKET="+strings.TrimPrefix(host, "unix://"),
			"ASSAY_DOCKER_BASE="+dockertest.Base, "POSTGRES_IMAGE=assay-test-postgres",
			// The engine's own network has no loopback address.
			"ASSAY_BIND=0.0.0.0")
		return cmd
	}
	docker := func(args ...string) *exec.Cmd { return onEngine(tool(t, testenv.Root(t), "docker", args...)) }
	run(t, onEngine(tool(t, testenv.Root(t), "bash", filepath.Join("services", "systemtest", "testdata", "images.sh"), dockertest.Base, t.TempDir())))
	run(t, docker("build", "--network=none", "--file=deploy/Dockerfile", "--build-arg=GO=assay-test-go", "--build-arg=BASE="+dockertest.Base, "--tag=assay", "."))

	t.Run("the native sandbox, with what its pod has", func(t *testing.T) {
		run(t, docker("run", "--rm", "--network=none", "--read-only", "--tmpfs=/data:mode=1777", "--tmpfs=/tmp", "--cap-drop=ALL",
			"--security-opt=no-new-privileges", "--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined",
			"--security-opt=systempaths=unconfined", "--env=ASSAY_SANDBOX=native", "assay", "demo"))
	})
	t.Run("the native sandbox, without it", func(t *testing.T) {
		out, err := docker("run", "--rm", "--network=none", "--env=ASSAY_SANDBOX=native", "assay", "doctor").Output()
		require.Error(t, err)
		assert.Regexp(t, `broken +sandbox`, string(out))
	})
	t.Run("seven services", func(t *testing.T) {
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(run(t, onEngine(compose(t, "logs", "--tail=20"))))
			}
			run(t, onEngine(compose(t, "down", "--volumes")))
		})
		run(t, onEngine(compose(t, "up", "--detach", "--no-build", "--wait")))
		const post = `import json, ssl, sys, urllib.request as u
body = json.dumps({"code": "def f(): return 1", "tests": "assert f() == 1"}).encode()
request = u.Request("https://localhost:8000/v1/check", body, {"Content-Type": "application/json", "Authorization": "Bearer " + sys.argv[1]})
print(u.urlopen(request, context=ssl.create_default_context(cafile="/certs/ca.crt")).read().decode())`
		reply := run(t, onEngine(compose(t, "exec", "-T", "gateway", "python3", "-c", post, apiKey)))
		assert.Contains(t, reply, "VERDICT_ACCEPTED")
		assert.Contains(t, reply, `"docker"`)
	})
}
