// Package sandboximage holds the Python that runs in cells, and the Dockerfile that carries it.
package sandboximage

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"sync"
)

//go:embed all:assay_cell
var tree embed.FS

// Dockerfile builds the Docker backend's image from a context that holds Sources.
//
//go:embed Dockerfile
var Dockerfile []byte

// PackagesDockerfile adds installed requirements to that image.
//
//go:embed packages.Dockerfile
var PackagesDockerfile []byte

// ToolchainDockerfile adds a language's toolchain to that image.
//
//go:embed toolchain.Dockerfile
var ToolchainDockerfile []byte

// LayerDockerfile adds a layer to a workshop's image.
//
//go:embed layer.Dockerfile
var LayerDockerfile []byte

// RunPip is the program that runs pip on the host.
//
//go:embed assay_cell/native/run_pip.py
var RunPip string

// Wheels is the program that says which wheels an interpreter takes.
//
//go:embed assay_cell/wheels.py
var Wheels string

// A Source is one Python file.
type Source struct {
	Path    string
	Content []byte
}

// Sources returns the assay_cell package in a fixed order.
var Sources = sync.OnceValue(func() []Source {
	var sources []Source
	// Reading an embedded tree can't fail.
	_ = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Ext(name) == ".py" {
			content, _ := tree.ReadFile(name)
			sources = append(sources, Source{name, content})
		}
		return nil
	})
	return sources
})

// Digest names this version of Sources.
var Digest = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, source := range Sources() {
		fmt.Fprintf(hash, "%s %d\n", source.Path, len(source.Content))
		hash.Write(source.Content)
	}
	return hex.EncodeToString(hash.Sum(nil))
})
