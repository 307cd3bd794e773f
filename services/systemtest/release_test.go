//go:build linux && long

package systemtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

func TestTheBinaryAloneRunsTheDemo(t *testing.T) {
	clone, installed, unpacked := filepath.Join(t.TempDir(), "a clone"), t.TempDir(), t.TempDir()
	run(t, tool(t, ".", "git", "clone", "--quiet", "file://"+testenv.Root(t), clone))
	run(t, tool(t, clone, "make", "install", "dist", "PREFIX="+installed, "PLATFORMS=linux/"+runtime.GOARCH))
	run(t, tool(t, filepath.Join(clone, "dist"), "sha256sum", "--check", "SHA256SUMS"))
	archives, err := filepath.Glob(filepath.Join(clone, "dist", "*.tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	run(t, tool(t, unpacked, "tar", "--strip-components=1", "-xzf", archives[0]))
	require.NoError(t, os.RemoveAll(clone))

	for _, binary := range []string{filepath.Join(installed, "bin", "assay"), filepath.Join(unpacked, "assay")} {
		demo := exec.Command(binary, "demo")
		demo.Dir, demo.Env = t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
		assert.Contains(t, run(t, demo), "scripted")
	}
}
