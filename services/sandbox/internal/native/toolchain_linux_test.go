package native

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/language"
)

func TestAToolchainsHomeIsToldByAPattern(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	bin := filepath.Join(home, "bin")
	require.NoError(t, os.Mkdir(bin, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "php8.2"), nil, 0o755))
	require.NoError(t, os.Symlink("php8.2", filepath.Join(bin, "php")))
	t.Setenv("PATH", bin)

	found, err := findHome(t.Context(), language.Toolchain{Programs: []string{"php"}, Parts: []string{"bin/php*"}})
	require.NoError(t, err)
	assert.Equal(t, home, found)

	_, err = findHome(t.Context(), language.Toolchain{Programs: []string{"php"}, Parts: []string{"lib/php*"}})
	assert.ErrorContains(t, err, "has no lib/php*")
}
