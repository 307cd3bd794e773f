package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"runtime"
	"sync"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/rpc"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// An output is the layer that a job builds.
type output struct {
	layer *plannedLayer
	// keep stores it, once every command has run.
	keep func(*workshop.Workshop) error
}

// A shift is one job's use of a slot.
type shift struct {
	*call
	*plan
	output *output
	// workshop is nil until the files are in place, and after they were wiped.
	workshop *workshop.Workshop
	// detach stops the workshop from being destroyed with the call.
	detach func() bool
}

// run makes a job's layers, and then runs its commands. output is nil but for a layer's build.
func (c *call) run(ctx context.Context, p *plan, output *output, take func(*sandboxv1.CellResult) error) error {
	for _, layer := range p.layers {
		if err := c.ensure(ctx, layer); err != nil {
			return err
		}
	}
	if len(p.job.GetCommands()) == 0 && output == nil {
		return nil
	}
	if err := c.askForBlobs(p.job); err != nil {
		return err
	}
	server := c.server
	slot, err := server.slots.acquire(ctx, rpc.Share(ctx), rpc.RunID(ctx))
	if err != nil {
		return err
	}
	defer server.slots.release(slot)
	server.calls.RLock()
	defer server.calls.RUnlock()
	if err := server.life.Err(); err != nil {
		return err
	}
	s := &shift{call: c, plan: p, output: output}
	defer s.leave()
	return s.work(ctx, take)
}

func (s *shift) work(ctx context.Context, take func(*sandboxv1.CellResult) error) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	if s.output != nil && s.output.layer.next != nil {
		var ahead sync.WaitGroup
		defer ahead.Wait()
		ahead.Go(func() {
			spec, _ := s.output.layer.next.spec(nil)
			s.pool.Prepare(ctx, s.output.layer.next.tools.Equipment, spec)
		})
	}
	for index, command := range s.job.GetCommands() {
		if index > 0 && s.job.GetResetFiles() && s.workshop.Changed {
			s.leave()
			if err := s.enter(ctx); err != nil {
				return err
			}
		}
		result, err := s.runCommand(index, command)
		if err == nil {
			err = take(result)
		}
		if err != nil {
			return err
		}
		if s.job.GetStopOnFailure() && !succeeded(result) || s.workshop.Spent && !s.job.GetResetFiles() {
			return nil
		}
	}
	if s.output == nil {
		return nil
	}
	return s.output.keep(s.workshop)
}

// spec returns the workshop that a job needs, and those of its layers that are copied in and not mounted.
func (p *plan) spec(output *output) (spec workshop.Spec, copied []*plannedLayer) {
	spec.Shape = shapeOf(p.limits)
	if output != nil && !isCopied(output.layer.GetPath()) {
		spec.Output = output.layer.GetPath()
	}
	for _, layer := range p.layers {
		if isCopied(layer.GetPath()) || layer.GetPath() == spec.Output {
			copied = append(copied, layer)
		} else {
			spec.Mounts = append(spec.Mounts, workshop.Mount{Path: layer.GetPath(), Layer: layer.stored})
		}
	}
	return spec, copied
}

// enter takes a workshop, and puts the layers and the tree in it.
func (s *shift) enter(ctx context.Context) error {
	spec, copied := s.spec(s.output)
	w, err := s.pool.Take(ctx, s.tools.Equipment, spec)
	if err != nil {
		return err
	}
	s.workshop, s.detach = w, context.AfterFunc(ctx, w.Destroy)
	s.end.Isolation.Limiter = w.Limiter
	if s.output != nil {
		if err := w.Put(workshop.Entry{Kind: workshop.Folder, Path: s.output.layer.GetPath()}); err != nil {
			return err
		}
	}
	for _, layer := range copied {
		if err := s.copyLayer(layer); err != nil {
			return err
		}
	}
	if err := s.put(s.job.GetTree()); err != nil || !s.job.GetResetFiles() {
		return err
	}
	return w.Mark()
}

func (s *shift) leave() {
	if s.workshop != nil {
		s.workshop.Spent = !s.detach() || s.workshop.Spent
		s.pool.Return(s.workshop)
		s.workshop = nil
	}
}

func (s *shift) copyLayer(layer *plannedLayer) error {
	archive, err := layer.stored.Open()
	if err != nil {
		return err
	}
	defer archive.Close()
	return s.workshop.Unpack(layer.GetPath(), archive)
}

func (s *shift) put(entries []*sandboxv1.TreeEntry) error {
	for _, entry := range entries {
		if err := s.putEntry(entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *shift) putEntry(given *sandboxv1.TreeEntry) error {
	entry := workshop.Entry{Kind: workshop.File, Path: path.Join(workshop.WorkDir, given.GetPath()), Executable: given.GetExecutable()}
	switch source := given.GetSource().(type) {
	case *sandboxv1.TreeEntry_Content:
		entry.Size, entry.Content = int64(len(source.Content)), bytes.NewReader(source.Content)
	case *sandboxv1.TreeEntry_Link:
		entry.Kind, entry.Target = workshop.Link, source.Link
	case *sandboxv1.TreeEntry_Folder:
		entry.Kind = workshop.Folder
	case *sandboxv1.TreeEntry_Deleted:
		entry.Kind = workshop.Nothing
	case *sandboxv1.TreeEntry_Blob:
		file, err := s.store.OpenBlob(source.Blob)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		entry.Size, entry.Content = info.Size(), file
	}
	return s.workshop.Put(entry)
}

func (s *shift) runCommand(index int, command *sandboxv1.Command) (*sandboxv1.CellResult, error) {
	if err := s.put(command.GetFiles()); err != nil {
		return nil, err
	}
	var report func([]byte) error
	if command.GetStreamReport() {
		report = func(data []byte) error {
			progress := &sandboxv1.Progress{Command: int32(index), Report: data}
			if s.output != nil {
				progress.Layer = s.output.layer.GetName()
			}
			return s.stream.Send(&sandboxv1.RunJobResponse{Message: &sandboxv1.RunJobResponse_Progress{Progress: progress}})
		}
	}
	return s.workshop.Run(command, s.limitsOf(command), report)
}

func (s *shift) limitsOf(command *sandboxv1.Command) *corev1.Limits {
	limits := proto.CloneOf(s.limits)
	limits.CpuSeconds = cmp.Or(command.GetCpuSeconds(), limits.GetCpuSeconds())
	// More slots than cores must not turn slow turns on a core into timeouts.
	crowding := max(1, float64(s.server.config.Slots)/float64(runtime.GOMAXPROCS(0)))
	limits.WallSeconds = cmp.Or(command.GetWallSeconds(), limits.GetWallSeconds(), limits.GetCpuSeconds()*max(4, 2*crowding)+3)
	return limits
}
