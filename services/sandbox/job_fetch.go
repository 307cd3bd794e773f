package sandbox

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	sandboxv1 "github.com/assay/assay/gen/go/assay/sandbox/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/sandbox/internal/jail"
	"github.com/assay/assay/services/sandbox/internal/store"
)

// fetchKey names a fetch by its manifests and its recipe. Only Python's depends on the job's tools.
func (c *call) fetchKey(ctx context.Context, layer *plannedLayer) (string, error) {
	described, err := language.Named(layer.GetFetch().GetToolchain())
	if err != nil {
		return "", err
	}
	if described.Name != language.Python {
		return hashRecipe(layer.GetFetch(), fmt.Sprint(described.Fetch))
	}
	python, err := c.findTools(ctx, &sandboxv1.Tools{Python: layer.tools.GetPython(), Image: layer.tools.GetImage()})
	if err != nil {
		return "", err
	}
	return hashRecipe(layer.GetFetch(), python.ID)
}

// fetch downloads packages outside any cell. The client's failure is the layer's, and not an error.
func (c *call) fetch(ctx context.Context, layer *plannedLayer, result *sandboxv1.LayerResult) error {
	s := c.server
	if err := s.installs.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.installs.Release(1)
	// Clients read settings from every folder above the one that they work in, so not the shared /tmp.
	if err := os.MkdirAll(s.cacheDir(), 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.cacheDir(), "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "layer")
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	described, _ := language.Named(layer.GetFetch().GetToolchain())
	var stdout []byte
	if manifests := layer.GetFetch().GetManifests(); described.Name == language.Python {
		stdout, err = c.fetchPython(limited, layer.tools, manifests, draft)
	} else {
		stdout, err = fetchWithClient(limited, described, manifests, filepath.Join(scratch, "manifests"), draft)
	}
	if _, isStatus := status.FromError(err); err != nil && (isStatus || ctx.Err() != nil) {
		return err
	}
	if err != nil {
		result.Results = append(result.Results, failure(err.Error()))
		return errLayerFailed
	}
	result.Results = append(result.Results, &sandboxv1.CellResult{Ending: sandboxv1.Ending_ENDING_EXITED, Stdout: stdout})
	return layer.stored.Put(result, func(archive *tar.Writer) error { return store.Archive(draft, archive) })
}

// fetchWithClient follows a language's recipe in a folder that holds the manifests and nothing else.
func fetchWithClient(ctx context.Context, described *language.Language, manifests []*corev1.File, folder, draft string) ([]byte, error) {
	recipe := described.Fetch
	if recipe.Maven != "" {
		return nil, fetchJars(ctx, recipe.Maven, manifests, draft)
	}
	if len(recipe.Commands) == 0 {
		return nil, status.Errorf(codes.InvalidArgument, "%s has no packages to fetch. Install its libraries on the sandbox's machine", described.Title)
	}
	if recipe.InPlace {
		folder = draft
	}
	for _, manifest := range manifests {
		if err := writeManifest(recipe, manifest, folder); err != nil {
			return nil, err
		}
	}
	expand := func(texts []string) (expanded []string) {
		for _, text := range texts {
			expanded = append(expanded, strings.ReplaceAll(text, "{layer}", draft))
		}
		return expanded
	}
	var stdout []byte
	for _, arguments := range recipe.Commands {
		command := exec.CommandContext(ctx, arguments[0], expand(arguments[1:])...)
		var complaint jail.Tail
		command.Dir, command.Env, command.Stderr = folder, append(os.Environ(), expand(recipe.Variables)...), &complaint
		output, err := command.Output()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, status.Errorf(codes.FailedPrecondition, "fetching packages for %s needs %s on the sandbox's machine", described.Title, arguments[0])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w: %s%s", arguments[0], err, complaint.String(), output[max(0, len(output)-2048):])
		}
		stdout = append(stdout, output...)
	}
	return stdout, nil
}

// writeManifest takes only files that say what to fetch. Any other might configure the client to run code.
func writeManifest(recipe language.Fetch, manifest *corev1.File, folder string) error {
	name, content := manifest.GetPath(), manifest.GetContent()
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, path.Base(name))
		return isMatch
	}
	switch {
	case !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.Contains(name, `\`):
		return status.Errorf(codes.InvalidArgument, "the manifest's path %.100q leaves its folder", name)
	case slices.ContainsFunc(recipe.Placeholders, matches):
		content = nil
	case !slices.ContainsFunc(recipe.Manifests, matches):
		return status.Errorf(codes.InvalidArgument, "%.100q is not one of %s", name, strings.Join(recipe.Manifests, ", "))
	}
	if found := recipe.Refused.Regexp().Find(content); found != nil {
		return fmt.Errorf("%s has %.100q: only packages of a registry are fetched", name, found)
	}
	file := filepath.Join(folder, filepath.FromSlash(name))
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}
