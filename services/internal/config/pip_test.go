package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPipsSettingsWorkFromTheFileUnlessExported(t *testing.T) {
	t.Setenv("PIP_PROXY", "exported")
	t.Setenv("PIP_INDEX_URL", "")
	require.NoError(t, os.Unsetenv("PIP_INDEX_URL"))
	path := filepath.Join(t.TempDir(), ".env")
	require.NoError(t, os.WriteFile(path, []byte("PIP_PROXY=file\nPIP_INDEX_URL=file\nLLM_API_KEY=from-the-file\n"), 0o600))
	_, err := Load(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"exported", "file"}, []string{os.Getenv("PIP_PROXY"), os.Getenv("PIP_INDEX_URL")})
	assert.NotContains(t, os.Environ(), "LLM_API_KEY=from-the-file")
}
