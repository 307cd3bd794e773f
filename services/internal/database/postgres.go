package database

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// Schema holds all of Assay's tables in PostgreSQL.
const Schema = "assay"

const (
	connectTimeout  = 5 * time.Second
	defaultPoolSize = 8
	// migrationLockKey is "assay" in ASCII.
	migrationLockKey = 0x6173736179
)

const sessionSettings = `SET search_path = ` + Schema + `;
	SET default_transaction_isolation = 'read committed';
	-- Frees the row locks of a client that vanished without closing its socket.
	SET idle_in_transaction_session_timeout = '30s';
	-- A plan that was cached while a table was small would go on scanning it as it grows. The scans
	-- that remain then look costly enough to compile, which they are not.
	SET enable_seqscan = off;
	SET jit = off`

func openPostgres(url string) (*DB, error) {
	cfg, err := pgxpool.ParseConfig(url)
	// pgx's error is left out because it can quote part of a password. So can the names, when an
	// unescaped character has moved the password's end into them.
	if err != nil || strings.Contains(cfg.ConnConfig.Host+cfg.ConnConfig.Database, "@") {
		return nil, errors.New("the PostgreSQL URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/NAME, " +
			"percent-encode any of @ / ? # % in the password, and check its options and the certificate files they name")
	}
	conn := cfg.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "assay"
	}
	if !strings.Contains(url, "pool_max_conns=") {
		cfg.MaxConns = defaultPoolSize
	}
	cfg.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	if err != nil {
		return nil, fmt.Errorf("the PostgreSQL URL's pool options are not valid: %w", err)
	}
	db := stdlib.OpenDBFromPool(pool)
	location := fmt.Sprintf("postgres://%s@%s/%s", conn.User, net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))), conn.Database)
	return &DB{engine: PostgreSQL, location: location, reader: db, writer: db, pool: pool}, nil
}

// lockPostgres locks on a connection outside the pool, so that waiters can't starve the holder.
func (d *DB) lockPostgres(ctx context.Context) (unlock func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = conn.Close(context.WithoutCancel(ctx)) }
	if _, err = conn.Exec(ctx, "SELECT pg_advisory_lock($1)", int64(migrationLockKey)); err == nil {
		err = createSchema(ctx, conn)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// createSchema looks first: IF NOT EXISTS needs the right to create schemas even when this one exists.
func createSchema(ctx context.Context, conn *pgx.Conn) error {
	var exists bool
	err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM pg_namespace WHERE nspname = $1)", Schema).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE SCHEMA "+Schema)
	return err
}
