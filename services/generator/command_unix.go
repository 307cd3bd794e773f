//go:build unix

package generator

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs command in a process group of its own, which does not outlive it.
func runWithChildren(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Start(); err != nil {
		return err
	}
	// The group is usually gone already, which is no failure.
	defer func() { _ = command.Cancel() }()
	return command.Wait()
}
