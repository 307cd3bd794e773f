//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const nobody = 65534

// account is the user that the server runs as. Nil is the test's own.
type account syscall.Credential

// serverAccount hands paths to an unprivileged user if the test runs as root, which PostgreSQL refuses to.
func serverAccount(t testing.TB, paths ...string) *account {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		require.NoError(t, os.Chown(path, nobody, nobody))
	}
	return &account{Uid: nobody, Gid: nobody}
}

func (a *account) apply(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: (*syscall.Credential)(a)}
}
