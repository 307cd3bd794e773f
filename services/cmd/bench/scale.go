package main

import (
	"context"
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
	samplesPath, _ := b.scoreFiles()
	fmt.Fprintf(b.table, "\nDistinct samples, %s\tSeconds\tCPU seconds\tPeak MB\tDescriptors early, late\tLeft over\n", b.backend)
	for _, count := range []int{b.scale / 10, b.scale} {
		samples := make([]sample, count)
		for i := range samples {
			samples[i] = chosen[i%len(chosen)]
			samples[i].Completion += fmt.Sprintf("\n# %d\n", i)
		}
		if err := writeRows(samplesPath, samples); err != nil {
			return err
		}
		note("scoring %d samples", count)
		mounts := countLines("/proc/self/mounts")
		command := b.score(ctx, b.backend)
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
