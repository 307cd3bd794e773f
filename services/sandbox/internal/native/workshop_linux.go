package native

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// workshopPaths are what builds and tests expect of a system, beside systemFolders. They are the
// distribution's, and hold nothing of the user's.
var workshopPaths = []string{"/usr/include", "/usr/share", "/etc/mime.types", "/etc/protocols", "/etc/services", "/etc/ssl/certs"}

// ownFiles stand in for the host's, which name its users and its neighbours.
var ownFiles = map[string]string{
	"/etc/passwd":        fmt.Sprintf("root:x:0:0:root:/root:/bin/sh\nnobody:x:%[1]d:%[1]d:nobody:/tmp/home:/bin/sh\n", jail.User),
	"/etc/group":         fmt.Sprintf("root:x:0:\nnogroup:x:%d:\n", jail.User),
	"/etc/hosts":         "127.0.0.1 localhost cell\n::1 localhost ip6-localhost\n",
	"/etc/host.conf":     "multi on\n",
	"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}

// maskedFiles are those of /proc that tell of the host's user, processes or boot.
var maskedFiles = []string{"cmdline", "kallsyms", "kcore", "key-users", "keys", "latency_stats", "sched_debug", "timer_list"}

func (b *backend) Equip(ctx context.Context, tools *sandboxv1.Tools) (*workshop.Equipment, error) {
	filter, err := seccomp.ForWorkshop(runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	kit := kit{steps: b.workshopLayout(), stamps: []string{b.python.Stamp}}
	for _, name := range tools.GetToolchains() {
		if err := kit.addToolchain(ctx, name); err != nil {
			return nil, err
		}
	}
	if name := tools.GetPython(); name != "" {
		if err := kit.addPython(ctx, name); err != nil {
			return nil, err
		}
	}
	return &workshop.Equipment{
		ID: cache.Key(kit.stamps...), Backend: "native", Variables: kit.variables, Filter: filter,
		Python: cmp.Or(tools.GetPython(), b.python.Launcher),
		Start: func(_ context.Context, spec workshop.Spec) (jail.Process, error) {
			return b.startWorkshop(slices.Clone(kit.steps), spec, filter)
		},
	}, nil
}

func (b *backend) workshopLayout() steps {
	var plan steps
	for _, path := range workshopPaths {
		plan.show(path, path)
	}
	plan = append(plan, b.layout.steps...)
	for path, content := range ownFiles {
		plan.add("file", path, content)
	}
	for _, name := range maskedFiles {
		plan.add("mask", "/proc/"+name, "")
	}
	plan.add("interface", "lo", "")
	plan.add("terminals", "/dev/pts", "newinstance,ptmxmode=666,max=64")
	plan.add("link", "/dev/ptmx", "pts/ptmx")
	plan.show("/dev/tty", "/dev/tty")
	if b.layout.python != b.python.Executable {
		name := fmt.Sprintf("python%d.%d", b.python.Version[0], b.python.Version[1])
		plan.add("link", filepath.Join(pythonHome, "bin", name), "python3")
		plan.showParts(pythonHome, b.python.Prefix, "include/"+name+"*")
	} else {
		plan.add("link", pythonHome+"/bin/python3", b.python.Executable)
		plan.add("link", pythonHome+"/bin/python", b.python.Executable)
		plan.add("env", "PATH", pythonHome+"/bin:/usr/bin:/bin")
	}
	return plan
}

func (b *backend) startWorkshop(plan steps, spec workshop.Spec, filter *seccomp.Filter) (jail.Process, error) {
	for _, mount := range spec.Mounts {
		folder, err := mount.Layer.Folder()
		if err != nil {
			return nil, err
		}
		plan.add("bind", mount.Path, folder)
	}
	plan.furnish(spec.Scratch(), workshop.Variables())
	attributes := namespaces()
	// In a session of its own, /dev/tty is never the user's terminal.
	attributes.Setpgid, attributes.Setsid = false, true
	if attributes.AmbientCaps != nil {
		attributes.AmbientCaps = append(attributes.AmbientCaps, unix.CAP_NET_ADMIN)
	}
	return b.confine(plan, spec.Shape, spec.Command(b.layout.python, filter, b.cgroups != nil), attributes)
}
