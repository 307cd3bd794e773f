package evidence_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/migrations"
	"github.com/assay/assay/services/internal/testing/pgtest"
	"github.com/assay/assay/services/internal/testing/testenv"
)

var save = flag.Bool("save", false, "write the current format's files in testdata")

// TestSavedFormats opens a database of every format version there has been, on both engines.
func TestSavedFormats(t *testing.T) {
	onEachEngine(t, func(t *testing.T, newDatabase func(testing.TB) string) {
		for version := 1; version <= migrations.Version; version++ {
			r, saved := open(t, newDatabase(t)), fmt.Sprintf("testdata/format-%d", version)
			if *save && version == migrations.Version {
				saveSample(t, open(t, newDatabase(t)), saved)
			}
			if r.isSQLite() {
				content, err := os.ReadFile(saved + ".sqlite")
				require.NoError(t, err)
				require.NoError(t, os.MkdirAll(filepath.Dir(r.server.Location()), 0o700))
				require.NoError(t, os.WriteFile(r.server.Location(), content, 0o600))
			} else {
				out, err := exec.Command(pgtest.Program(t, "psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file="+saved+".sql", r.url).CombinedOutput()
				require.NoError(t, err, "%s", out)
			}
			requireSample(t, r)
		}
	})
}

func saveSample(t *testing.T, r *record, path string) {
	fillSample(r)
	if r.isSQLite() {
		require.NoError(t, os.RemoveAll(path+".sqlite"))
		_, err := r.sql().Exec("VACUUM INTO $1", path+".sqlite")
		require.NoError(t, err)
		return
	}
	dump, err := exec.Command(pgtest.Program(t, "pg_dump"), "--schema=assay", "--no-owner", r.url).Output()
	require.NoError(t, err)
	// Comments name the machine's build, and older versions of psql don't know \restrict.
	dump = regexp.MustCompile(`(?m)^(--|\\(un)?restrict ).*\n+`).ReplaceAll(dump, nil)
	require.NoError(t, os.WriteFile(path+".sql", dump, 0o644))
}

// TestDocumentedFormula runs the manual's own Python on a run.
func TestDocumentedFormula(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "record.md"))
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, script)

	source, path := open(t, newSQLite(t)), filepath.Join(t.TempDir(), "backup.db")
	fillSample(source)
	_, err = source.server.Backup(t.Context(), path)
	require.NoError(t, err)
	for _, run := range source.list(nil) {
		out, err := exec.Command(testenv.Program(t, "python3"), "-c", string(script[1]), path, run.GetId()).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, run.GetHead(), strings.TrimSpace(string(out)))
	}
}
