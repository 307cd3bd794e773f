package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestFlagsThenEnvironmentThenFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	require.NoError(t, os.WriteFile(path, []byte("ASSAY_A=file\nASSAY_B=file\nASSAY_C=file\nASSAY_D=file\n"), 0o600))
	t.Setenv("ASSAY_A", "environment")
	t.Setenv("ASSAY_B", "environment")
	t.Setenv("ASSAY_D", "")
	loaded, err := Load(path)
	require.NoError(t, err)

	r := loaded.With(Values{"ASSAY_A": "flag"}).Read()
	assert.Equal(t, []string{"flag", "environment", "file", ""}, []string{r.text("ASSAY_A"), r.text("ASSAY_B"), r.text("ASSAY_C"), r.text("ASSAY_D")})
	assert.Equal(t, "environment", loaded.Read().text("ASSAY_A"))
	assert.Empty(t, Fixed(nil).Read().text("ASSAY_A"))
}

func TestReaderParses(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	r := Fixed(Values{"N": " 7 ", "T": "1.5", "B": "Yes", "C": "DOCKER", "L": "a, b,,", "P": "~/data"}).Read()
	assert.Equal(t, 7, r.Int("N", 1, 0, 7))
	assert.Equal(t, 1, r.Int("UNSET", 1, 0, 7))
	assert.Equal(t, 1500*time.Millisecond, r.Duration("T", 0))
	assert.True(t, r.Bool("B", false))
	assert.Equal(t, "docker", r.OneOf("C", "auto", "auto", "docker"))
	assert.Equal(t, []string{"a", "b"}, r.List("L"))
	assert.Equal(t, filepath.Join(home, "data"), r.Path("P", ""))
	assert.NoError(t, r.Err())
}

func TestReaderNamesEveryMistake(t *testing.T) {
	r := Fixed(Values{"N": "8", "F": "NaN", "T": "-3", "B": "maybe"}).Read()
	r.Int("N", 1, 0, 7)
	r.Float("F", 0, 0, 1)
	r.Duration("T", 0)
	r.Bool("B", false)
	require.Equal(t, codes.FailedPrecondition, status.Code(r.Err()))
	for _, want := range []string{`N must be a whole number from 0 to 7`, `"NaN"`, "T must be a time", "B must be true or false"} {
		assert.ErrorContains(t, r.Err(), want)
	}
}

func TestBadKeysAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, keys := range []string{"good,se cret", "se\u201ccret", " , "} {
		_, err := Fixed(Values{"ASSAY_API_KEYS": keys}).Access()
		require.ErrorContains(t, err, "ASSAY_API_KEYS")
		assert.NotContains(t, err.Error(), "cret")
	}
}
