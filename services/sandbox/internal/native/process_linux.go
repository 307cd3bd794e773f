package native

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/assay/assay/services/sandbox/internal/cgroup"
	"github.com/assay/assay/services/sandbox/internal/jail"
)

// A process is process 1 of a jail. It ends when its stdin does, so it never outlives Assay.
type process struct {
	io.Reader
	io.Writer
	log     *zap.Logger
	command *exec.Cmd
	stderr  jail.Tail
	group   *cgroup.Group
}

func (p *process) start(python *interpreter, arguments []string, attributes *syscall.SysProcAttr, inherited []*os.File) (err error) {
	p.command = exec.Command(python.Executable, append([]string{"-S", "-B", "-c", "from assay_cell.native.enter import main; main()"}, arguments...)...)
	p.command.Dir = python.code
	p.command.Env = []string{"PYTHONUTF8=1", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	p.command.ExtraFiles = inherited
	p.command.Stderr = &p.stderr
	p.command.SysProcAttr = attributes
	if p.Writer, err = p.command.StdinPipe(); err != nil {
		return err
	}
	if p.Reader, err = p.command.StdoutPipe(); err != nil {
		return err
	}
	if err := p.command.Start(); err != nil {
		return fmt.Errorf("can't create namespaces: %w", err)
	}
	return nil
}

func namespaces() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		// A cell's signal to its process group must not reach Assay.
		Setpgid: true,
	}
	// Real root is exempt from RLIMIT_NPROC and owns too much. So it keeps its ids while it builds
	// the jail, which may show files that only it can reach, and then becomes another user.
	if users, groups := ownIDs("uid_map"), ownIDs("gid_map"); os.Geteuid() == 0 && users != nil && groups != nil {
		attributes.UidMappings, attributes.GidMappings = users, groups
		attributes.GidMappingsEnableSetgroups = true
		return attributes
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: jail.User, HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: jail.User, HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP}
	return attributes
}

// ownIDs maps each id of our own namespace to itself, or returns nil if jail.User is not among them.
func ownIDs(table string) []syscall.SysProcIDMap {
	content, _ := os.ReadFile("/proc/self/" + table)
	var ids []syscall.SysProcIDMap
	hasUser := false
	for line := range strings.Lines(string(content)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
			hasUser = hasUser || (first <= jail.User && jail.User < first+size)
		}
	}
	if !hasUser {
		return nil
	}
	return ids
}

func (p *process) Destroy() jail.ExitState {
	// The kernel ends the rest of the namespace before it reports the end of process 1.
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
	state := jail.ExitState{Stderr: p.stderr.String()}
	if p.group != nil {
		state.OutOfMemory = p.group.Kills() > 0
		if err := p.group.Remove(); err != nil {
			p.log.Warn("a jail's cgroup is left for the next start to sweep", zap.Error(err))
		}
	}
	return state
}
