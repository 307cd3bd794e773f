// Package docker confines warm parents in containers. It is the one package that uses Docker's client.
package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"go.uber.org/zap"

	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/seccomp"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

const (
	// label marks every container and volume that Assay makes.
	label       = "assay.sandbox"
	defaultBase = "python:3.11-slim"
	// callTimeout bounds a call that must go through even when its caller has given up.
	callTimeout = 30 * time.Second
	// A container that has not started after this long was left by a crash.
	unstartedAfter = 5 * time.Minute
)

// Config is what the backend needs to know.
type Config struct {
	// Dir is the sandbox's cache.
	Dir string
	// Host is the engine's address. Empty means that of the Docker CLI's current context.
	Host string
	// Base is the image to build on.
	Base string
	// Python is the host's interpreter, whose pip installs packages.
	Python string
}

type backend struct {
	config Config
	log    *zap.Logger
	engine *client.Client
	filter *seccomp.Filter
	// workshopFilter is the filter of workshops.
	workshopFilter *seccomp.Filter
	// image is an id, so that no later change of a tag changes what cells run in.
	image    string
	sweeping sync.WaitGroup
}

// Open reaches the engine, checks that it can enforce every limit, and builds the image if need be.
func Open(ctx context.Context, config Config, log *zap.Logger) (workshop.Backend, error) {
	config.Base = cmp.Or(config.Base, defaultBase)
	host := cmp.Or(config.Host, contextHost(), client.DefaultDockerHost)
	engine, err := client.NewClientWithOpts(client.WithTLSClientConfigFromEnv(), client.WithHost(host), client.WithVersionFromEnv(), client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, fmt.Errorf("%w. Check DOCKER_HOST", err)
	}
	b := &backend{config: config, log: log, engine: engine}
	if err := b.open(ctx, host); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *backend) open(ctx context.Context, host string) error {
	infoCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	info, err := b.engine.Info(infoCtx)
	if client.IsErrConnectionFailed(err) && !strings.Contains(err.Error(), "permission denied") {
		return fmt.Errorf("no engine answers at %s. Start Docker, or set DOCKER_HOST", host)
	}
	if err != nil {
		return fmt.Errorf("the engine at %s can't be used: %w. Check DOCKER_HOST, and that you may use Docker", host, err)
	}
	if err := checkEngine(info); err != nil {
		return fmt.Errorf("the engine at %s %w", host, err)
	}
	if b.filter, err = seccomp.For(info.Architecture); err != nil {
		return err
	}
	if b.workshopFilter, err = seccomp.ForWorkshop(info.Architecture); err != nil {
		return err
	}
	b.sweeping.Go(func() { b.sweep(ctx) })
	if b.image, err = b.ensureImage(ctx, b.config.Base); err != nil {
		return fmt.Errorf("its image can't be built from %s: %w. Pull that image, or set ASSAY_DOCKER_BASE to one that has Python 3.10 or later", b.config.Base, err)
	}
	return nil
}

// checkEngine fails closed: an engine drops a limit that it can't enforce, and starts the container.
func checkEngine(info system.Info) error {
	if info.OSType != "linux" {
		return fmt.Errorf("runs %s containers. Switch it to Linux containers", info.OSType)
	}
	var missing []string
	for _, limit := range []struct {
		name     string
		enforced bool
	}{{"memory", info.MemoryLimit}, {"swap", info.SwapLimit}, {"CPU", info.CPUCfsQuota}, {"processes", info.PidsLimit}} {
		if !limit.enforced {
			missing = append(missing, limit.name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("can't limit %s. See the warnings of `docker info`; a rootless engine needs cgroup v2 with the cpu, memory and pids controllers delegated", strings.Join(missing, ", "))
	}
	return nil
}

// contextHost returns the address in the Docker CLI's current context, which the client ignores.
// Docker Desktop, Colima and rootless engines rely on it.
func contextHost() string {
	home, _ := os.UserHomeDir()
	folder := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	read := func(into any, path ...string) {
		if content, err := os.ReadFile(filepath.Join(append([]string{folder}, path...)...)); err == nil {
			_ = json.Unmarshal(content, into) // A broken file names no context.
		}
	}
	var settings struct{ CurrentContext string }
	read(&settings, "config.json")
	var meta struct {
		Endpoints map[string]struct{ Host string }
	}
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), settings.CurrentContext)
	read(&meta, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))), "meta.json")
	return meta.Endpoints["docker"].Host
}

// sweep removes what crashed processes left. A parent ends with its stdin, so a container that
// still runs belongs to a process that still does.
func (b *backend) sweep(ctx context.Context) {
	found, err := b.engine.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
	if err != nil {
		b.log.Debug("can't list leftover containers", zap.Error(err))
	}
	for _, leftover := range found {
		neverStarted := leftover.State == container.StateCreated && time.Since(time.Unix(leftover.Created, 0)) > unstartedAfter
		if neverStarted || leftover.State == container.StateExited || leftover.State == container.StateDead {
			b.remove(leftover.ID)
		}
	}
}

func (b *backend) Facts() jail.Facts {
	return jail.Facts{Name: "docker", Image: b.image, Filter: b.filter, Walls: []string{"a container for each cell", "CPU quota"}}
}

func (b *backend) Close() {
	b.sweeping.Wait()
	_ = b.engine.Close()
}
