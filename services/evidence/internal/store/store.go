// Package store keeps the record in SQL, the same way on both engines. Its errors are gRPC statuses.
package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/assay/assay/migrations"
	"github.com/assay/assay/services/internal/database"
	"github.com/assay/assay/services/internal/rpc"
)

const versionTable = "record_versions"

// Store is the record. It connects and migrates on first use.
type Store struct {
	db       *database.DB
	dialect  dialect
	migrated atomic.Bool
}

// New returns the record that db holds.
func New(db *database.DB) *Store { return &Store{db: db, dialect: dialectOf(db.Engine())} }

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Version asks the database for its format version, after bringing it up to date.
func (s *Store) Version(ctx context.Context) (version int32, err error) {
	err = s.read(ctx, func(q querier) error {
		version, err = s.version(ctx, q)
		return err
	})
	return version, err
}

// Exists tells whether the database holds a record, without making one.
func (s *Store) Exists(ctx context.Context) (bool, error) {
	if s.db.Engine() == database.SQLite {
		if _, err := os.Stat(s.db.Location()); errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
	}
	version, err := s.version(ctx, s.db.Reader())
	return version > 0, s.db.Status(ctx, err)
}

func (s *Store) version(ctx context.Context, q querier) (version int32, err error) {
	var exists bool
	if err := q.QueryRowContext(ctx, s.dialect.tableExists, versionTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	if err := q.QueryRowContext(ctx, "SELECT coalesce(max(version_id), 0) FROM "+versionTable).Scan(&version); err != nil {
		return 0, err
	}
	if version > migrations.Version {
		return 0, refusal(codes.FailedPrecondition, "NEWER_FORMAT",
			"the database %s has format version %d, and this Assay knows only up to %d: upgrade Assay, or use another database",
			s.db.Location(), version, migrations.Version)
	}
	return version, nil
}

// migrate takes no lock where the format is current, which keeps a cold start quick.
func (s *Store) migrate(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	version, err := s.version(ctx, s.db.Writer())
	if err == nil && version < migrations.Version {
		err = s.db.WithMigrationLock(ctx, s.applyMigrations)
	}
	if err == nil {
		s.migrated.Store(true)
	}
	return err
}

func (s *Store) applyMigrations(ctx context.Context) error {
	// Another process may have done it, perhaps a newer one, while this one waited for the lock.
	if version, err := s.version(ctx, s.db.Writer()); err != nil || version == migrations.Version {
		return err
	}
	files, err := fs.Sub(migrations.Files, string(s.db.Engine()))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect.goose, s.db.Writer(), files,
		goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// read runs queries that need not agree with each other.
func (s *Store) read(ctx context.Context, do func(querier) error) error {
	err := s.migrate(ctx)
	if err == nil {
		err = do(s.db.Reader())
	}
	return s.db.Status(ctx, err)
}

// snapshot runs queries that all see the database as it was at one moment.
func (s *Store) snapshot(ctx context.Context, do func(*sql.Tx) error) error {
	return s.transact(ctx, s.db.Reader(), &sql.TxOptions{ReadOnly: true, Isolation: s.dialect.snapshot}, do)
}

// write makes changes, all or none.
func (s *Store) write(ctx context.Context, do func(*sql.Tx) error) error {
	return s.transact(ctx, s.db.Writer(), nil, do)
}

func (s *Store) transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, do func(*sql.Tx) error) (err error) {
	defer func() { err = s.db.Status(ctx, err) }()
	if err := s.migrate(ctx); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It has nothing to undo after a commit.
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// each calls visit for every row of a query.
func each(ctx context.Context, q querier, query string, args []any, visit func(row) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// row is a *sql.Row or the current row of a *sql.Rows.
type row interface{ Scan(dest ...any) error }

// refusal returns a status that callers can tell apart by its reason.
func refusal(code codes.Code, reason, format string, args ...any) error {
	return rpc.WithReason(status.Errorf(code, format, args...), reason)
}
