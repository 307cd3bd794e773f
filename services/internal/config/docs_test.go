package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

// namesRead returns the settings that read looks up.
func namesRead(read func(*Settings)) map[string]bool {
	names := map[string]bool{}
	read(&Settings{serving: true, sources: []source{{lookup: func(name string) (string, bool) {
		names[name] = true
		return "", false
	}}}})
	return names
}

func readEveryArea(s *Settings) {
	for _, method := range reflect.ValueOf(s).Methods() {
		if method.Type().NumIn() == 0 && method.Type().NumOut() == 2 {
			method.Call(nil)
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	var manual string
	for _, page := range []string{"settings.md", "models.md", "datasets.md"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", page))
		require.NoError(t, err)
		manual += string(text)
	}
	names := namesRead(readEveryArea)
	require.Contains(t, names, "LLM_MODEL")
	for name := range names {
		assert.True(t, strings.Contains(manual, "`"+name+"`"), "docs/settings.md lacks %s", name)
	}
}

func TestMistakesReadsEveryArea(t *testing.T) {
	assert.Equal(t, namesRead(readEveryArea), namesRead(func(s *Settings) { s.Mistakes() }))
}

func TestTheExampleFileWorksAsItIs(t *testing.T) {
	file, err := readEnvFile(filepath.Join(testenv.Root(t), ".env.example"))
	require.NoError(t, err)
	assert.NotEmpty(t, read(file).text("LLM_MODEL"))
	assert.Empty(t, (&Settings{sources: []source{file}}).Mistakes())
}
