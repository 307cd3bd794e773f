package pgtest

import (
	"crypto/rand"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

// untilInputEnds runs a server and stops it when stdin closes, so it can't outlive a test that is killed.
const untilInputEnds = `exec 3<&0; (read -r _ <&3; kill -QUIT $$) & exec "$@"`

// Private is a server of one test's own, on a Unix socket. Its URLs hold a password.
type Private struct {
	Server

	dir     string
	account *account
	input   io.Closer
	exited  chan struct{}
}

// Start starts a server that the test may stop and restart. It ends with the test.
func Start(t testing.TB) *Private {
	t.Helper()
	initdb := Program(t, "initdb")
	// t.TempDir is closed to other users, and too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "assay-pg-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	password, passwordFile := rand.Text(), filepath.Join(dir, "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte(password), 0o600))

	p := &Private{dir: dir, account: serverAccount(t, dir, passwordFile)}
	p.adminURL = "postgres://assay:" + password + "@/postgres?port=5432&host=" + url.QueryEscape(dir)
	out, err := p.command(initdb, "--pgdata=data", "--username=assay", "--pwfile=password", "--auth=md5",
		"--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	require.NoError(t, err, "initdb: %s", out)
	t.Cleanup(p.Stop)
	p.Restart(t)
	return p
}

// Stop ends the server at once, as a crash would. Committed data is recovered on Restart.
func (p *Private) Stop() {
	if p.input != nil {
		_ = p.input.Close() // It is closed already if the server has exited.
		<-p.exited
		p.input = nil
	}
}

// Restart stops the server if it runs, starts it at the same address, and waits until it answers.
func (p *Private) Restart(t testing.TB) {
	t.Helper()
	p.Stop()
	log, err := os.Create(filepath.Join(p.dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	cmd := p.command("/bin/sh", "-c", untilInputEnds, "sh", Program(t, "postgres"), "-D", "data", "-k", p.dir, "-p", "5432",
		"-c", "listen_addresses=", "-c", "fsync=off", "-c", "max_connections=300", "-c", "shared_buffers=32MB")
	cmd.Stdout, cmd.Stderr = log, log
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	exited := make(chan struct{})
	p.input, p.exited = input, exited
	go func() {
		_ = cmd.Wait() // The log says why.
		close(exited)
	}()
	for p.exec("SELECT 1") != nil {
		select {
		case <-exited:
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("PostgreSQL did not start:\n%s", text)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *Private) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.dir
	p.account.apply(cmd)
	return cmd
}

// Program returns the path of one of PostgreSQL's programs, which Debian keeps off PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	if paths, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/" + name); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	return testenv.Program(t, name)
}
