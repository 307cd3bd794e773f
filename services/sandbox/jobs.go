package sandbox

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/docker"
	"github.com/assay/assay/services/sandbox/internal/store"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

const (
	mostBlobBytes = 1 << 30
	wantedAtOnce  = 10_000
)

// Jobs implements the JobService, on a Server's backend and in its slots.
type Jobs struct {
	sandboxv1.UnimplementedJobServiceServer
	server *Server
	store  *store.Store
	pool   *workshop.Pool
	// equipment holds each set of tools that was found. A failure is not remembered, so a cure needs no restart.
	equipment sync.Map
	// making has a channel for each layer that is being made, which is closed when that ends.
	making sync.Map
	// images runs the jobs that name an image while the backend is native.
	images atomic.Pointer[workshop.Backend]
}

// NewJobs returns the JobService, which must be closed in place of the server.
func NewJobs(server *Server) *Jobs {
	return &Jobs{server: server, store: store.New(filepath.Join(server.cacheDir(), "jobs")), pool: workshop.NewPool(server.config.Slots)}
}

// Close ends every job, removes every workshop, and closes the server.
func (j *Jobs) Close() error {
	j.server.end()
	j.server.calls.Lock()
	j.pool.Close()
	if images := j.images.Swap(nil); images != nil {
		(*images).Close()
	}
	j.server.calls.Unlock()
	return j.server.Close()
}

type jobStream = grpc.BidiStreamingServer[sandboxv1.RunJobRequest, sandboxv1.RunJobResponse]

// A call is one request for a job, with the builds of its layers.
type call struct {
	*Jobs
	stream jobStream
	end    *sandboxv1.JobEnd
}

// errLayerFailed ends a call whose JobEnd names the layer.
var errLayerFailed = errors.New("a layer could not be made")

// RunJob runs one job, after making the layers that it lacks.
func (j *Jobs) RunJob(stream jobStream) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(j.server.life, cancel)()
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	if request.GetJob() == nil {
		return status.Error(codes.InvalidArgument, "the first request must hold the job")
	}
	if err := checkJob(request.GetJob(), 0); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	c := &call{Jobs: j, stream: stream, end: &sandboxv1.JobEnd{}}
	switch err := c.serve(ctx, request.GetJob()); {
	case err == nil, errors.Is(err, errLayerFailed):
		return stream.Send(&sandboxv1.RunJobResponse{Message: &sandboxv1.RunJobResponse_End{End: c.end}})
	case errors.Is(err, workshop.ErrFiles), errors.Is(err, store.ErrWrongHash):
		return status.Error(codes.InvalidArgument, err.Error())
	default:
		return j.server.toStatus(stream.Context(), err)
	}
}

func (c *call) serve(ctx context.Context, job *sandboxv1.Job) error {
	p, err := c.plan(ctx, job)
	if err != nil {
		return err
	}
	if last := len(p.layers) - 1; last >= 0 && isCopied(p.layers[last].GetPath()) && len(job.GetCommands()) > 0 {
		p.layers[last].next = p
	}
	c.end.Isolation = p.tools.isolation(p.limits)
	sendIsolation := sync.OnceValue(func() error {
		return c.stream.Send(&sandboxv1.RunJobResponse{Message: &sandboxv1.RunJobResponse_Isolation{Isolation: c.end.Isolation}})
	})
	return c.run(ctx, p, nil, func(result *sandboxv1.CellResult) error {
		if err := sendIsolation(); err != nil {
			return err
		}
		return c.stream.Send(&sandboxv1.RunJobResponse{Message: &sandboxv1.RunJobResponse_Result{Result: result}})
	})
}

// backendFor returns the chosen backend, or Docker for tools that name an image.
func (j *Jobs) backendFor(ctx context.Context, tools *sandboxv1.Tools) (workshop.Backend, error) {
	s := j.server
	chosen, err := s.choose(ctx)
	if err != nil {
		return nil, err
	}
	if tools.GetImage() == "" || chosen.backend.Facts().Name == Docker {
		return chosen.backend, nil
	}
	return share(ctx, s, "images", func(ctx context.Context) (workshop.Backend, error) {
		if images := j.images.Load(); images != nil {
			return *images, nil
		}
		images, err := docker.Open(ctx, docker.Config{Dir: s.cacheDir(), Host: s.config.DockerHost, Base: tools.GetImage()}, s.log)
		if err != nil {
			return nil, status.Errorf(codes.FailedPrecondition, "an image needs Docker, which is unavailable: %v", err)
		}
		j.images.Store(&images)
		return images, nil
	})
}

// askForBlobs has the caller send those of a job's blobs that the store lacks.
func (c *call) askForBlobs(job *sandboxv1.Job) error {
	var wanted []string
	seen := map[string]bool{"": true}
	for entry := range entriesOf(job) {
		if hash := entry.GetBlob(); !seen[hash] && !c.store.HasBlob(hash) {
			seen[hash], wanted = true, append(wanted, hash)
		}
	}
	for batch := range slices.Chunk(wanted, wantedAtOnce) {
		if err := c.stream.Send(&sandboxv1.RunJobResponse{Message: &sandboxv1.RunJobResponse_Wanted{Wanted: &sandboxv1.BlobsWanted{Blobs: batch}}}); err != nil {
			return err
		}
		for _, hash := range batch {
			if err := c.store.PutBlob(hash, func(w io.Writer) error { return c.receiveBlob(hash, w) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) receiveBlob(hash string, w io.Writer) error {
	for size := 0; size <= mostBlobBytes; {
		request, err := c.stream.Recv()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		part := request.GetPart()
		if part.GetBlob() != hash {
			return status.Errorf(codes.InvalidArgument, "the blob %s was wanted next", hash)
		}
		if _, err := w.Write(part.GetData()); err != nil || part.GetLast() {
			return err
		}
		size += len(part.GetData())
	}
	return status.Errorf(codes.InvalidArgument, "the blob %s is larger than %d MiB", hash, mostBlobBytes>>20)
}
