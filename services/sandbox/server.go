// Package sandbox runs Python in isolated cells and returns raw facts about it.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/pip"
)

// The values of Config.Backend.
const (
	Auto   = "auto"
	Native = "native"
	Docker = "docker"
)

const defaultQueue = 4096

// Config is the Sandbox's settings. Only Home has no default.
type Config struct {
	// Home is ASSAY_HOME. Compiled programs and installed packages are cached below it.
	Home string
	// Backend is Auto, Native or Docker.
	Backend string
	// Python is the native backend's interpreter, and the one whose pip installs packages.
	Python string
	// Slots is how many runs go side by side. The default is one for each core.
	Slots int
	// Queue is how many runs of one caller may wait for a slot before more are refused.
	Queue int
	// NoCgroups makes the native backend use rlimits even where cgroups are on offer.
	NoCgroups bool
	// DockerHost is the engine's address. The default is the Docker client's.
	DockerHost string
	// DockerBase is the image that the Docker backend's is built on.
	DockerBase string
}

// Server implements the SandboxService. It starts nothing until it is first called.
type Server struct {
	sandboxv1.UnimplementedSandboxServiceServer
	config Config
	log    *zap.Logger

	slots *shares
	// sparePool holds the jails of the spare slot, so that its runs change nothing for the others.
	sparePool atomic.Pointer[jail.Pool]

	// life ends at Close, which then takes calls to wait for those in progress.
	life  context.Context
	end   context.CancelFunc
	calls sync.RWMutex

	// flights shares slow preparations among callers.
	flights      singleflight.Group
	chosen       atomic.Pointer[choice]
	environments sync.Map
	installs     *semaphore.Weighted
}

// New returns a Sandbox, which must be closed.
func New(config Config, log *zap.Logger) (*Server, error) {
	config.Backend = cmp.Or(config.Backend, Auto)
	config.Slots = cmp.Or(config.Slots, runtime.GOMAXPROCS(0))
	config.Queue = cmp.Or(config.Queue, defaultQueue)
	switch {
	case config.Backend != Auto && config.Backend != Native && config.Backend != Docker:
		return nil, fmt.Errorf("the sandbox must be auto, native or docker, not %q", config.Backend)
	case config.Slots < 0 || config.Queue < 0:
		return nil, errors.New("the sandbox's slots and queue can't be negative")
	case config.Home == "":
		return nil, errors.New("the sandbox needs a home folder")
	}
	var err error
	if config.Home, err = filepath.Abs(config.Home); err != nil {
		return nil, err
	}
	server := &Server{config: config, log: log, slots: newShares(config.Slots, config.Queue), installs: semaphore.NewWeighted(installsAtOnce)}
	server.life, server.end = context.WithCancel(context.Background())
	return server, nil
}

// Close ends every cell and removes every jail.
func (s *Server) Close() error {
	s.end()
	s.calls.Lock()
	defer s.calls.Unlock()
	if pool := s.sparePool.Swap(nil); pool != nil {
		pool.Close()
	}
	if chosen := s.chosen.Swap(nil); chosen != nil {
		chosen.close()
	}
	return nil
}

// Run runs one cell, or two joined by a byte stream, until the main cell ends.
func (s *Server) Run(ctx context.Context, request *sandboxv1.RunRequest) (*sandboxv1.RunResponse, error) {
	var peer *sandboxv1.Cell
	var err error
	if request.GetPeer() != nil {
		if peer, err = s.settle(request.GetPeer(), 0); err != nil {
			return nil, err
		}
	}
	main, err := s.settle(request.GetMain(), peer.GetLimits().GetWallSeconds())
	if err != nil {
		return nil, err
	}
	spec := jail.Spec{Main: shapeOf(main.GetLimits()), Peer: shapeOf(peer.GetLimits())}
	if peer == nil && spec.Main == defaultShape() {
		// A run with a peer usually follows, and can then use the same pair.
		spec.Peer = spec.Main
	}
	return s.runIn(ctx, request.GetEnvironment(), spec, jail.Work{Main: main, Peer: peer})
}

// Watch runs one cell, and streams its report while it runs.
func (s *Server) Watch(stream grpc.BidiStreamingServer[sandboxv1.WatchRequest, sandboxv1.WatchResponse]) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	cell, err := s.settle(request.GetCell(), 0, request.GetMoreInput()...)
	if err != nil {
		return err
	}
	stopped, stop := context.WithCancel(context.Background())
	defer stop()
	// Most cells end before they show any progress, and nobody stops those.
	listen := sync.OnceFunc(func() {
		go func() {
			_, _ = stream.Recv()
			stop()
		}()
	})
	watcher := &jail.Watcher{Stop: stopped, Send: func(response *sandboxv1.WatchResponse) error {
		if response.GetResult() == nil {
			listen()
		}
		return stream.Send(response)
	}}
	// The pair then also fits a checker, should one follow.
	spec := jail.Spec{Main: defaultShape(), Peer: shapeOf(cell.GetLimits())}
	spec.Main.MemoryMiB = max(spec.Main.MemoryMiB, spec.Peer.MemoryMiB)
	response, err := s.runIn(stream.Context(), request.GetEnvironment(), spec, jail.Work{Main: cell, Watcher: watcher, MoreInput: request.GetMoreInput()})
	if err != nil {
		return err
	}
	return watcher.End(response)
}

// runIn does some work in jails that have an environment's packages.
func (s *Server) runIn(ctx context.Context, packages *sandboxv1.Environment, spec jail.Spec, work jail.Work) (*sandboxv1.RunResponse, error) {
	if err := checkPreload(packages.GetPreload()); err != nil {
		return nil, err
	}
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	environment, err := s.prepare(ctx, chosen, packages)
	if err != nil {
		return nil, err
	}
	spec.Environment, spec.Preload = environment.handle, strings.Join(packages.GetPreload(), " ")
	response, err := s.run(ctx, chosen, spec, work)
	return response, s.toStatus(ctx, err)
}

func (s *Server) run(ctx context.Context, chosen *choice, spec jail.Spec, work jail.Work) (*sandboxv1.RunResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	slot, err := s.slots.acquire(ctx, rpc.Share(ctx), rpc.RunID(ctx))
	if err != nil {
		return nil, err
	}
	defer s.slots.release(slot)
	s.calls.RLock()
	defer s.calls.RUnlock()
	if err := s.life.Err(); err != nil {
		return nil, err
	}
	pool := chosen.pool
	if slot.isSpare {
		// Only one run at a time has the spare slot.
		s.sparePool.CompareAndSwap(nil, jail.NewPool(chosen.backend, 1))
		pool = s.sparePool.Load()
	}
	response, greeting, err := pool.Run(ctx, spec, work)
	if err != nil {
		return nil, err
	}
	response.Isolation = isolation(chosen.backend.Facts(), greeting, cmp.Or(work.Peer, work.Main).GetLimits())
	return response, nil
}

// Describe says which backend is in use and why. The choice was proved by running a cell.
func (s *Server) Describe(ctx context.Context, _ *sandboxv1.DescribeRequest) (*sandboxv1.DescribeResponse, error) {
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	facts := chosen.backend.Facts()
	trial, _ := s.settle(&sandboxv1.Cell{}, 0)
	return &sandboxv1.DescribeResponse{
		Isolation: isolation(facts, chosen.greeting, trial.GetLimits()),
		Reason:    chosen.reason,
		Walls:     walls(facts, chosen.greeting),
		Slots:     int32(s.config.Slots),
	}, nil
}

func isolation(facts jail.Facts, greeting jail.Greeting, limits *corev1.Limits) *corev1.Isolation {
	return &corev1.Isolation{
		Backend:  facts.Name,
		Runtime:  strings.TrimSpace("Python " + greeting.Python + " " + facts.Image),
		Limiter:  greeting.Limiter,
		Limits:   limits,
		HashSeed: jail.HashSeed,
	}
}

func walls(facts jail.Facts, greeting jail.Greeting) []string {
	filter := "seccomp"
	if !greeting.ReportsCalls {
		filter = "seccomp (blocked calls are not recorded)"
	}
	return append(facts.Walls, "PID namespace", "no network", "read-only root", "non-root user", "no capabilities", "no new privileges", filter, greeting.Limiter)
}

func (s *Server) toStatus(ctx context.Context, err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	case s.life.Err() != nil:
		return status.Error(codes.Unavailable, "the sandbox is shutting down")
	case errors.Is(err, jail.ErrUnknownProgram), errors.Is(err, jail.ErrPreload), errors.Is(err, pip.ErrRequirements):
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return status.Errorf(codes.Unavailable, "the sandbox failed: %v", err)
}

// share runs work once for all who ask at the same time. It goes on if they give up, since the
// next caller will want it too, and ends with the server.
func share[T any](ctx context.Context, s *Server, key string, work func(context.Context) (T, error)) (T, error) {
	flight := s.flights.DoChan(key, func() (any, error) {
		s.calls.RLock()
		defer s.calls.RUnlock()
		if err := s.life.Err(); err != nil {
			return nil, err
		}
		return work(s.life)
	})
	var value T
	select {
	case result := <-flight:
		value, _ = result.Val.(T)
		return value, s.toStatus(ctx, result.Err)
	case <-ctx.Done():
		return value, s.toStatus(ctx, ctx.Err())
	}
}
