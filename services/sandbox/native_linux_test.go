package sandbox_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/testing/testenv"
)

func childrenOf(pid int) []int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	var children []int
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(content)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

func ownCgroups() []string {
	var found []string
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), fmt.Sprintf("assay-%d-", os.Getpid())) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func openDescriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(entries)
}

func TestCancellingEndsTheCellsAndLeavesNothing(t *testing.T) {
	descriptors := openDescriptors(t)
	box := open(t, nativeConfig(t))
	succeeded(t, box.alone(t, script("pass")))
	parents := childrenOf(os.Getpid())
	require.Len(t, parents, 2)

	ctx, cancel := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() {
		_, err := box.Run(ctx, &sandboxv1.RunRequest{Main: script("time.sleep(600)"), Peer: script("time.sleep(600)")})
		failure <- err
	}()
	var cells []int
	require.Eventually(t, func() bool {
		cells = append(childrenOf(parents[0]), childrenOf(parents[1])...)
		return len(cells) == 2
	}, time.Minute, time.Millisecond)
	cancel()
	assert.Equal(t, codes.Canceled, status.Code(<-failure))
	for _, pid := range append(cells, parents...) {
		assert.NoDirExists(t, fmt.Sprint("/proc/", pid))
	}

	succeeded(t, box.asPeer(t, script("pass")))
	require.NoError(t, box.Close())
	assert.Empty(t, childrenOf(os.Getpid()))
	assert.Empty(t, ownCgroups())
	assert.LessOrEqual(t, openDescriptors(t), descriptors)
}

func TestAParentThatDiedWhileIdleIsReplaced(t *testing.T) {
	box := open(t, nativeConfig(t))
	for victim := range 2 {
		succeeded(t, box.asPeer(t, script("pass")))
		require.NoError(t, syscall.Kill(childrenOf(os.Getpid())[victim], syscall.SIGKILL))
	}
	succeeded(t, box.asPeer(t, script("pass")))
}

func TestAVirtualEnvironmentShowsNoneOfItsPackages(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	venv := filepath.Join(home, "my venv")
	output, err := exec.Command(testenv.Python(t), "-m", "venv", "--without-pip", "--copies", venv).CombinedOutput()
	require.NoError(t, err, "%s", output)
	packages, _ := filepath.Glob(filepath.Join(venv, "lib/*/site-packages"))
	require.NoError(t, os.WriteFile(filepath.Join(packages[0], "private.py"), nil, 0o644))

	config := nativeConfig(t)
	config.Python, config.Home = filepath.Join(venv, "bin/python"), filepath.Join(home, "my data")
	succeeded(t, open(t, config).alone(t, script(fmt.Sprintf(`
		import importlib.util
		assert not importlib.util.find_spec("private")
		assert not any(map(os.path.exists, (%q, "/root", "/home")))`, home))))
}

func TestAnUnusableInterpreterIsNamed(t *testing.T) {
	for source, cause := range map[string]string{
		`echo '{"version": [3, 8, 1]}'`: "version 3.8.1 is too old",
		`echo hello`:                    "does not answer as Python would",
		`echo broken >&2; exit 1`:       "broken",
	} {
		config := nativeConfig(t)
		config.Python = filepath.Join(t.TempDir(), "python")
		require.NoError(t, os.WriteFile(config.Python, []byte("#!/bin/sh\n"+source), 0o755))
		_, err := open(t, config).Describe(t.Context(), &sandboxv1.DescribeRequest{})
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "ASSAY_PYTHON")
	}
}

// Root's jails are built another way than an ordinary user's, so root runs the suite as both.
func TestConformanceAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("TestConformance has run as this user")
	}
	const user = 54321
	home, err := os.MkdirTemp("", "user")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	require.NoError(t, os.Chown(home, user, user))
	binary, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(home, "test"), binary, 0o755))

	command := exec.Command(filepath.Join(home, "test"), "-test.v", "-test.run=^TestConformance$/native/^(programs|peers|collect|limits|walls|reuse)$")
	command.Dir, command.Env = home, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + home}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: TestConformance/native/walls")
}
