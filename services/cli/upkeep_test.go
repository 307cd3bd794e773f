package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/cli"
	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/mesh"
	"github.com/assay/assay/services/mesh/meshtest"
)

func TestUpkeepCommands(t *testing.T) {
	first, second, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	expect := func(home string, exit int, want string, args ...string) {
		t.Helper()
		var out strings.Builder
		// These commands must leave another application's DATABASE_URL alone.
		settings := meshtest.Settings(t, config.Values{"ASSAY_HOME": home, "DATABASE_URL": "mysql://theirs"})
		assert.Equal(t, exit, cli.Run(t.Context(), args, cli.Process{Stdout: &out, Stderr: &out, Settings: settings}), args)
		assert.Contains(t, out.String(), want, args)
	}
	expect(first, 2, "there is no record", "backup", backup)
	expect(first, 2, "there is no record", "prune", "--older-than", "1d")
	expect(first, 0, "format version", "migrate")

	record := evidencev1.NewEvidenceServiceClient(meshtest.Start(t, config.Values{"ASSAY_HOME": first}).Conn(mesh.Evidence))
	for _, state := range []corev1.RunState{corev1.RunState_RUN_STATE_COMPLETED, corev1.RunState_RUN_STATE_PAUSED} {
		_, err := record.CreateRun(t.Context(), &evidencev1.CreateRunRequest{
			Kind: "check", Events: []*evidencev1.NewEvent{{Key: "end", Type: "test.End", Status: &corev1.RunStatus{State: state}}},
		})
		require.NoError(t, err)
	}
	expect(first, 0, "runs: 2", "backup", backup)
	expect(first, 2, "overwrites nothing", "backup", backup)
	expect(first, 2, "can't write in the folder", "backup", filepath.Join(first, "absent", "backup.db"))
	expect(first, 2, "drop --server", "backup", backup, "--server", "127.0.0.1:1")
	expect(first, 2, "already holds a record", "restore", backup)
	expect(second, 2, "absent.db", "restore", filepath.Join(first, "absent.db"))
	expect(second, 2, "is a folder", "restore", first)
	expect(second, 0, `"events"`, "restore", backup, "--json")

	for _, age := range []string{"", "30", "0", "-1d", "-1h", "d", "NaNd", "1e9w"} {
		expect(second, 2, "--older-than needs an age", "prune", "--older-than="+age)
	}
	expect(second, 0, "runs: 0", "prune", "--older-than", "0.5d")
	expect(second, 0, "Would remove", "prune", "--older-than", "0s", "--dry-run")
	expect(second, 0, "runs: 1", "prune", "--older-than", "0s")
	expect(second, 0, "unfinished: 1", "prune", "--older-than", "0s")
}
