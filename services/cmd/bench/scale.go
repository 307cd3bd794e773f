package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// measureScale scores a number of samples and then ten times as many, and watches for growth and
// for leftovers. It reads /proc, so it needs Linux.
func (b *bench) measureScale(ctx context.Context) error {
	chosen, err := b.chooseSamples(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(b.table, "\nDistinct samples, %s\tSeconds\tCPU seconds\tPeak MB\tDescriptors early, late\tLeft over\n", b.backend)
	for _, count := range []int{b.scale / 10, b.scale} {
		samples := make([]sample, count)
		for i := range samples {
			samples[i] = chosen[i%len(chosen)]
			samples[i].Completion += fmt.Sprintf("\n# %d\n", i)
		}
		c, err := b.newContest("scale", b.problems, samples, "--timeout", "3")
		if err != nil {
			return err
		}
		note("scoring %d samples", count)
		mounts := countLines("/proc/self/mounts")
		command := c.score(ctx, "assay", b.backend).command()
		command.Stderr = os.Stderr
		seen, err := watch(command)
		if err != nil {
			return err
		}
		left := fmt.Sprintf("%d processes, %d cgroups, %d mounts", seen.survivors(), cgroupsOf(command.Process.Pid), countLines("/proc/self/mounts")-mounts)
		if b.backend == "docker" {
			containers, err := exec.CommandContext(ctx, "docker", "ps", "--all", "--quiet", "--filter", "label=assay.sandbox").Output()
			if err != nil {
				return err
			}
			left += fmt.Sprintf(", %d containers", len(strings.Fields(string(containers))))
		}
		state, looks := command.ProcessState, len(seen.descriptors)
		fmt.Fprintf(b.table, "%d\t%.1f\t%.1f\t%d\t%d, %d\t%s\n", count, seen.elapsed.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(),
			seen.peakBytes/1e6, seen.descriptors[looks/4], seen.descriptors[looks*9/10], left)
	}
	return nil
}

// measureMemory checks a program on one large stdin case, and on a tiny one.
func (b *bench) measureMemory(ctx context.Context) error {
	const line = "123456789\n"
	fmt.Fprint(b.table, "\nOne stdin case, MB\tPeak MB\tBeyond a tiny case, times its size\tTarget\n")
	least := 0
	for _, lines := range []int{1, 5_000_000} {
		folder := filepath.Join(b.dir, fmt.Sprint("cases-", lines))
		err := errors.Join(os.Mkdir(folder, 0o700),
			os.WriteFile(filepath.Join(b.dir, "count.py"), []byte("import sys, time\nprint(sum(1 for _ in sys.stdin))\ntime.sleep(0.5)\n"), 0o600),
			os.WriteFile(filepath.Join(folder, "1.in"), []byte(strings.Repeat(line, lines)), 0o600),
			os.WriteFile(filepath.Join(folder, "1.out"), []byte(strconv.Itoa(lines)), 0o600))
		if err != nil {
			return err
		}
		seen, err := watch(b.command(ctx, "native", "check", "count.py", "--tests", folder))
		if err != nil {
			return err
		}
		if size := lines * len(line); least == 0 {
			least = seen.peakBytes
			fmt.Fprintf(b.table, "0\t%d\t\t\n", least/1e6)
		} else {
			fmt.Fprintf(b.table, "%d\t%d\t%.1f\tat most 3\n", size/1e6, seen.peakBytes/1e6, float64(seen.peakBytes-least)/float64(size))
		}
	}
	return nil
}

// sightings are of a process and its children, which on the native backend are the warm parents.
type sightings struct {
	elapsed     time.Duration
	peakBytes   int
	descriptors []int
	// commands has each process's command line, which tells it from a later one with the same id.
	commands map[string]string
}

func watch(command *exec.Cmd) (*sightings, error) {
	start := time.Now()
	if err := command.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	seen := &sightings{commands: map[string]string{}}
	for {
		seen.look(strconv.Itoa(command.Process.Pid))
		select {
		case err := <-ended:
			seen.elapsed = time.Since(start)
			return seen, err
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (s *sightings) look(root string) {
	family := []string{root}
	lists, _ := filepath.Glob("/proc/" + root + "/task/*/children")
	for _, list := range lists {
		family = append(family, strings.Fields(read(list))...)
	}
	memory := 0
	for _, pid := range family {
		var kib int
		_, peak, _ := strings.Cut(read("/proc/"+pid+"/status"), "VmHWM:")
		if _, err := fmt.Sscan(peak, &kib); err == nil {
			memory += kib << 10
			s.commands[pid] = read("/proc/" + pid + "/cmdline")
		}
	}
	descriptors, _ := os.ReadDir("/proc/" + root + "/fd")
	s.peakBytes, s.descriptors = max(s.peakBytes, memory), append(s.descriptors, len(descriptors))
}

func (s *sightings) survivors() int {
	count := 0
	for pid, command := range s.commands {
		if command != "" && read("/proc/"+pid+"/cmdline") == command {
			count++
		}
	}
	return count
}

func cgroupsOf(pid int) int {
	count := 0
	_ = filepath.WalkDir("/sys/fs/cgroup", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), fmt.Sprintf("assay-%d-", pid)) {
			count++
		}
		return nil
	})
	return count
}

// read returns nothing for a file that has gone with its process.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func countLines(path string) int { return strings.Count(read(path), "\n") }
