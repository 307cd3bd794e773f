package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
	"go.uber.org/zap"

	"github.com/assay/assay/services/sandbox/internal/jail"
)

const (
	cores = 1
	// linkDir is a volume in which the two parents meet, once, before any cell runs. The peer's
	// container sees it read-only.
	linkDir = "/link"
	// The engine may learn of a kill for memory a little after the exit that it caused.
	oomEventDelay = time.Second
)

func (b *backend) Start(ctx context.Context, spec jail.Spec) ([]jail.Process, error) {
	launches := spec.Launches()
	var ids []string
	for _, launch := range launches {
		config, host := confined(cmp.Or(string(spec.Environment), b.image), launch.Shape, launch.Scratch())
		link := jail.LinkListen
		if launch.Peer {
			link, host.VolumesFrom = jail.LinkConnect, []string{ids[0] + ":ro"}
		} else if len(launches) > 1 {
			host.Mounts = []mount.Mount{linkVolume()}
		}
		config.Env = launch.Variables()
		config.Entrypoint = append(launch.Command("python3", link, b.filter, true), fmt.Sprint("cores=", cores))
		id, err := b.create(ctx, config, host)
		if err != nil {
			for _, id := range ids {
				b.remove(id)
			}
			return nil, err
		}
		ids = append(ids, id)
	}

	processes, failures := make([]jail.Process, len(ids)), make([]error, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() { processes[i], failures[i] = b.start(ctx, id) })
	}
	group.Wait()
	if err := cmp.Or(failures...); err != nil {
		for _, process := range processes {
			if process != nil {
				process.Destroy()
			}
		}
		return nil, err
	}
	return processes, nil
}

// confined returns the settings of every container that Assay starts.
func confined(image string, shape jail.Shape, scratch map[string]string) (*container.Config, *container.HostConfig) {
	folders := map[string]string{"/dev/mqueue": "ro,size=4k"}
	for place, options := range scratch {
		folders[place] = "exec,noatime," + options
	}
	config := &container.Config{
		Image:       image,
		Hostname:    "cell",
		User:        fmt.Sprintf("%d:%d", jail.User, jail.User),
		WorkingDir:  "/",
		Labels:      map[string]string{label: "1"},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// With StdinOnce, the parent's stdin ends when Assay does.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		NetworkDisabled: true,
	}
	return config, &container.HostConfig{
		NetworkMode:    "none",
		IpcMode:        container.IPCModeNone,
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Tmpfs:          folders,
		// The warm parent must be process 1, whatever the engine's default.
		Init:        new(false),
		LogConfig:   container.LogConfig{Type: "none"},
		OomScoreAdj: 500,
		Resources: container.Resources{
			Memory:     shape.CgroupMemory(),
			MemorySwap: shape.CgroupMemory(),
			NanoCPUs:   cores * 1e9,
			PidsLimit:  new(shape.CgroupTasks()),
		},
	}
}

func linkVolume() mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Target: linkDir, VolumeOptions: &mount.VolumeOptions{
		NoCopy: true,
		Labels: map[string]string{label: "1"},
		DriverConfig: &mount.Driver{Name: "local", Options: map[string]string{
			"type": "tmpfs", "device": "tmpfs", "o": "size=4k,nr_inodes=4,mode=1777,noatime,noexec,nosuid,nodev",
		}},
	}}
}

func (b *backend) create(ctx context.Context, config *container.Config, host *container.HostConfig) (string, error) {
	// A call cut short could leave a container whose id we never learn.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	created, err := b.engine.ContainerCreate(ctx, config, host, nil, nil, "")
	if err != nil {
		return "", fmt.Errorf("create a container: %w", err)
	}
	for _, warning := range created.Warnings {
		if strings.Contains(warning, "discarded") || strings.Contains(warning, "does not support") {
			b.remove(created.ID)
			return "", fmt.Errorf("the engine dropped a limit: %s", warning)
		}
	}
	return created.ID, nil
}

func (b *backend) remove(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := b.engine.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !cerrdefs.IsNotFound(err) && !cerrdefs.IsConflict(err) {
		b.log.Warn("a container is left for the next start to sweep", zap.String("container", id), zap.Error(err))
	}
}

// A process is a running container's streams.
type process struct {
	*io.PipeReader
	backend *backend
	id      string
	streams types.HijackedResponse
	stderr  jail.Tail
	// ended is closed when the container's output ends.
	ended chan struct{}
}

// start attaches to a created container and starts it. On failure, the container is removed.
func (b *backend) start(ctx context.Context, id string) (jail.Process, error) {
	streams, err := b.engine.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		b.remove(id)
		return nil, fmt.Errorf("attach to a container: %w", err)
	}
	reader, stdout := io.Pipe()
	p := &process{PipeReader: reader, backend: b, id: id, streams: streams, ended: make(chan struct{})}
	go func() {
		_, err := stdcopy.StdCopy(stdout, &p.stderr, streams.Reader)
		close(p.ended)
		stdout.CloseWithError(err)
	}()
	if err := b.engine.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		p.Destroy()
		return nil, fmt.Errorf("start a container: %w", err)
	}
	return p, nil
}

func (p *process) Write(data []byte) (int, error) { return p.streams.Conn.Write(data) }

func (p *process) Destroy() jail.ExitState {
	var state jail.ExitState
	select {
	case <-p.ended:
		state.OutOfMemory = p.killedForMemory()
	default:
	}
	p.streams.Close()
	p.CloseWithError(errors.New("the container was removed"))
	<-p.ended
	p.backend.remove(p.id)
	state.Stderr = p.stderr.String()
	return state
}

// killedForMemory trusts only the engine's word: exit code 137 alone may be an operator's kill,
// which must not count against a cell.
func (p *process) killedForMemory() bool {
	const killed = 137
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	for deadline := time.Now().Add(oomEventDelay); ; time.Sleep(20 * time.Millisecond) {
		found, err := p.backend.engine.ContainerInspect(ctx, p.id)
		if err != nil {
			return false
		}
		if state := found.State; state.OOMKilled || (!state.Running && state.ExitCode != killed) || time.Now().After(deadline) {
			return state.OOMKilled
		}
	}
}
