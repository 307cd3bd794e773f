package docker

import (
	"archive/tar"
	"context"
	"io"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"

	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	sandboximage "github.com/assay/assay/sandbox-image"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/sandbox/internal/cache"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/workshop"
)

func (b *backend) Equip(ctx context.Context, tools *sandboxv1.Tools) (*workshop.Equipment, error) {
	if tools.GetPython() != "" {
		return nil, workshop.Missing("on Docker, Python is the image's. Name an image that has %q instead", tools.GetPython())
	}
	image, err := b.image, error(nil)
	if base := tools.GetImage(); base != "" {
		if image, err = b.ensureImage(ctx, base); err != nil {
			return nil, workshop.Missing("the image %q can't be used: %w. It must be there to pull, and have a python3 of 3.10 or later", base, err)
		}
	}
	var variables []string
	for _, name := range tools.GetToolchains() {
		described, err := language.Named(name)
		if err != nil {
			return nil, err
		}
		variables = append(variables, described.Toolchain.Variables...)
		// An image that the user names is taken as it is.
		if tools.GetImage() == "" && len(described.Toolchain.Programs) > 0 {
			if image, err = b.addToolchain(ctx, image, described); err != nil {
				return nil, err
			}
		}
	}
	return &workshop.Equipment{
		ID: image, Backend: "docker", Image: image, Variables: variables, Filter: b.workshopFilter,
		Start: func(ctx context.Context, spec workshop.Spec) (jail.Process, error) {
			return b.startWorkshop(ctx, image, spec)
		},
	}, nil
}

// extend returns the id of an image that a Dockerfile makes of another, and builds it if need be.
// key names whatever fill adds to the build's context.
func (b *backend) extend(ctx context.Context, dockerfile []byte, options build.ImageBuildOptions, key string, fill func(*tar.Writer) error) (string, error) {
	tag := repository + cache.Key(string(dockerfile), *options.BuildArgs["IMAGE"], key)
	found, err := b.engine.ImageInspect(ctx, tag)
	if cerrdefs.IsNotFound(err) {
		found, err = b.build(ctx, tag, options, dockerfile, fill)
	}
	return found.ID, err
}

func (b *backend) addToolchain(ctx context.Context, image string, described *language.Language) (string, error) {
	programs, packages := strings.Join(described.Toolchain.Programs, " "), strings.Join(described.Toolchain.Debian, " ")
	options := build.ImageBuildOptions{NetworkMode: "default", BuildArgs: map[string]*string{"IMAGE": &image, "PROGRAMS": &programs, "PACKAGES": &packages}}
	id, err := b.extend(ctx, sandboximage.ToolchainDockerfile, options, programs+"\n"+packages, func(*tar.Writer) error {
		b.log.Warn("building the Docker image for " + described.Title + ", which happens once")
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return "", workshop.Missing("%s needs %s, and its image can't be built: %w. Let the engine reach Debian's packages, or set ASSAY_DOCKER_BASE to an image that has them",
			described.Title, programs, err)
	}
	return id, err
}

// addLayer puts a layer in the image, since an engine may be on another machine and can mount no folder of ours.
func (b *backend) addLayer(ctx context.Context, image string, mount workshop.Mount) (string, error) {
	options := build.ImageBuildOptions{BuildArgs: map[string]*string{"IMAGE": &image, "PLACE": &mount.Path}}
	return b.extend(ctx, sandboximage.LayerDockerfile, options, mount.Path+"\n"+mount.Layer.Key, func(archive *tar.Writer) error {
		file, err := mount.Layer.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: "layer.tar", Mode: 0o644, Size: info.Size()}); err != nil {
			return err
		}
		_, err = io.Copy(archive, file)
		return err
	})
}

func (b *backend) startWorkshop(ctx context.Context, image string, spec workshop.Spec) (_ jail.Process, err error) {
	for _, mount := range spec.Mounts {
		if image, err = b.addLayer(ctx, image, mount); err != nil {
			return nil, err
		}
	}
	config, host := confined(image, spec.Shape, spec.Scratch())
	// The network `none` then gives it a loopback. Compilers use every core, and are held to their CPU time.
	config.NetworkDisabled, host.NanoCPUs = false, 0
	host.ExtraHosts = []string{config.Hostname + ":127.0.0.1"}
	config.Env, config.Entrypoint = workshop.Variables(), spec.Command("python3", b.workshopFilter, true)
	id, err := b.create(ctx, config, host)
	if err != nil {
		return nil, err
	}
	return b.start(ctx, id)
}
