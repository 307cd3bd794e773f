// Package workshop drives the second kind of jail, whichever backend confines it.
//
// A workshop has toolchains, a writable tree, child processes and a loopback of its own. Its process 1
// is assay_cell/workshop, which does as it is told here: write files, run a command, send a folder, wipe.
package workshop

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
	"github.com/assay/assay/services/sandbox/internal/store"
)

const (
	// WorkDir holds a job's tree.
	WorkDir = "/work"
	// LayersDir holds its read-only layers.
	LayersDir = "/layers"

	mostFiles       = 400_000
	sharedMemoryMiB = 64
)

// ErrTools marks a toolchain, an interpreter or an image that can't be had here.
var ErrTools = errors.New("missing tools")

type toolsError struct{ error }

func (toolsError) Is(target error) bool { return target == ErrTools }

// Missing returns an error that is ErrTools.
func Missing(format string, arguments ...any) error {
	return toolsError{fmt.Errorf(format, arguments...)}
}

// A Backend confines workshops as well as warm parents.
type Backend interface {
	jail.Backend
	// Equip finds the tools, or builds an image that has them.
	Equip(ctx context.Context, tools *sandboxv1.Tools) (*Equipment, error)
}

// Equipment is a set of tools on one backend.
type Equipment struct {
	// ID changes when any of the tools does.
	ID string
	// Backend is the backend's name, and Image the id of the image, if there is one.
	Backend, Image string
	// Python is the interpreter on the host that is `python3` in the workshop. It is empty for an image.
	Python string
	// Variables are those that the tools need in every command.
	Variables []string
	Filter    *seccomp.Filter
	// Start returns process 1 of a new workshop.
	Start func(context.Context, Spec) (jail.Process, error)
}

// A Mount is a layer that a workshop shows read-only.
type Mount struct {
	Path  string
	Layer store.Layer
}

// A Spec is what is fixed when a workshop starts.
type Spec struct {
	jail.Shape
	Mounts []Mount
	// Output is a further writable folder, where a layer outside WorkDir is built.
	Output string
}

// Scratch returns the tmpfs options of each place where a command can write.
func (s Spec) Scratch() map[string]string {
	options := func(size int32) string { return fmt.Sprintf("size=%dm,nr_inodes=%d,mode=1777", size, mostFiles) }
	places := map[string]string{"/tmp": options(s.DiskMiB), "/dev/shm": options(min(s.DiskMiB, sharedMemoryMiB))}
	for _, place := range []string{WorkDir, s.Output} {
		if place != "" {
			// Git trusts only a folder of its user's own.
			places[place] = fmt.Sprintf("size=%dm,nr_inodes=%d,mode=755,uid=%[3]d,gid=%[3]d", s.DiskMiB, mostFiles, jail.User)
		}
	}
	return places
}

// Variables are the environment variables that every command has, beside PATH.
func Variables() []string {
	return []string{"HOME=/tmp/home", "TMPDIR=/tmp", "LANG=C.UTF-8", "USER=nobody"}
}

// Command returns the command line of process 1, which assay_cell/workshop/boot.py reads.
func (s Spec) Command(python string, filter *seccomp.Filter, hasCgroup bool) []string {
	cgroup := ""
	if hasCgroup {
		cgroup = fmt.Sprint(s.CgroupMemory())
	}
	return []string{
		python, "-I", "-S", "-c", "import sys; sys.path.append('" + jail.CodeDir + "'); from assay_cell.workshop.boot import main; main()",
		"cgroup=" + cgroup,
		fmt.Sprint("memory=", int64(s.MemoryMiB)<<20),
		fmt.Sprint("processes=", s.Processes),
		fmt.Sprint("seccomp=", filter.InstallCall),
		"filter=" + hex.EncodeToString(filter.Program),
	}
}
