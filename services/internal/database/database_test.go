package database_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/testing/pgtest"
)

func open(t *testing.T, cfg database.Config) *database.DB {
	db, err := database.Open(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestLocationHasNoPassword(t *testing.T) {
	for _, url := range []string{
		"postgres://me:s3cret@127.0.0.1:1/db",
		" POSTGRESQL+psycopg://me:s3cret%40%2F@127.0.0.1:1/db?sslmode=disable ",
		"postgres://127.0.0.1:1/db?user=me&password=s3cret",
	} {
		assert.Equal(t, "postgres://me@127.0.0.1:1/db", open(t, database.Config{URL: url}).Location())
	}
}

func TestBadURLIsRefusedUnquoted(t *testing.T) {
	for _, url := range []string{
		"mysql://me:s3cret@127.0.0.1/db", "me:s3cret@127.0.0.1", "host=127.0.0.1 password=s3cret", "sqlite:", "sqlite:///:memory:",
		"postgres://me:12/s3cret@127.0.0.1/db", "postgres://me:s3cret%zz@127.0.0.1/db", "postgres://me:s3cret@127.0.0.1:port/db",
	} {
		_, err := database.Open(database.Config{URL: url})
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestSQLiteIsLazyAndPrivate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	db := open(t, database.Config{Home: home})
	assert.NoDirExists(t, home)
	require.NoError(t, db.Writer().Ping())
	info, err := os.Stat(filepath.Join(home, "assay.db"))
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		assert.Zero(t, info.Mode().Perm()&0o077)
	}
}

func TestMigrationLockExcludes(t *testing.T) {
	for engine, config := range map[database.Engine]func(*testing.T) database.Config{
		database.SQLite:     func(t *testing.T) database.Config { return database.Config{Home: t.TempDir()} },
		database.PostgreSQL: func(t *testing.T) database.Config { return database.Config{URL: pgtest.URL(t)} },
	} {
		t.Run(string(engine), func(t *testing.T) {
			cfg := config(t)
			holder, waiter := open(t, cfg), open(t, cfg)
			nothing := func(context.Context) error { return nil }
			require.NoError(t, holder.WithMigrationLock(t.Context(), func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
				defer cancel()
				assert.Error(t, waiter.WithMigrationLock(ctx, nothing))
				return nil
			}))
			assert.NoError(t, waiter.WithMigrationLock(t.Context(), nothing))
		})
	}
}
