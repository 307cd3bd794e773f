package cgroup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const scopeTimeout = 10 * time.Second

// mayLeave says why Assay must stay in a v2 group. It leaves a terminal's, but not a service's, which
// systemd must be able to stop as a whole, nor one whose limit it would escape.
func mayLeave(folder string) error {
	if limit := words(filepath.Join(folder, "memory.max")); len(limit) > 0 && limit[0] != "max" {
		return errors.New("it has a memory limit, which Assay won't escape")
	}
	// Some desktops start each terminal as a service.
	desktop := strings.Contains(folder, "/app.slice/") && os.Getenv("SYSTEMD_EXEC_PID") != strconv.Itoa(os.Getpid())
	if !strings.HasSuffix(folder, ".scope") && !desktop {
		return errors.New("it is a service's or a container's")
	}
	return nil
}

// enterScope has systemd move this process to a scope whose controllers it may divide, and returns
// its folder. The scope ends with its last process.
func enterScope(ctx context.Context, mount, proc string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, scopeTimeout)
	defer cancel()
	manager := "--user"
	if os.Geteuid() == 0 {
		manager = "--system"
	}
	name := "assay-" + rand.Text() + ".scope"
	output, err := exec.CommandContext(ctx, "busctl", manager, "call",
		"org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))",
		name, "fail", "3", "PIDs", "au", "1", strconv.Itoa(os.Getpid()), "Delegate", "b", "true", "CollectMode", "s", "inactive-or-failed", "0").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("systemd offers no scope (%.200s)", cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	// The call only queues a job.
	for {
		own, err := membership(proc)
		if err != nil {
			return "", err
		}
		if filepath.Base(own[unified]) == name {
			return filepath.Join(mount, own[unified]), nil
		}
		select {
		case <-ctx.Done():
			return "", errors.New("systemd did not move Assay to its scope")
		case <-time.After(time.Millisecond):
		}
	}
}

// divisible returns a v2 group whose children have the memory and pids controllers: the one that
// Assay is in, or else a scope of its own.
func divisible(ctx context.Context, mount, proc, folder string) (string, error) {
	refusal := delegate(folder, func(members []string) bool { return slices.Equal(members, []string{strconv.Itoa(os.Getpid())}) })
	if refusal == nil {
		return folder, nil
	}
	err := mayLeave(folder)
	if err == nil {
		folder, err = enterScope(ctx, mount, proc)
	}
	if err != nil {
		return "", fmt.Errorf("%w, and %w", refusal, err)
	}
	// Whatever else is in the new scope, Assay has just started.
	return folder, delegate(folder, func([]string) bool { return true })
}
