//go:build !unix

package generator

import "os/exec"

// runWithChildren can end only the command itself here, since there are no process groups.
func runWithChildren(command *exec.Cmd) error { return command.Run() }
