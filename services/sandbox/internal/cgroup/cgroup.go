// Package cgroup gives each native jail a control group of its own, below the one that Assay is in.
package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	prefix = "assay-"
	// leaf is where Assay moves itself on v2, where a group with limited children holds no process.
	leaf = "assay.service"
	// unified stands for every controller on v2.
	unified = ""
)

var (
	serial atomic.Int64
	// opening keeps two callers from moving the process at once.
	opening sync.Mutex
)

// A Tree is the groups that Assay is in and may divide, by controller.
type Tree struct {
	folders map[string]string
}

// membership returns the path of Assay's group for each controller.
func membership(proc string) (map[string]string, error) {
	table, err := os.ReadFile(filepath.Join(proc, "self/cgroup"))
	own := map[string]string{}
	for line := range strings.Lines(string(table)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				own[controller] = fields[2]
			}
		}
	}
	return own, err
}

// Open finds a tree by making a group in it. mount is /sys/fs/cgroup and proc is /proc.
// On v2 it may move the whole process to another group.
func Open(ctx context.Context, mount, proc string) (*Tree, error) {
	opening.Lock()
	defer opening.Unlock()
	own, err := membership(proc)
	if err != nil {
		return nil, err
	}
	tree := &Tree{folders: map[string]string{}}
	if _, err := os.Stat(filepath.Join(mount, "cgroup.controllers")); err == nil {
		folder := strings.TrimSuffix(filepath.Join(mount, own[unified]), string(filepath.Separator)+leaf)
		if tree.folders[unified], err = divisible(ctx, mount, proc, folder); err != nil {
			return nil, err
		}
	} else {
		for _, controller := range []string{"memory", "pids", "cpuacct"} {
			tree.folders[controller] = filepath.Join(mount, controller, own[controller])
			if _, err := os.Stat(filepath.Join(tree.folders[controller], "tasks")); err != nil {
				return nil, err
			}
		}
	}
	tree.sweep(proc)
	trial, err := tree.Create(1<<30, 1)
	if err != nil {
		return nil, err
	}
	return tree, trial.Remove()
}

// delegate turns on the controllers for the children of a v2 group, if its processes are ours to move.
func delegate(folder string, ours func(members []string) bool) error {
	control := filepath.Join(folder, "cgroup.subtree_control")
	if enabled := words(control); slices.Contains(enabled, "memory") && slices.Contains(enabled, "pids") {
		return nil
	}
	if offered := words(filepath.Join(folder, "cgroup.controllers")); !slices.Contains(offered, "memory") || !slices.Contains(offered, "pids") {
		return fmt.Errorf("%s lacks the memory or the pids controller", folder)
	}
	members := words(filepath.Join(folder, "cgroup.procs"))
	if !ours(members) {
		return fmt.Errorf("%s holds other processes", folder)
	}
	if err := os.MkdirAll(filepath.Join(folder, leaf), 0o755); err != nil {
		return err
	}
	for _, pid := range members {
		if err := write(filepath.Join(folder, leaf), "cgroup.procs", pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return write(folder, "cgroup.subtree_control", "+memory +pids")
}

// sweep removes the groups of processes that crashed. The kernel refuses for a group in use.
func (t *Tree) sweep(proc string) {
	for _, folder := range t.folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			var pid, number int
			if _, err := fmt.Sscanf(entry.Name(), prefix+"%d-%d", &pid, &number); err != nil {
				continue
			}
			if _, err := os.Stat(filepath.Join(proc, strconv.Itoa(pid))); errors.Is(err, fs.ErrNotExist) {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
}

// A Group limits one jail.
type Group struct {
	// Folders are by controller, or under "" on v2: the names that they have below /sys/fs/cgroup.
	Folders map[string]string
}

// Create makes a group with the given limits and no swap.
func (t *Tree) Create(memoryBytes, tasks int64) (*Group, error) {
	// The time tells apart processes that have the same id in different namespaces.
	name := fmt.Sprintf("%s%d-%d-%x", prefix, os.Getpid(), serial.Add(1), time.Now().UnixNano())
	group := &Group{Folders: map[string]string{}}
	for controller, parent := range t.folders {
		folder := filepath.Join(parent, name)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, errors.Join(err, group.Remove())
		}
		group.Folders[controller] = folder
		// A strict umask would hide the counters from the jail.
		if err := errors.Join(os.Chmod(folder, 0o755), limit(controller, folder, memoryBytes, tasks)); err != nil {
			return nil, errors.Join(err, group.Remove())
		}
	}
	return group, nil
}

func limit(controller, folder string, memoryBytes, tasks int64) error {
	// The files for swap are absent where the kernel keeps no account of it.
	switch controller {
	case unified:
		err := errors.Join(write(folder, "memory.max", memoryBytes), write(folder, "pids.max", tasks))
		_ = write(folder, "memory.swap.max", 0)
		return err
	case "memory":
		err := errors.Join(write(folder, "memory.limit_in_bytes", memoryBytes), write(folder, "memory.swappiness", 0))
		_ = write(folder, "memory.memsw.limit_in_bytes", memoryBytes)
		// A group inherits its parent's choice to pause, not kill, when memory runs out.
		_ = write(folder, "memory.oom_control", 0)
		return err
	case "pids":
		return write(folder, "pids.max", tasks)
	}
	return nil
}

// Entrances returns the files to which a process with one thread writes 0 to join the group.
func (g *Group) Entrances() []string {
	var files []string
	for controller, folder := range g.Folders {
		// Moving a thread spares the wait for a system-wide lock that moving a process takes.
		name := "tasks"
		if controller == unified {
			name = "cgroup.procs"
		}
		files = append(files, filepath.Join(folder, name))
	}
	return files
}

// Kills counts the processes that the kernel killed for want of memory.
func (g *Group) Kills() int {
	path := filepath.Join(g.Folders["memory"], "memory.oom_control")
	if folder, found := g.Folders[unified]; found {
		path = filepath.Join(folder, "memory.events")
	}
	fields := words(path)
	if i := slices.Index(fields, "oom_kill"); i >= 0 && i+1 < len(fields) {
		kills, _ := strconv.Atoi(fields[i+1])
		return kills
	}
	return 0
}

// Remove deletes the group, whose processes have ended.
func (g *Group) Remove() error {
	var failures []error
	for _, folder := range g.Folders {
		failures = append(failures, os.RemoveAll(folder))
	}
	return errors.Join(failures...)
}

func words(path string) []string {
	content, _ := os.ReadFile(path)
	return strings.Fields(string(content))
}

func write(folder, name string, value any) error {
	return os.WriteFile(filepath.Join(folder, name), fmt.Append(nil, value), 0o644)
}
