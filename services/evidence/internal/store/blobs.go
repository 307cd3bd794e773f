package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// PutBlobs stores blobs and returns their hashes. A known blob counts as new again for pruning,
// since its caller is about to refer to it.
func (s *Store) PutBlobs(ctx context.Context, blobs [][]byte) ([]string, error) {
	hashes := make([]string, len(blobs))
	byHash := make(map[string][]byte, len(blobs))
	for i, blob := range blobs {
		hashes[i] = hashOf(blob)
		byHash[hashes[i]] = notNull(blob)
	}
	return hashes, s.write(ctx, func(tx *sql.Tx) error {
		put, err := tx.PrepareContext(ctx,
			"INSERT INTO blobs (hash, put_at, content) VALUES ($1, $2, $3) ON CONFLICT (hash) DO UPDATE SET put_at = excluded.put_at")
		if err != nil {
			return err
		}
		defer put.Close()
		// Writers that lock rows in one order can't deadlock.
		for _, hash := range slices.Sorted(maps.Keys(byHash)) {
			if err := putBlob(ctx, tx, put, hash, byHash[hash]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Blob returns the blob that has a hash.
func (s *Store) Blob(ctx context.Context, hash string) (content []byte, err error) {
	err = s.read(ctx, func(q querier) error {
		content, _, err = readBlob(ctx, q, hash)
		return orNoBlob(err, hash)
	})
	if err == nil && hashOf(content) != hash {
		return nil, status.Errorf(codes.DataLoss, "blob %s in the database %s does not match its hash: restore a backup", hash, s.db.Location())
	}
	return content, err
}

// MissingBlobs returns those of the hashes that no blob has, each once.
func (s *Store) MissingBlobs(ctx context.Context, hashes []string) (missing []string, err error) {
	const perQuery = 200
	lacking := make(map[string]bool, len(hashes))
	for _, hash := range hashes {
		lacking[hash] = true
	}
	err = s.read(ctx, func(q querier) error {
		for batch := range slices.Chunk(hashes, perQuery) {
			places, args := make([]string, len(batch)), make([]any, len(batch))
			for i, hash := range batch {
				places[i], args[i] = "$"+strconv.Itoa(i+1), text(hash)
			}
			query := "SELECT hash FROM blobs WHERE hash IN (" + strings.Join(places, ",") + ")"
			if err := eachHash(ctx, q, query, args, func(hash string) { delete(lacking, hash) }); err != nil {
				return err
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(lacking)), err
}

// SetName points a name at a stored blob.
func (s *Store) SetName(ctx context.Context, name *evidencev1.Name) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		var hash string
		err := tx.QueryRowContext(ctx, "SELECT hash FROM blobs WHERE hash = $1"+s.dialect.forShare, text(name.GetHash())).Scan(&hash)
		if err != nil {
			return orNoBlob(err, name.GetHash())
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO names (name, hash) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET hash = excluded.hash",
			text(name.GetName()), hash)
		return err
	})
}

// Names returns the names that start with a prefix.
func (s *Store) Names(ctx context.Context, prefix string) (names []*evidencev1.Name, err error) {
	// A range, unlike LIKE, uses the index and minds case on both engines. No name is long enough to pass its end.
	const longestName = 1024
	end := prefix + string(slices.Repeat([]rune{unicode.MaxRune}, longestName/4+1))
	err = s.read(ctx, func(q querier) error {
		return each(ctx, q, "SELECT name, hash FROM names WHERE name >= $1 AND name < $2 ORDER BY name", []any{text(prefix), text(end)}, func(r row) error {
			name := &evidencev1.Name{}
			names = append(names, name)
			return r.Scan((*text)(&name.Name), &name.Hash)
		})
	})
	return names, err
}

func orNoBlob(err error, hash string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return status.Errorf(codes.NotFound, "there is no blob %.64s: it was never stored in this database, or was pruned", hash)
	}
	return err
}
