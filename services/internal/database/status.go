package database

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	sqlitelib "modernc.org/sqlite/lib"
)

// Status turns a failed database call into a gRPC status that names the database, the cause and the
// cure. Nil and errors that are statuses already pass through.
func (d *DB) Status(ctx context.Context, err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return status.FromContextError(ctx.Err()).Err()
	}
	if ctx.Err() != nil {
		return status.Errorf(codes.DeadlineExceeded, "the database %s did not answer in time", d.location)
	}
	diagnose := diagnoseSQLite
	if d.engine == PostgreSQL {
		diagnose = diagnosePostgres
	}
	code, cure := diagnose(err)
	cause := strings.Join(strings.Fields(err.Error()), " ")
	if code != codes.Unavailable {
		return status.Errorf(code, "the database %s failed: %s; %s", d.location, cause, cure)
	}
	if d.pool != nil {
		// After a restart every pooled connection is dead, and each would fail one more call.
		d.pool.Reset()
	}
	return status.Errorf(code, "the database %s is unavailable: %s; %s", d.location, cause, cure)
}

const cureForeignChange = "check that nothing but Assay has changed its tables"

func diagnoseSQLite(err error) (code codes.Code, cure string) {
	switch sqliteCode(err) {
	case sqlitelib.SQLITE_BUSY, sqlitelib.SQLITE_LOCKED:
		return codes.Unavailable, "end the program that holds it locked"
	case sqlitelib.SQLITE_FULL:
		return codes.Unavailable, "free some disk space"
	case sqlitelib.SQLITE_CORRUPT, sqlitelib.SQLITE_NOTADB:
		return codes.DataLoss, "move the file away, then start afresh or run `assay restore`"
	case sqlitelib.SQLITE_ERROR, sqlitelib.SQLITE_CONSTRAINT:
		return codes.Internal, cureForeignChange
	}
	return codes.Unavailable, "check that the file and its folder can be written, or set ASSAY_HOME to another folder"
}

func diagnosePostgres(err error) (code codes.Code, cure string) {
	var state string
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		state = failure.Code
	}
	switch {
	case strings.HasPrefix(state, "28"):
		return codes.Unavailable, "check the user and password in ASSAY_DATABASE_URL"
	case state == "3D000":
		return codes.Unavailable, "create it, or correct its name in ASSAY_DATABASE_URL"
	case state == "42501":
		return codes.Unavailable, "let this user create the schema " + Schema + ", or make the user its owner"
	case strings.HasPrefix(state, "53"):
		return codes.Unavailable, "give the server more disk, memory or connections"
	case strings.HasPrefix(state, "22"), strings.HasPrefix(state, "23"), strings.HasPrefix(state, "42"), state == "P0001":
		return codes.Internal, cureForeignChange
	}
	return codes.Unavailable, "check that PostgreSQL is running and that ASSAY_DATABASE_URL is right"
}
