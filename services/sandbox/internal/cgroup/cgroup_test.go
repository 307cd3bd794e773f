package cgroup

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A machine has one version of cgroups, and the conformance suite uses that. These tests use plain
// folders, to check what is written where on either.
func fakeRoot(t *testing.T, files map[string]string) (mount, proc string) {
	root := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return filepath.Join(root, "cgroup"), filepath.Join(root, "proc")
}

func unifiedFiles(controllers, members string) map[string]string {
	return map[string]string{
		"proc/self/cgroup":                      "0::/app.service\n",
		"cgroup/cgroup.controllers":             "",
		"cgroup/app.service/cgroup.controllers": controllers,
		"cgroup/app.service/cgroup.procs":       members,
	}
}

func TestV2MovesAssayToALeafAndLimitsEachGroup(t *testing.T) {
	self := fmt.Sprint(os.Getpid())
	mount, proc := fakeRoot(t, unifiedFiles("cpu memory pids", self))
	tree, err := Open(t.Context(), mount, proc)
	require.NoError(t, err)
	assert.Equal(t, []string{self}, words(filepath.Join(mount, "app.service", leaf, "cgroup.procs")))
	assert.Equal(t, []string{"+memory", "+pids"}, words(filepath.Join(mount, "app.service/cgroup.subtree_control")))

	group, err := tree.Create(4096, 9)
	require.NoError(t, err)
	folder := group.Folders[unified]
	for name, want := range map[string]string{"memory.max": "4096", "memory.swap.max": "0", "pids.max": "9"} {
		assert.Equal(t, []string{want}, words(filepath.Join(folder, name)))
	}
	assert.Equal(t, []string{filepath.Join(folder, "cgroup.procs")}, group.Entrances())
	require.NoError(t, write(folder, "memory.events", "oom 3\noom_kill 2\n"))
	assert.Equal(t, 2, group.Kills())
}

func TestV2LeavesAGroupThatIsNotOurs(t *testing.T) {
	open := func(files map[string]string) error {
		mount, proc := fakeRoot(t, files)
		_, err := Open(t.Context(), mount, proc)
		return err
	}
	assert.ErrorContains(t, open(unifiedFiles("memory pids", fmt.Sprint(os.Getpid(), "\n1"))), "holds other processes, and it is a service's")
	assert.ErrorContains(t, open(unifiedFiles("pids", fmt.Sprint(os.Getpid()))), "lacks the memory")
}

func TestAssayEscapesNoLimitOfItsOwn(t *testing.T) {
	mount, _ := fakeRoot(t, map[string]string{"cgroup/free.scope/memory.max": "max", "cgroup/held.scope/memory.max": "4096"})
	assert.NoError(t, mayLeave(filepath.Join(mount, "free.scope")))
	assert.ErrorContains(t, mayLeave(filepath.Join(mount, "held.scope")), "memory limit")
}

func TestV1SweepsOnlyTheGroupsOfDeadProcesses(t *testing.T) {
	mount, proc := fakeRoot(t, map[string]string{
		"proc/self/cgroup": "3:memory:/job\n2:cpu,cpuacct:/\n1:pids:/\n", "proc/7/stat": "",
		"cgroup/memory/job/tasks": "", "cgroup/cpuacct/tasks": "", "cgroup/pids/tasks": "",
	})
	for _, name := range []string{"assay-7-1-a", "assay-8-1-a", "other-8-1"} {
		require.NoError(t, os.Mkdir(filepath.Join(mount, "memory/job", name), 0o755))
	}
	_, err := Open(t.Context(), mount, proc)
	require.NoError(t, err)
	left, err := filepath.Glob(filepath.Join(mount, "memory/job/*-*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(mount, "memory/job/assay-7-1-a"), filepath.Join(mount, "memory/job/other-8-1")}, left)
}
