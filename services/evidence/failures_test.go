package evidence_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/migrations"
	"github.com/assay/assay/services/internal/testing/pgtest"
)

func (r *record) isSQLite() bool { return strings.HasPrefix(r.url, "sqlite:") }

func (r *record) describe() error {
	_, err := r.Describe(r.t.Context(), &evidencev1.DescribeRequest{})
	return err
}

func testAppendOnly(t *testing.T, r *record) {
	id := r.start(become(running), step("a"))
	r.put("blob")
	changes := []string{
		"UPDATE events SET key = 'b' WHERE seq = 2", "DELETE FROM events WHERE seq = 2", "DELETE FROM events", "DELETE FROM runs",
		"UPDATE runs SET verdict = 1", "UPDATE runs SET subject = 'x', event_count = 3", "UPDATE runs SET event_count = 1",
		"UPDATE blobs SET content = (SELECT payload FROM events WHERE seq = 2)", "DELETE FROM blobs",
	}
	if r.isSQLite() {
		changes = append(changes, "REPLACE INTO events SELECT * FROM events", "REPLACE INTO runs (number) VALUES (1)", "REPLACE INTO blobs SELECT hash, 0, x'00' FROM blobs")
	} else {
		changes = append(changes, "TRUNCATE events", "TRUNCATE blobs CASCADE")
	}
	db := r.sql()
	for _, change := range changes {
		_, err := db.Exec(change)
		assert.ErrorContains(t, err, "append-only", change)
	}
	assert.Empty(t, r.breaks(id))
}

func testTampering(t *testing.T, r *record) {
	edited, dropped, hash := r.start(step("a"), step("edit"), step("c")), r.start(step("a"), step("drop"), step("c")), r.put("blob")
	unguard := "ALTER TABLE events DISABLE TRIGGER USER; ALTER TABLE blobs DISABLE TRIGGER USER;"
	if r.isSQLite() {
		unguard = "DROP TRIGGER events_never_change; DROP TRIGGER events_stay; DROP TRIGGER blobs_never_change;"
	}
	_, err := r.sql().Exec(unguard + `UPDATE events SET verdict = 1 WHERE key = 'edit'; DELETE FROM events WHERE key = 'drop';
		UPDATE blobs SET content = (SELECT payload FROM events LIMIT 1)`)
	require.NoError(t, err)

	for id, kind := range map[string]evidencev1.BreakKind{edited: evidencev1.BreakKind_BREAK_KIND_EDITED, dropped: evidencev1.BreakKind_BREAK_KIND_DROPPED} {
		breaks := r.breaks(id)
		require.Len(t, breaks, 1)
		assert.Equal(t, kind, breaks[0].GetKind())
		assert.EqualValues(t, 2, breaks[0].GetSeq())
	}
	_, err = r.GetBlob(t.Context(), &evidencev1.GetBlobRequest{Hash: hash})
	requireCode(t, codes.DataLoss, err)
}

func testNewerFormat(t *testing.T, r *record) {
	res, err := r.Describe(t.Context(), &evidencev1.DescribeRequest{})
	require.NoError(t, err)
	assert.EqualValues(t, migrations.Version, res.GetSchemaVersion())
	_, err = r.sql().Exec("INSERT INTO record_versions (version_id, is_applied) VALUES ($1, true)", migrations.Version+1)
	require.NoError(t, err)

	_, err = open(t, r.url).CreateRun(t.Context(), &evidencev1.CreateRunRequest{Kind: "check", Events: batch(step("a"))})
	requireCode(t, codes.FailedPrecondition, err)
	assert.ErrorContains(t, err, "upgrade Assay")
}

func TestPostgreSQLOutage(t *testing.T) {
	server := pgtest.Start(t)
	address, err := url.Parse(server.NewDatabase(t))
	require.NoError(t, err)
	password, _ := address.User.Password()
	requireNamed := func(err error, cure string) {
		t.Helper()
		requireCode(t, codes.Unavailable, err)
		assert.ErrorContains(t, err, address.Path)
		assert.ErrorContains(t, err, cure)
		assert.NotContains(t, err.Error(), password)
	}
	warm, cold := open(t, address.String()), open(t, address.String())
	id := warm.start(become(running))

	server.Stop()
	_, err = warm.Append(t.Context(), &evidencev1.AppendRequest{RunId: id, Events: batch(step("a"))})
	requireNamed(err, "PostgreSQL is running")
	requireNamed(cold.describe(), "PostgreSQL is running")

	server.Restart(t)
	warm.add(id, step("a"))
	assert.Len(t, cold.events(id), 2)

	var strays int
	require.NoError(t, warm.sql().QueryRow("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").Scan(&strays))
	assert.Zero(t, strays)
	requireNamed(open(t, strings.Replace(address.String(), password, password+"x", 1)).describe(), "user and password")
	requireNamed(open(t, strings.Replace(address.String(), address.Path, address.Path+"x", 1)).describe(), "create it")
}

func TestSQLiteFileProblems(t *testing.T) {
	obstacle := filepath.Join(t.TempDir(), "home")
	require.NoError(t, os.WriteFile(obstacle, []byte(strings.Repeat("not a database\n", 100)), 0o600))
	err := open(t, "sqlite:"+obstacle).describe()
	requireCode(t, codes.DataLoss, err)
	assert.ErrorContains(t, err, obstacle)

	r := open(t, "sqlite:"+filepath.Join(obstacle, "assay.db"))
	requireCode(t, codes.Unavailable, r.describe())
	require.NoError(t, os.Remove(obstacle))
	assert.NoError(t, r.describe())
}

func TestGivenEventsNeedNoDatabase(t *testing.T) {
	source := open(t, newSQLite(t))
	run := source.create(&evidencev1.CreateRunRequest{Kind: "check", Events: batch(step("a"), become(completed))})
	home := t.TempDir()
	r := open(t, "sqlite:"+filepath.Join(home, "assay.db"))

	res, err := r.CheckChain(t.Context(), &evidencev1.CheckChainRequest{Run: run, Events: source.events(run.GetId())})
	require.NoError(t, err)
	assert.Empty(t, res.GetBreaks())
	res, err = r.CheckChain(t.Context(), &evidencev1.CheckChainRequest{Run: run, Offline: true})
	require.NoError(t, err)
	assert.Len(t, res.GetBreaks(), 1)
	assert.NoFileExists(t, filepath.Join(home, "assay.db"))
}
