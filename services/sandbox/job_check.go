package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

const (
	jobCPUSeconds = 60
	jobMemoryMiB  = 2048
	jobProcesses  = 512
	jobDiskMiB    = 1024
	jobOutputKiB  = 16 << 10

	mostLayerDepth = 16
)

var (
	blobHash  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	mountPath = regexp.MustCompile(`^` + workshop.LayersDir + `/\w[\w.-]{0,63}$`)
)

// jobLimits fills in every limit but the wall time, which may follow a command's own CPU time.
func jobLimits(asked *corev1.Limits) *corev1.Limits {
	return &corev1.Limits{
		CpuSeconds:  cmp.Or(asked.GetCpuSeconds(), jobCPUSeconds),
		WallSeconds: asked.GetWallSeconds(),
		MemoryMib:   max(cmp.Or(asked.GetMemoryMib(), jobMemoryMiB), leastMemoryMiB),
		Processes:   cmp.Or(asked.GetProcesses(), jobProcesses),
		DiskMib:     cmp.Or(asked.GetDiskMib(), jobDiskMiB),
		OutputKib:   cmp.Or(asked.GetOutputKib(), jobOutputKiB),
	}
}

// entriesOf yields the entries of a job's tree and of its commands, but not its layers'.
func entriesOf(job *sandboxv1.Job) iter.Seq[*sandboxv1.TreeEntry] {
	entries := slices.Clone(job.GetTree())
	for _, command := range job.GetCommands() {
		entries = append(entries, command.GetFiles()...)
	}
	return slices.Values(entries)
}

// isCopied reports whether a layer at a path is a writable copy, and not a mount.
func isCopied(path string) bool {
	inner, isInside := strings.CutPrefix(path, workshop.WorkDir+"/")
	return path == workshop.WorkDir || isInside && validPath(inner)
}

// checkJob refuses what could not be put in a workshop, so that no such failure is blamed on a command.
func checkJob(job *sandboxv1.Job, depth int) error {
	if depth > mostLayerDepth {
		return fmt.Errorf("layers are nested more than %d deep", mostLayerDepth)
	}
	for _, name := range job.GetTools().GetToolchains() {
		if _, err := language.Named(name); err != nil {
			return errors.New(rpc.Message(err))
		}
	}
	for entry := range entriesOf(job) {
		_, isBlob := entry.GetSource().(*sandboxv1.TreeEntry_Blob)
		switch {
		case !validPath(entry.GetPath()):
			return fmt.Errorf("the file path %.100q must be relative, with forward slashes, no . or .., and names of at most %d bytes", entry.GetPath(), mostNameBytes)
		case isBlob && !blobHash.MatchString(entry.GetBlob()):
			return fmt.Errorf("the blob of %.100q is not a SHA-256 in hex", entry.GetPath())
		case strings.ContainsRune(entry.GetLink(), 0):
			return fmt.Errorf("the link %.100q holds a zero byte", entry.GetPath())
		}
	}
	for _, command := range job.GetCommands() {
		if err := checkCommand(command); err != nil {
			return err
		}
	}
	mounted := map[string]bool{}
	for _, layer := range job.GetLayers() {
		if path := layer.GetPath(); !isCopied(path) {
			if !mountPath.MatchString(path) || mounted[path] {
				return fmt.Errorf("a layer's path must be in %s, or a folder of its own in %s, not %.100q", workshop.WorkDir, workshop.LayersDir, path)
			}
			mounted[path] = true
		}
		if err := checkJob(layer.GetBuild(), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func checkCommand(command *sandboxv1.Command) error {
	if len(command.GetArguments()) == 0 {
		return errors.New("a command needs a program")
	}
	for _, text := range slices.Concat(command.GetArguments(), command.GetVariables(), command.GetCollect(), []string{command.GetFolder()}) {
		if strings.ContainsRune(text, 0) {
			return fmt.Errorf("%.100q holds a zero byte, which no command can be given", text)
		}
	}
	for _, variable := range command.GetVariables() {
		if strings.IndexByte(variable, '=') < 1 {
			return fmt.Errorf("the variable %.100q must be NAME=value", variable)
		}
	}
	return nil
}
