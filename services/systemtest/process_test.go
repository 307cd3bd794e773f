//go:build linux

package systemtest

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh"
)

// With this variable set, the test binary is the assay command, race detector and all.
const asCommand = "ASSAY_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// assay prepares a command that sees these settings and none of the developer's.
func assay(t *testing.T, values config.Values, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{asCommand + "=1", "ASSAY_HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if name == "PATH" || name == "HOME" || name == "ASSAY_PYTHON" || strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "SSL_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	for name, value := range values {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// run returns what a command printed, and fails the test if the command does.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s\n%s", cmd, out, stderr.String())
	return string(out)
}

// process is one `assay serve`. It keeps its ports when it is started again.
type process struct {
	values config.Values
	roles  []string
	ports  mesh.Addresses
	cmd    *exec.Cmd
	exited chan error
}

func serve(t *testing.T, values config.Values, roles ...string) *process {
	p := &process{values: values, roles: roles, ports: mesh.Addresses{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0"}}
	p.start(t)
	return p
}

func (p *process) start(t *testing.T) {
	cmd := assay(t, p.values, append([]string{"serve", "--http", p.ports.HTTP, "--grpc", p.ports.GRPC}, p.roles...)...)
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	listening, exited := make(chan mesh.Addresses, 1), make(chan error, 1)
	p.cmd, p.exited = cmd, exited
	go func() {
		defer close(exited)
		lines := bufio.NewScanner(log)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			var entry struct {
				Level, Msg string
				mesh.Addresses
			}
			if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Level == "error" {
				t.Log(p.roles, lines.Text())
			} else if entry.Msg == "listening" {
				listening <- entry.Addresses
			}
		}
		exited <- cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // The test may have killed it.
		assert.NoError(t, <-exited, "%v did not stop cleanly", p.roles)
	})
	select {
	case p.ports = <-listening:
	case err := <-exited:
		t.Fatalf("%v did not start: %v", p.roles, err)
	}
}

func (p *process) url() string { return "http://" + p.ports.HTTP }

func (p *process) awaitReady(t *testing.T) *process {
	t.Helper()
	require.Eventually(t, func() bool {
		reply, err := http.Get(p.url() + "/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}, 2*time.Minute, 20*time.Millisecond, "%v never became ready", p.roles)
	return p
}
