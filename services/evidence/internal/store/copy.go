package store

import (
	"context"
	"database/sql"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Copied counts the rows of a copy.
type Copied struct {
	Runs   int `json:"runs"`
	Events int `json:"events"`
	Blobs  int `json:"blobs"`
	Names  int `json:"names"`
}

// CopyTo copies the record as it is at one moment, all or nothing, into an empty store of either
// engine. Leases stay behind: their owners don't work the copy.
func (s *Store) CopyTo(ctx context.Context, target *Store) (copied Copied, err error) {
	tables := []struct {
		name, columns string
		count         *int
	}{
		{"runs", "number, " + runFields + ", subject_folded, request_hash", &copied.Runs},
		{"events", "run_id, " + eventFields, &copied.Events},
		{"blobs", "hash, put_at, content", &copied.Blobs},
		{"names", "name, hash", &copied.Names},
	}
	err = target.write(ctx, func(to *sql.Tx) error {
		if err := target.requireEmpty(ctx, to); err != nil {
			return err
		}
		err := s.snapshot(ctx, func(from *sql.Tx) (err error) {
			for _, table := range tables {
				insert := func(rows [][]any) error {
					*table.count += len(rows)
					return target.db.Status(ctx, insertRows(ctx, to, table.name, table.columns, rows))
				}
				if err := readTable(ctx, from, table.name, table.columns, insert); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return execIfAny(ctx, to, target.dialect.resumeNumbers)
	})
	return copied, err
}

func (s *Store) requireEmpty(ctx context.Context, tx *sql.Tx) error {
	if err := execIfAny(ctx, tx, s.dialect.lockRecord); err != nil {
		return err
	}
	var used bool
	err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM runs) OR EXISTS (SELECT 1 FROM blobs)").Scan(&used)
	if err == nil && used {
		return status.Errorf(codes.FailedPrecondition,
			"the database %s already holds a record: set ASSAY_HOME or ASSAY_DATABASE_URL to an empty one", s.db.Location())
	}
	return err
}

// readTable passes on a table's rows, a few at a time and fewer where they are large.
func readTable(ctx context.Context, q querier, table, columns string, take func([][]any) error) error {
	width := strings.Count(columns, ",") + 1
	var rows [][]any
	size := 0
	err := each(ctx, q, "SELECT "+columns+" FROM "+table, nil, func(r row) error {
		values, pointers := make([]any, width), make([]any, width)
		for i := range values {
			pointers[i] = &values[i]
		}
		if err := r.Scan(pointers...); err != nil {
			return err
		}
		for i, value := range values {
			if content, ok := value.([]byte); ok {
				values[i], size = notNull(content), size+len(content)
			}
		}
		if rows = append(rows, values); len(rows) < rowsPerInsert && size < pageBytes {
			return nil
		}
		err := take(rows)
		rows, size = nil, 0
		return err
	})
	if err != nil {
		return err
	}
	return take(rows)
}
