package store

import (
	"bytes"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"
)

// A database holds several copies of a row while it writes it. So a large blob is stored as parts,
// each a blob of its own, and its row holds partsMark and then their hashes, one to a line.
const (
	mostWholeBytes = 16 << 20
	partBytes      = 2 << 20
	partsMark      = "assay blob in parts\n"
)

// putBlob stores a blob with a statement that takes a hash, a time and content.
func putBlob(ctx context.Context, tx *sql.Tx, put *sql.Stmt, hash string, content []byte) error {
	if len(content) > mostWholeBytes {
		list := []byte(partsMark)
		for part := range slices.Chunk(content, partBytes) {
			partHash := hashOf(part)
			if err := putBlob(ctx, tx, put, partHash, part); err != nil {
				return err
			}
			list = append(list, partHash+"\n"...)
		}
		// It may be there whole.
		renewed, err := tx.ExecContext(ctx, "UPDATE blobs SET put_at = $1 WHERE hash = $2", time.Now().UnixMicro(), hash)
		if err != nil {
			return err
		}
		if count, err := renewed.RowsAffected(); err != nil || count > 0 {
			return err
		}
		content = list
	}
	_, err := put.ExecContext(ctx, hash, time.Now().UnixMicro(), content)
	return err
}

// readBlob returns a blob's content, unchecked, and the hashes of its parts if it has any.
func readBlob(ctx context.Context, q querier, hash string) (content []byte, parts []string, err error) {
	const query = "SELECT content FROM blobs WHERE hash = $1"
	err = q.QueryRowContext(ctx, query, text(hash)).Scan(&content)
	list, isList := bytes.CutPrefix(content, []byte(partsMark))
	if err != nil || !isList || hashOf(content) == hash {
		return content, nil, err
	}
	parts = strings.Fields(string(list))
	content = make([]byte, 0, len(parts)*partBytes)
	for _, part := range parts {
		// A part that is missing shows as a blob that does not match its hash.
		err := each(ctx, q, query, []any{text(part)}, func(r row) error {
			var data sql.RawBytes
			err := r.Scan(&data)
			content = append(content, data...)
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return content, parts, nil
}

// listsFirst orders blobs for deletion, so that an interrupted prune leaves no list without its parts.
func listsFirst(ctx context.Context, q querier, doomed map[string]bool) (hashes []string, err error) {
	const mostListBytes = 1 << 16
	rest := maps.Clone(doomed)
	query := "SELECT hash FROM blobs WHERE length(content) < $1 AND substr(content, 1, $2) = $3"
	err = eachHash(ctx, q, query, []any{mostListBytes, len(partsMark), []byte(partsMark)}, func(hash string) {
		if rest[hash] {
			hashes = append(hashes, hash)
			delete(rest, hash)
		}
	})
	return slices.AppendSeq(hashes, maps.Keys(rest)), err
}
