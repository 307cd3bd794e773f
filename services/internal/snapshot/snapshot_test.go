package snapshot

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/internal/tree"
)

func write(t *testing.T, folder string, files map[string]string) {
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
}

func TestWhatGitIgnoresIsNeverRead(t *testing.T) {
	testenv.Program(t, "git")
	folder := t.TempDir()
	write(t, folder, map[string]string{
		".gitignore": "*.bin\nout/\n", "a.py": "a", "huge.bin": "", "small.bin": "", "out/x": "", "env/pyvenv.cfg": "", "sub/__pycache__/a.pyc": "", "sub/b.py": "b",
	})
	require.NoError(t, os.Truncate(filepath.Join(folder, "huge.bin"), 2*tree.MaxFileBytes))
	require.NoError(t, os.Symlink("/etc/passwd", filepath.Join(folder, "link")))
	read := func() *Snapshot {
		snapshot, err := Read(t.Context(), folder)
		require.NoError(t, err)
		return snapshot
	}
	run := func(line string) {
		_, err := gitList(t.Context(), folder, strings.Fields("-c user.name=Test -c user.email=test@example.com "+line)...)
		require.NoError(t, err)
	}
	kept := []string{".gitignore", "a.py", "link", "sub/b.py"}
	assert.Equal(t, kept, read().Files.Paths())
	assert.Equal(t, "/etc/passwd", read().Files["link"].GetLink())

	write(t, folder, map[string]string{"PKG-INFO": ""})
	assert.ElementsMatch(t, append(kept, "PKG-INFO", "small.bin"), read().Files.Paths(), "a published archive keeps its small files")
	require.NoError(t, os.Remove(filepath.Join(folder, "PKG-INFO")))

	for _, line := range []string{"init -q", "add .gitignore a.py link", "commit -qm one", "tag v1.2", "commit -qm two --allow-empty"} {
		run(line)
	}
	assert.Equal(t, kept, read().Files.Paths())
	assert.Equal(t, "v1.2-1-g0", read().GitDescription)

	require.NoError(t, os.Remove(filepath.Join(folder, "a.py")))
	base, err := ReadCommit(t.Context(), folder, "HEAD")
	require.NoError(t, err)
	changes := base.Files.ChangesTo(read().Files)
	assert.Equal(t, []string{"sub/b.py"}, tree.New(changes).Paths())
	assert.True(t, changes[0].GetDeleted())

	_, err = ReadCommit(t.Context(), folder, "--output=x")
	assert.ErrorContains(t, err, `the commit "--output=x" can't be read`)
	write(t, folder, map[string]string{".gitignore": ""})
	_, err = Read(t.Context(), folder)
	assert.ErrorContains(t, err, `"huge.bin" is over the limit`)
}

func TestAnArchiveIsReadFromItsTopFolder(t *testing.T) {
	read := func(names ...string) (*Snapshot, error) {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		for _, name := range names {
			require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755}))
		}
		require.NoError(t, archive.Close())
		folder := t.TempDir()
		write(t, folder, map[string]string{"demo-1.0.tar": packed.String()})
		return Read(t.Context(), filepath.Join(folder, "demo-1.0.tar"))
	}
	snapshot, err := read("./demo-1.0/setup.py", "./demo-1.0/src/a.py", "./._demo-1.0")
	require.NoError(t, err)
	assert.Equal(t, "demo-1.0", snapshot.Name)
	assert.Equal(t, []string{"setup.py", "src/a.py"}, snapshot.Files.Paths())
	assert.True(t, snapshot.Files["setup.py"].GetExecutable())

	_, err = read("demo/../../up")
	assert.ErrorContains(t, err, "leaves the tree")
}
