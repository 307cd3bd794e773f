package sandbox

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/store"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

// A plan is a job whose tools are found and whose layers have their keys.
type plan struct {
	job    *sandboxv1.Job
	limits *corev1.Limits
	tools  *foundTools
	layers []*plannedLayer
}

type plannedLayer struct {
	*sandboxv1.Layer
	stored store.Layer
	// build is nil for a fetch, which has the tools of the job that wants it.
	build *plan
	tools *sandboxv1.Tools
	// next, if set, is a job that waits for nothing else. Its workshop starts during the build.
	next *plan
}

func (c *call) plan(ctx context.Context, job *sandboxv1.Job) (_ *plan, err error) {
	p := &plan{job: job, limits: jobLimits(job.GetLimits())}
	if p.tools, err = c.findTools(ctx, job.GetTools()); err != nil {
		return nil, err
	}
	for _, layer := range job.GetLayers() {
		planned := &plannedLayer{Layer: layer, tools: job.GetTools()}
		var key string
		if layer.GetBuild() == nil {
			key, err = c.fetchKey(ctx, planned)
		} else if planned.build, err = c.plan(ctx, layer.GetBuild()); err == nil {
			key, err = planned.build.key(layer.GetPath())
		}
		if err != nil {
			return nil, err
		}
		planned.stored = c.store.Layer(key)
		p.layers = append(p.layers, planned)
	}
	return p, nil
}

// key hashes all that decides what the job leaves at a path.
func (p *plan) key(path string) (string, error) {
	recipe := &sandboxv1.Job{Tree: p.job.GetTree(), ResetFiles: p.job.GetResetFiles()}
	for _, c := range p.job.GetCommands() {
		recipe.Commands = append(recipe.Commands, &sandboxv1.Command{
			Arguments: c.GetArguments(), Variables: c.GetVariables(), Folder: c.GetFolder(), Files: c.GetFiles(), Collect: c.GetCollect(),
			Stdin: c.GetStdin(), PipeStdin: c.GetPipeStdin(),
		})
	}
	for _, layer := range p.layers {
		recipe.Layers = append(recipe.Layers, &sandboxv1.Layer{Name: layer.stored.Key, Path: layer.GetPath()})
	}
	return hashRecipe(recipe, p.tools.ID, fmt.Sprint(p.tools.Variables), path)
}

func hashRecipe(recipe proto.Message, others ...string) (string, error) {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(recipe)
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(cache.Key(others...)), encoded...))), err
}

// ensure makes a layer unless it is stored. Those who want one layer at the same time take turns.
func (c *call) ensure(ctx context.Context, layer *plannedLayer) error {
	key := layer.stored.Key
	if slices.ContainsFunc(c.end.Layers, func(known *sandboxv1.LayerResult) bool {
		return known.GetKey() == key && known.GetName() == layer.GetName()
	}) {
		return nil
	}
	turn := make(chan struct{})
	defer close(turn)
	for isMine := false; ; {
		if result := layer.stored.Find(); result != nil {
			result.Name, result.Cached = layer.GetName(), true
			c.end.Layers = append(c.end.Layers, result)
			return nil
		}
		if isMine {
			return c.make(ctx, layer)
		}
		other, isTaken := c.making.LoadOrStore(key, turn)
		if isMine = !isTaken; isMine {
			defer c.making.Delete(key)
			continue
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *call) make(ctx context.Context, layer *plannedLayer) (err error) {
	result := &sandboxv1.LayerResult{Name: layer.GetName(), Key: layer.stored.Key}
	if layer.build == nil {
		err = c.fetch(ctx, layer, result)
	} else {
		err = c.build(ctx, layer, result)
	}
	switch {
	case err == nil:
		c.end.Layers = append(c.end.Layers, result)
	case errors.Is(err, errLayerFailed) && c.end.FailedLayer == nil:
		c.end.FailedLayer = result
	}
	return err
}

func (c *call) build(ctx context.Context, layer *plannedLayer, result *sandboxv1.LayerResult) error {
	output := &output{layer: layer, keep: func(w *workshop.Workshop) error {
		err := layer.stored.Put(result, func(archive *tar.Writer) error { return w.Pack(layer.GetPath(), archive) })
		if errors.Is(err, workshop.ErrFiles) && len(result.Results) > 0 {
			// What the commands left is their doing.
			result.Results = append(result.Results, failure(err.Error()))
			return errLayerFailed
		}
		return err
	}}
	return c.run(ctx, layer.build, output, func(cell *sandboxv1.CellResult) error {
		if result.Results = append(result.Results, cell); !succeeded(cell) {
			return errLayerFailed
		}
		return nil
	})
}

// failure is the result of a step that was no command of the job's.
func failure(message string) *sandboxv1.CellResult {
	return &sandboxv1.CellResult{Ending: sandboxv1.Ending_ENDING_EXITED, ExitCode: 1, Stderr: []byte(message)}
}
