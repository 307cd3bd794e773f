package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	checkRounds = 51
	code        = "def clamp(value, low, high):\n    return max(low, min(value, high))\n"
	tests       = "assert clamp(5, 0, 3) == 3\nassert clamp(-1, 0, 3) == 0\nassert clamp(2, 0, 3) == 2\n"
)

// check returns a check of code that is new each time, so that no cache can answer it.
func (b *bench) check(ctx context.Context, backend string, arguments ...string) *exec.Cmd {
	command := b.command(ctx, backend, append([]string{"check", "clamp.py", "--tests", "tests.py"}, arguments...)...)
	command.Err = errors.Join(command.Err,
		os.WriteFile(filepath.Join(b.dir, "clamp.py"), fmt.Appendf(nil, "%s# %d\n", code, time.Now().UnixNano()), 0o600),
		os.WriteFile(filepath.Join(b.dir, "tests.py"), []byte(tests), 0o600))
	return command
}

func (b *bench) measureCheck(ctx context.Context) error {
	address, stop, err := b.serve(ctx)
	if err != nil {
		return err
	}
	defer stop()
	contenders := []*contender{
		{name: "assay check, cold start", target: "at most 2", command: func() *exec.Cmd { return b.check(ctx, "native") }},
		{name: "assay check --server", target: "at most 0.1", command: func() *exec.Cmd { return b.check(ctx, "native", "--server", address) }},
	}
	reference := &contender{name: "docker run of Python", command: func() *exec.Cmd { return b.dockerRun(ctx) }}
	if b.hasDocker {
		contenders = append([]*contender{reference}, contenders...)
	}
	note("checking %d times each way", checkRounds)
	if err := race(checkRounds, contenders); err != nil {
		return err
	}
	fmt.Fprintf(b.table, "\nOne check, median of %d\tMilliseconds\tDocker runs\tTarget\n", checkRounds)
	for _, c := range contenders {
		ratio := ""
		if b.hasDocker && c != reference {
			ratio = fmt.Sprintf("%.3f\t%s", c.median()/reference.median(), c.target)
		}
		fmt.Fprintf(b.table, "%s\t%.1f\t%s\n", c.name, 1000*c.median(), ratio)
	}
	return nil
}

// serve starts a server, and returns its gRPC address once it is ready.
func (b *bench) serve(ctx context.Context) (address string, stop func(), err error) {
	var addresses [2]string
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		addresses[i] = listener.Addr().String()
		listener.Close()
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		_, err := timed(b.command(ctx, "native", "serve", "--http", addresses[0], "--grpc", addresses[1]))
		ended <- err
	}()
	stop = func() {
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			note("the server ended: %v", err)
		}
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if len(ended) > 0 {
			cancel()
			return "", nil, fmt.Errorf("the server ended: %w", <-ended)
		}
		if reply, err := http.Get("http://" + addresses[0] + "/healthz"); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return addresses[1], stop, nil
		}
	}
	stop()
	return "", nil, errors.New("the server never became ready: see `assay doctor`")
}
