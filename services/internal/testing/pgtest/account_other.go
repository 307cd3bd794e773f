//go:build !unix

package pgtest

import (
	"os/exec"
	"testing"

	"github.com/assay/assay/services/internal/testing/testenv"
)

type account struct{}

func serverAccount(t testing.TB, _ ...string) *account {
	t.Helper()
	testenv.Missing(t, "a private PostgreSQL needs Unix")
	return nil
}

func (*account) apply(*exec.Cmd) {}
