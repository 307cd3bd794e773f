package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const (
	// busyTimeout is how long a connection waits for another process's write.
	busyTimeout = 30 * time.Second
	busyRetry   = 5 * time.Millisecond
	readerCount = 4
)

func openSQLite(path string) (*DB, error) {
	if path == "" || strings.Trim(path, "/") == ":memory:" {
		return nil, errors.New("the database URL names no file: write sqlite:PATH")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the database file: %w", err)
	}
	options := url.Values{
		// In WAL mode, NORMAL loses nothing to a killed process and saves a disk flush on each commit.
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
			"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "journal_size_limit(67108864)",
		},
		// A transaction that starts by reading can't wait for the write lock later: it fails at once.
		"_txlock": {"immediate"},
	}
	file := sqliteFile{path: path, options: options}
	d := &DB{engine: SQLite, location: path, reader: sql.OpenDB(file), writer: sql.OpenDB(file)}
	d.reader.SetMaxOpenConns(readerCount)
	d.reader.SetMaxIdleConns(readerCount)
	d.writer.SetMaxOpenConns(1)
	return d, nil
}

// sqliteFile connects to a file, which it creates if need be.
type sqliteFile struct {
	path    string
	options url.Values
}

func (sqliteFile) Driver() driver.Driver { return &sqlite.Driver{} }

func (f sqliteFile) Connect(ctx context.Context) (driver.Conn, error) {
	if err := createPrivate(f.path); err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(f.path), "/"), RawQuery: f.options.Encode()}
	ctx, cancel := context.WithTimeout(ctx, busyTimeout)
	defer cancel()
	// Processes that switch a new file to WAL mode together are refused without the usual wait.
	return whileBusy(ctx, func() (driver.Conn, error) { return f.Driver().Open(uri.String()) })
}

// creating keeps SQLite away from a file until createPrivate has closed it, since closing any
// descriptor of a file drops all of a process's locks on it.
var creating sync.Mutex

// createPrivate makes a missing file that only its owner can read: the record holds private suites.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// lockSQLite takes SQLite's own lock on an empty file beside the database, which works on every system.
func (d *DB) lockSQLite(ctx context.Context) (unlock func(), err error) {
	file := sql.OpenDB(sqliteFile{
		path:    d.location + "-lock",
		options: url.Values{"_pragma": {"journal_mode(OFF)"}, "_txlock": {"immediate"}},
	})
	tx, err := whileBusy(ctx, func() (*sql.Tx, error) { return file.BeginTx(context.WithoutCancel(ctx), nil) })
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		_ = tx.Rollback() // Closing releases the lock whatever the outcome.
		_ = file.Close()
	}, nil
}

func whileBusy[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for {
		value, err := try()
		if sqliteCode(err) != sqlitelib.SQLITE_BUSY {
			return value, err
		}
		select {
		case <-ctx.Done():
			return value, err
		case <-time.After(busyRetry):
		}
	}
}

// sqliteCode returns an error's primary result code, or zero if it is not SQLite's.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
