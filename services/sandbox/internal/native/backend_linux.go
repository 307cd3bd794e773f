package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/assay/assay/services/sandbox/internal/cgroup"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/pip"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

const cgroupMount = "/sys/fs/cgroup"

type backend struct {
	log       *zap.Logger
	python    *interpreter
	layout    layout
	filter    *seccomp.Filter
	installer pip.Installer
	// cgroups is nil where we may not use them, and noCgroups then says why, unless none were wanted.
	cgroups   *cgroup.Tree
	noCgroups error
}

// Open finds the interpreter and the limiter. Only starting a jail shows whether the kernel allows one.
func Open(ctx context.Context, config Config, log *zap.Logger) (workshop.Backend, error) {
	filter, err := seccomp.For(runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	python, err := findInterpreter(ctx, config.Dir, config.Python)
	if err != nil {
		return nil, err
	}
	b := &backend{
		log:       log,
		python:    python,
		layout:    newLayout(python),
		filter:    filter,
		installer: pip.Installer{Dir: filepath.Join(config.Dir, "packages"), Python: python.Launcher, Target: python.Executable + " " + python.version()},
	}
	if !config.NoCgroups {
		if b.cgroups, err = cgroup.Open(ctx, cgroupMount, "/proc"); err != nil {
			b.cgroups, b.noCgroups = nil, err
		}
	}
	return b, nil
}

func (b *backend) Facts() jail.Facts {
	return jail.Facts{Name: "native", Filter: b.filter, Walls: []string{"user namespace", "mount namespace"}, NoCgroups: b.noCgroups}
}

func (b *backend) Close() {}

func (b *backend) Install(ctx context.Context, requirements []string) (jail.Environment, []string, error) {
	folder, err := b.installer.Install(ctx, requirements)
	if err != nil {
		return "", nil, err
	}
	packages, err := pip.Packages(folder)
	return jail.Environment(folder), packages, err
}

func (b *backend) Start(_ context.Context, spec jail.Spec) ([]jail.Process, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("link two jails: %w", err)
	}
	links := []*os.File{os.NewFile(uintptr(ends[0]), "link"), os.NewFile(uintptr(ends[1]), "link")}
	defer links[0].Close()
	defer links[1].Close()

	var processes []jail.Process
	for i, launch := range spec.Launches() {
		process, err := b.start(launch, links[i])
		if err != nil {
			for _, started := range processes {
				started.Destroy()
			}
			return nil, err
		}
		processes = append(processes, process)
	}
	return processes, nil
}

func (b *backend) start(launch jail.Launch, link *os.File) (jail.Process, error) {
	plan := slices.Clone(b.layout.steps)
	if launch.Spec.Environment != "" {
		plan.add("bind", jail.PackagesDir, string(launch.Spec.Environment))
	}
	plan.furnish(launch.Scratch(), launch.Variables())
	command := launch.Command(b.layout.python, jail.LinkInherit, b.filter, b.cgroups != nil)
	return b.confine(plan, launch.Shape, command, namespaces(), link)
}

// confine starts a command as process 1 of a jail that the plan lays out.
func (b *backend) confine(plan steps, shape jail.Shape, command []string, attributes *syscall.SysProcAttr, inherited ...*os.File) (jail.Process, error) {
	p := &process{log: b.log}
	// When the host runs short of memory, cells go first.
	plan.add("write", "/proc/self/oom_score_adj", "500")
	if b.cgroups != nil {
		var err error
		if p.group, err = b.cgroups.Create(shape.CgroupMemory(), shape.CgroupTasks()); err != nil {
			return nil, fmt.Errorf("make a cgroup: %w", err)
		}
		for _, entrance := range p.group.Entrances() {
			plan.add("write", entrance, "0")
		}
		for controller, folder := range p.group.Folders {
			plan.add("bind", filepath.Join(cgroupMount, controller), folder)
		}
	}
	if err := p.start(b.python, slices.Concat(plan, []string{"--"}, command), attributes, inherited); err != nil {
		if p.group != nil {
			err = errors.Join(err, p.group.Remove())
		}
		return nil, err
	}
	return p, nil
}
