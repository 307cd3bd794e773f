package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"

	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/pip"
)

const (
	repository    = "assay-sandbox:"
	packagesLabel = "assay.packages"
)

func (b *backend) ensureImage(ctx context.Context, base string) (string, error) {
	tag := repository + cache.Key(sandboximage.Digest(), string(sandboximage.Dockerfile), base)
	found, err := b.engine.ImageInspect(ctx, tag)
	if !cerrdefs.IsNotFound(err) {
		return found.ID, err
	}
	b.log.Warn("building the sandbox's Docker image from " + base + ", which happens once")
	options := build.ImageBuildOptions{BuildArgs: map[string]*string{"BASE": &base}}
	found, err = b.build(ctx, tag, options, sandboximage.Dockerfile, func(archive *tar.Writer) error {
		for _, source := range sandboximage.Sources() {
			if err := add(archive, source.Path, 0o644, source.Content); err != nil {
				return err
			}
		}
		return nil
	})
	return found.ID, err
}

// Install adds the packages to the image. The host's pip fetches them, since it has the user's
// index settings and the engine may have no network.
func (b *backend) Install(ctx context.Context, requirements []string) (jail.Environment, []string, error) {
	tag := repository + cache.Key(append([]string{b.image, string(sandboximage.PackagesDockerfile)}, requirements...)...)
	found, err := b.engine.ImageInspect(ctx, tag)
	if cerrdefs.IsNotFound(err) {
		found, err = b.buildPackages(ctx, tag, requirements)
	}
	if err != nil {
		return "", nil, err
	}
	return jail.Environment(found.ID), strings.Fields(found.Config.Labels[packagesLabel]), nil
}

func (b *backend) buildPackages(ctx context.Context, tag string, requirements []string) (found image.InspectResponse, err error) {
	target, err := b.pipTarget(ctx)
	if err != nil {
		return found, err
	}
	installer := pip.Installer{Dir: filepath.Join(b.config.Dir, "packages"), Python: b.config.Python, Target: b.image, Foreign: target}
	folder, err := installer.Install(ctx, requirements)
	if err != nil {
		return found, err
	}
	packages, err := pip.Packages(folder)
	if err != nil {
		return found, err
	}
	options := build.ImageBuildOptions{
		BuildArgs: map[string]*string{"IMAGE": &b.image},
		Labels:    map[string]string{packagesLabel: strings.Join(packages, " ")},
	}
	return b.build(ctx, tag, options, sandboximage.PackagesDockerfile, func(archive *tar.Writer) error {
		files := os.DirFS(folder)
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			// A Windows host has no bit to say which files are programs.
			return add(archive, path.Join("packages", name), 0o755, content)
		})
	})
}

// pipTarget asks the image's interpreter which packages it takes.
func (b *backend) pipTarget(ctx context.Context) (target pip.Foreign, err error) {
	shape := jail.Shape{MemoryMiB: 64, Processes: 4, DiskMiB: 1}
	config, host := confined(b.image, shape, shape.Scratch())
	config.Env = []string{"PYTHONPATH=" + jail.CodeDir}
	config.Entrypoint = []string{"python3", "-m", "assay_cell.wheels"}
	id, err := b.create(ctx, config, host)
	if err != nil {
		return target, err
	}
	process, err := b.start(ctx, id)
	if err != nil {
		return target, err
	}
	output, err := io.ReadAll(process)
	if state := process.Destroy(); err != nil || json.Unmarshal(output, &target) != nil {
		return target, errors.Join(fmt.Errorf("the image's Python did not say which wheels it takes: %s", state.Stderr), err)
	}
	return target, nil
}

func (b *backend) build(ctx context.Context, tag string, options build.ImageBuildOptions, dockerfile []byte, fill func(*tar.Writer) error) (image.InspectResponse, error) {
	options.Tags, options.NetworkMode, options.Remove, options.ForceRemove = []string{tag}, cmp.Or(options.NetworkMode, "none"), true, true
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		archive := tar.NewWriter(writer)
		writer.CloseWithError(errors.Join(add(archive, "Dockerfile", 0o644, dockerfile), fill(archive), archive.Close()))
	}()
	response, err := b.engine.ImageBuild(ctx, reader, options)
	if err != nil {
		return image.InspectResponse{}, err
	}
	defer response.Body.Close()
	// Once the answer has begun, a failure is a message in it.
	for messages := json.NewDecoder(response.Body); ; {
		var message struct{ ErrorDetail struct{ Message string } }
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return b.engine.ImageInspect(ctx, tag)
		case err != nil:
			return image.InspectResponse{}, err
		case message.ErrorDetail.Message != "":
			return image.InspectResponse{}, errors.New(message.ErrorDetail.Message)
		}
	}
}

func add(archive *tar.Writer, name string, mode int64, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}
