// Package jail drives warm parents, whichever backend confines them.
//
// A jail is a confined Python process that forks one cell at a time and cleans up after it. A Pair
// is the jail of a main cell and that of its peer. Memory, processes and disk are limits of the
// jail, so a pair serves only runs of its own Spec.
package jail

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/assay/assay/services/sandbox/internal/seccomp"
)

const (
	// HashSeed is every cell's PYTHONHASHSEED.
	HashSeed = 0
	// User is the id of the user and the group that cells run as.
	User = 65534
	// CodeDir is where a jail shows assay_cell.
	CodeDir = "/assay"
	// PackagesDir is where a jail shows its environment.
	PackagesDir = "/packages"

	mebibyte = 1 << 20
	// parentMiB is added to a jail's cgroup for the warm parent, which lives in it too.
	parentMiB = 32
	// sharedMemoryMiB is the size of /dev/shm, where multiprocessing keeps its locks.
	sharedMemoryMiB = 16
	// Inodes take kernel memory, and time to wipe.
	mostFiles = 32768
)

// A Shape is the limits that are fixed when a jail starts. The zero Shape means no jail.
type Shape struct {
	MemoryMiB, Processes, DiskMiB int32
}

// CgroupMemory is the memory limit of the jail's cgroup, in bytes.
func (s Shape) CgroupMemory() int64 { return (int64(s.MemoryMiB) + parentMiB) * mebibyte }

// CgroupTasks is the task limit of the jail's cgroup.
func (s Shape) CgroupTasks() int64 { return int64(s.Processes) + 1 }

// Scratch returns the tmpfs options of each place where a cell can write.
func (s Shape) Scratch() map[string]string {
	options := func(size int32) string { return fmt.Sprintf("size=%dm,nr_inodes=%d,mode=1777", size, mostFiles) }
	return map[string]string{"/tmp": options(s.DiskMiB), "/dev/shm": options(min(s.DiskMiB, sharedMemoryMiB))}
}

// An Environment is a backend's handle on installed packages. The zero value has none.
type Environment string

// A Spec says what a pair can run.
type Spec struct {
	Main, Peer  Shape
	Environment Environment
	// Preload is module names, with spaces between them.
	Preload string
}

// A Backend confines warm parents.
type Backend interface {
	// Start returns the main's process, then the peer's if the spec has one.
	Start(ctx context.Context, spec Spec) ([]Process, error)
	// Install returns an environment with the requirements, and its packages as name==version.
	Install(ctx context.Context, requirements []string) (Environment, []string, error)
	// Facts describes the backend.
	Facts() Facts
	// Close releases what the backend holds, once its processes are destroyed.
	Close()
}

// Facts is what a backend says of itself.
type Facts struct {
	Name string
	// Image is the id of the image that jails start from, if there is one.
	Image  string
	Walls  []string
	Filter *seccomp.Filter
	// NoCgroups says why jails get no cgroup, where one was wanted.
	NoCgroups error
}

// A Process is a warm parent's stdin and stdout.
type Process interface {
	io.ReadWriter
	// Destroy ends the jail and removes all trace of it. It is called once, and unblocks Read and Write.
	Destroy() ExitState
}

// ExitState is what is known of a destroyed jail.
type ExitState struct {
	Stderr string
	// OutOfMemory means that the kernel killed something in the jail for want of memory.
	OutOfMemory bool
}

// A Link says how a parent finds the other of its pair.
type Link string

// The ways to link. An inherited link is descriptor 3.
const (
	LinkNone    Link = "none"
	LinkInherit Link = "inherit"
	LinkListen  Link = "listen"
	LinkConnect Link = "connect"
)

// A Launch is one jail of a pair.
type Launch struct {
	Shape
	Spec Spec
	Peer bool
}

// Launches lists the jails of the spec, the main's first.
func (s Spec) Launches() []Launch {
	launches := []Launch{{Shape: s.Main, Spec: s}}
	if s.Peer != (Shape{}) {
		launches = append(launches, Launch{Shape: s.Peer, Spec: s, Peer: true})
	}
	return launches
}

// Variables returns the environment variables that every cell has.
func (l Launch) Variables() []string {
	return []string{
		"HOME=/tmp/work",
		"TMPDIR=/tmp",
		// Libraries keep their caches here, and not among the files of the working folder.
		"XDG_CACHE_HOME=/tmp/.cache",
		"XDG_CONFIG_HOME=/tmp/.config",
		"MPLBACKEND=Agg",
		"LANG=C.UTF-8",
		"USER=nobody",
		"PYTHONPATH=" + CodeDir,
		"PYTHONUTF8=1",
		"PYTHONDONTWRITEBYTECODE=1",
		"PYTHONNOUSERSITE=1",
		fmt.Sprint("PYTHONHASHSEED=", HashSeed),
		// Otherwise a library's threads and arenas, and so its verdict, depend on the host's cores.
		"OPENBLAS_NUM_THREADS=1",
		"OMP_NUM_THREADS=1",
		"MKL_NUM_THREADS=1",
		"NUMEXPR_NUM_THREADS=1",
		"LOKY_MAX_CPU_COUNT=1",
		"MALLOC_ARENA_MAX=1",
	}
}

// Command returns the command line of the warm parent, which assay_cell/warm/boot.py reads.
func (l Launch) Command(python string, link Link, filter *seccomp.Filter, hasCgroup bool) []string {
	role, cgroup := "main", ""
	if l.Peer {
		role = "peer"
	}
	if l.Spec.Peer == (Shape{}) {
		link = LinkNone
	}
	if hasCgroup {
		cgroup = fmt.Sprint(l.CgroupMemory())
	}
	keep := []string{"PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONTZPATH"}
	for _, variable := range l.Variables() {
		name, _, _ := strings.Cut(variable, "=")
		keep = append(keep, name)
	}
	return []string{
		python, "-S", "-c", "from assay_cell.warm.boot import main; main()",
		"role=" + role,
		"link=" + string(link),
		"preload=" + l.Spec.Preload,
		"keep=" + strings.Join(keep, ","),
		"cgroup=" + cgroup,
		fmt.Sprint("memory=", int64(l.MemoryMiB)*mebibyte),
		fmt.Sprint("processes=", l.Processes),
		fmt.Sprint("seccomp=", filter.InstallCall),
		"filter=" + hex.EncodeToString(filter.Program),
	}
}

// A Tail keeps the end of a parent's stderr, which says why it failed.
type Tail struct{ data []byte }

func (t *Tail) Write(data []byte) (int, error) {
	const most = 2048
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-most):]
	return len(data), nil
}

func (t *Tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.data), "?")) }
