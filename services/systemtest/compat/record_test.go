package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/pgtest"
)

// onEachEngine runs a test at a desk that has a copy of a release's database.
func onEachEngine(t *testing.T, test func(d desk, folder string)) {
	eachRelease(t, func(t *testing.T, folder string) {
		t.Run("sqlite", func(t *testing.T) {
			d := newDesk(t)
			require.NoError(t, os.WriteFile(filepath.Join(d.values["ASSAY_HOME"], "assay.db"), readFile(t, folder+"/assay.db.gz"), 0o600))
			test(d, folder)
		})
		t.Run("postgresql", func(t *testing.T) {
			d := newDesk(t)
			d.values["ASSAY_DATABASE_URL"] = pgtest.URL(t)
			psql := exec.Command(pgtest.Program(t, "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", d.values["ASSAY_DATABASE_URL"])
			psql.Stdin = bytes.NewReader(readFile(t, folder+"/postgresql.sql.gz"))
			out, err := psql.CombinedOutput()
			require.NoError(t, err, "%s", out)
			test(d, folder)
		})
	})
}

func exportsOf(t *testing.T, folder string) []string {
	exports, err := filepath.Glob(folder + "/exports/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, exports)
	return exports
}

func TestStoredRunsOpenAndAudit(t *testing.T) {
	onEachEngine(t, func(d desk, folder string) {
		runs := d.runs()
		require.Len(d, runs, len(exportsOf(d.T, folder)))
		for _, r := range runs {
			d.assay("show", r.ID, "--full")
			assert.Contains(d, d.assay("audit", r.ID), "PASSED", r.Kind)
			export := filepath.Join(d.TempDir(), "export")
			d.assay("export", r.ID, "--out", export)
			assert.Contains(d, d.assay("audit", export), "PASSED", r.Kind)
		}
	})
}

func TestUnfinishedRunsResume(t *testing.T) {
	onEachEngine(t, func(d desk, _ string) {
		var resumed []string
		for _, r := range d.runs() {
			if r.State == "RUN_STATE_PAUSED" {
				d.assay("resume", r.ID, "--max-calls", "100")
				assert.Contains(d, d.assay("audit", r.ID), "PASSED", r.Kind)
				resumed = append(resumed, r.Kind)
			}
		}
		assert.ElementsMatch(d, []string{"reviewed", "eval"}, resumed)
		// The review lacks one call, and the experiment two of its four.
		assert.Equal(d, 3, len(d.model.Requests()), "a call that is on record must not be made again")
		for _, r := range d.runs() {
			assert.Equal(d, "RUN_STATE_COMPLETED", r.State, r.Kind)
		}
	})
}

func TestExportsAudit(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		d := newDesk(t)
		for _, export := range exportsOf(t, folder) {
			assert.Contains(t, d.assay("audit", export), "PASSED", export)
		}
	})
}

func TestVerificationRecordsReplay(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		assert.Contains(t, newDesk(t).assay("replay", folder+"/record.json"), "REPRODUCIBLE")
	})
}
