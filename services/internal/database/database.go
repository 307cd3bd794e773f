// Package database opens SQLite or PostgreSQL from the settings, for the record and for the queue.
// It knows neither's tables.
package database

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Engine is a kind of database.
type Engine string

// The engines.
const (
	SQLite     Engine = "sqlite"
	PostgreSQL Engine = "postgresql"
)

// Config says where the database is.
type Config struct {
	// URL is `postgres://…` or `sqlite:PATH`. Empty means the file assay.db in Home.
	URL string
	// Home is Assay's data folder.
	Home string
}

// DB is one user's connections to the database. They are made on first use, and again after a failure.
type DB struct {
	engine   Engine
	location string
	reader   *sql.DB
	writer   *sql.DB
	pool     *pgxpool.Pool // nil for SQLite
}

// Open checks the settings. It neither connects nor creates anything.
func Open(cfg Config) (*DB, error) {
	url := strings.TrimSpace(cfg.URL)
	if url == "" {
		if cfg.Home == "" {
			return nil, errors.New("there is no folder for the database: set ASSAY_HOME or ASSAY_DATABASE_URL")
		}
		return openSQLite(filepath.Join(cfg.Home, "assay.db"))
	}
	scheme, rest, _ := strings.Cut(url, ":")
	// URLs shared with Python programs name a driver, as in postgresql+psycopg://.
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	switch {
	case (scheme == "postgres" || scheme == "postgresql") && strings.HasPrefix(rest, "//"):
		return openPostgres("postgres:" + rest)
	case scheme == "sqlite":
		return openSQLite(strings.TrimPrefix(rest, "//"))
	}
	// The URL is not quoted, since a malformed one may hold a password anywhere.
	return nil, errors.New("the database URL must be postgres://USER:PASSWORD@HOST:PORT/NAME or sqlite:PATH; leave ASSAY_DATABASE_URL unset for the default SQLite file")
}

// Engine says which kind of database this is.
func (d *DB) Engine() Engine { return d.engine }

// Location is the file's path, or the URL without its password and options.
func (d *DB) Location() string { return d.location }

// Reader returns connections for queries. On SQLite they never wait for a writer.
func (d *DB) Reader() *sql.DB { return d.reader }

// Writer returns connections for changes. On SQLite there is one, and its transactions take the
// write lock as they begin.
func (d *DB) Writer() *sql.DB { return d.writer }

// Pool returns PostgreSQL's native pool, with Schema as its search path. It is nil for SQLite.
func (d *DB) Pool() *pgxpool.Pool { return d.pool }

// WithMigrationLock runs migrate while no other process or goroutine is migrating this database.
// By then PostgreSQL has our schema. The lock ends with its process, however that ends.
func (d *DB) WithMigrationLock(ctx context.Context, migrate func(context.Context) error) error {
	lock := d.lockSQLite
	if d.engine == PostgreSQL {
		lock = d.lockPostgres
	}
	unlock, err := lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return migrate(ctx)
}

// Close ends every connection.
func (d *DB) Close() error {
	err := errors.Join(d.reader.Close(), d.writer.Close())
	if d.pool != nil {
		d.pool.Close()
	}
	return err
}
