package testenv

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// OfferWheels makes a fresh folder pip's only source, and returns it.
func OfferWheels(t *testing.T) string {
	folder := t.TempDir()
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", folder)
	return folder
}

// WriteWheel puts version 1.2 of a package with one module in folder.
func WriteWheel(t *testing.T, folder, name, source string, needs ...string) {
	file, err := os.Create(filepath.Join(folder, name+"-1.2-py3-none-any.whl"))
	require.NoError(t, err)
	metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.2\n"
	for _, need := range needs {
		metadata += "Requires-Dist: " + need + "\n"
	}
	archive := zip.NewWriter(file)
	for path, content := range map[string]string{
		name + ".py":                     source,
		name + "-1.2.dist-info/METADATA": metadata,
		name + "-1.2.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		name + "-1.2.dist-info/RECORD":   "",
	} {
		entry, err := archive.Create(path)
		require.NoError(t, err)
		_, err = entry.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}
