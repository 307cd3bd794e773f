package dockertest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// ErrUnavailable means that this machine or user can't start an engine.
var ErrUnavailable = errors.New("can't start a private Docker engine")

// daemon is process 1 of the engine's namespaces. It ends when its stdin does, so the engine, its
// containers and its mounts can't outlive a test that is killed. A /run of its own keeps it apart
// from any other engine.
const daemon = `mount -t tmpfs tmpfs /run && echo '{}' >daemon.json || exit
dockerd --config-file=daemon.json --host="$1" --data-root="$PWD/data" --exec-root=/run/docker --pidfile=/run/docker.pid \
	--bridge=none --iptables=false --ip-forward=false --shutdown-timeout=1 &
exec 3<&0; (read -r _ <&3; kill $!) &
wait %1`

// An Engine is a dockerd with namespaces, a socket and folders of its own.
type Engine struct {
	// Host is its address, as DOCKER_HOST takes it.
	Host string

	dir    string
	input  io.Closer
	exited chan struct{}
}

// Start starts an engine that has the image Base.
func Start() (*Engine, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return nil, fmt.Errorf("%w: that takes root on Linux, or set %s", ErrUnavailable, SharedEnv)
	}
	for _, program := range []string{"dockerd", "docker", "unshare", "mmdebstrap"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w: %s is not installed", ErrUnavailable, program)
		}
	}
	// Wheels such as numpy's count on libstdc++, which the usual base images have.
	archive, err := baseArchive("python3", "libstdc++6")
	if err != nil {
		return nil, err
	}
	// A socket's path must be short.
	dir, err := os.MkdirTemp("/tmp", "assay-docker-")
	if err != nil {
		return nil, err
	}
	e := &Engine{Host: "unix://" + filepath.Join(dir, "docker.sock"), dir: dir}
	if err := e.start(archive); err != nil {
		return nil, errors.Join(err, e.Stop())
	}
	return e, nil
}

func (e *Engine) start(archive string) error {
	log, err := os.Create(filepath.Join(e.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command("unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc", "bash", "-c", daemon, "bash", e.Host)
	command.Dir, command.Stdout, command.Stderr = e.dir, log, log
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	e.input, e.exited = input, make(chan struct{})
	go func() {
		_ = command.Wait() // The log says why.
		close(e.exited)
	}()
	for exec.Command("docker", "--host", e.Host, "version").Run() != nil {
		select {
		case <-e.exited:
			text, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%w: dockerd says:\n%s", ErrUnavailable, text)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return importImage(e.Host, archive, Base)
}

func importImage(host, archive, name string) error {
	if output, err := exec.Command("docker", "--host", host, "import", "--change", "ENV PATH=/usr/bin:/bin", archive, name).CombinedOutput(); err != nil {
		return fmt.Errorf("import the base image: %w: %s", err, output)
	}
	return nil
}

// Stop ends the engine and removes its folders.
func (e *Engine) Stop() error {
	if e.input != nil {
		_ = e.input.Close() // It is closed already if the engine has exited.
		<-e.exited
	}
	return os.RemoveAll(e.dir)
}

// baseArchive returns a small Debian with some packages, which is made once and kept in the user's cache.
func baseArchive(packages ...string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	archive := filepath.Join(dir, "assay-test", "bookworm-"+strings.Join(packages, "-")+".tar")
	if _, err := os.Stat(archive); err == nil {
		return archive, nil
	}
	if err := os.MkdirAll(filepath.Dir(archive), 0o755); err != nil {
		return "", err
	}
	draft := fmt.Sprintf("%s.%d.tar", archive, os.Getpid())
	defer os.Remove(draft)
	output, err := exec.Command("mmdebstrap", "--variant=essential", "--include="+strings.Join(packages, ","), "bookworm", draft).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: mmdebstrap: %w: %s", ErrUnavailable, err, output[max(0, len(output)-1000):])
	}
	return archive, os.Rename(draft, archive)
}
