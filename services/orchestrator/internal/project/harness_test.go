//go:build long

package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/testenv"
	"github.com/assay/assay/services/mesh/meshtest"
	"github.com/assay/assay/services/orchestrator/internal/grade/gradetest"
)

type files = map[string]string

// user runs commands that share one home, and so its caches.
type user struct{ settings *config.Settings }

func newUser(t *testing.T, values config.Values) user { return user{meshtest.Settings(t, values)} }

// expect runs a command, and holds it to an exit code and to patterns for what it prints.
func (u user) expect(t *testing.T, exit int, args []string, patterns ...string) {
	t.Helper()
	got, stdout, stderr := gradetest.Assay(t, u.settings, args...)
	assert.Equal(t, exit, got, "assay %v\n%s%s", args, stdout, stderr)
	for _, pattern := range patterns {
		assert.Regexp(t, pattern, stdout+stderr)
	}
}

func write(t *testing.T, folder string, contents files) {
	for name, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
}

func git(t *testing.T, folder, line string) string {
	arguments := slices.Concat([]string{"-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, strings.Fields(line))
	output, err := exec.Command(testenv.Program(t, "git"), arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// checkout returns a repository with base committed, and changes written over it.
func checkout(t *testing.T, base, changes files) string {
	folder := t.TempDir()
	write(t, folder, base)
	for _, line := range []string{"init -q", "add -A", "commit -qm base"} {
		git(t, folder, line)
	}
	write(t, folder, changes)
	return folder
}

// A change is a patch to a project, and how its check must end.
type change struct {
	name  string
	files files
	flags string
	exit  int
	want  string
}

// judge checks a project alone, and then each change to it.
func (u user) judge(t *testing.T, base files, alone change, changes []change) {
	u.expect(t, alone.exit, []string{"check", checkout(t, base, nil)}, alone.want)
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u.expect(t, c.exit, append([]string{"check", checkout(t, base, c.files), "--base", "HEAD"}, strings.Fields(c.flags)...), "(?s)"+c.want)
		})
	}
}
