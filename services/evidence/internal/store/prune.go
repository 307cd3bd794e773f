package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
)

const (
	// blobGrace protects a blob that was just stored, and whose event is yet to be appended.
	blobGrace      = time.Hour
	blobsPerDelete = 1000
	// longestYield is above the interval at which SQLite's waiting writers try again.
	longestYield = 150 * time.Millisecond
)

// Pruned is what a prune removed, or would remove.
type Pruned struct {
	Runs   int `json:"runs"`
	Events int `json:"events"`
	Blobs  int `json:"blobs"`
	// Unfinished counts the runs that keep a tree which is old enough to go.
	Unfinished int `json:"unfinished_runs"`
}

// tree is a run with all its descendants.
type tree struct {
	ids                []string
	events, unfinished int
	recent             bool
}

func (t *tree) prunable() bool { return t != nil && !t.recent && t.unfinished == 0 }

// Prune removes the trees whose runs had all finished before a time, then the blobs stored before
// it that nothing needs. It works in short transactions, and is safe to interrupt.
func (s *Store) Prune(ctx context.Context, before time.Time, dryRun bool) (Pruned, error) {
	var trees map[string]*tree
	err := s.read(ctx, func(q querier) (err error) {
		trees, err = oldTrees(ctx, q, before, "")
		return err
	})
	if err != nil {
		return Pruned{}, err
	}
	var pruned Pruned
	gone := map[string]bool{}
	for root, t := range trees {
		if !t.recent {
			pruned.Unfinished += t.unfinished
		}
		if t.prunable() && !dryRun {
			if t, err = s.removeTree(ctx, root, before); err != nil {
				return pruned, err
			}
		}
		if t.prunable() {
			pruned.Runs += len(t.ids)
			pruned.Events += t.events
			for _, id := range t.ids {
				gone[id] = true
			}
		}
	}
	blobsBefore := min(before.UnixMicro(), time.Now().Add(-blobGrace).UnixMicro())
	pruned.Blobs, err = s.pruneBlobs(ctx, newReach(blobsBefore, gone), dryRun)
	return pruned, err
}

// oldTrees returns, by root, the trees whose root last changed before a time: all, or the one named.
func oldTrees(ctx context.Context, q querier, before time.Time, only string) (map[string]*tree, error) {
	var p params
	roots := "parent_id = '' AND updated_at < " + p.add(before.UnixMicro())
	if only != "" {
		roots += " AND id = " + p.add(only)
	}
	query := `WITH RECURSIVE tree (root, id, state, updated_at, event_count) AS (
			SELECT id, id, state, updated_at, event_count FROM runs WHERE ` + roots + `
			UNION ALL
			SELECT tree.root, runs.id, runs.state, runs.updated_at, runs.event_count FROM tree JOIN runs ON runs.parent_id = tree.id
		) SELECT * FROM tree`
	trees := map[string]*tree{}
	return trees, each(ctx, q, query, p, func(r row) error {
		var root, id string
		var state int32
		var updated int64
		var events int
		if err := r.Scan(&root, &id, &state, &updated, &events); err != nil {
			return err
		}
		if trees[root] == nil {
			trees[root] = &tree{}
		}
		t := trees[root]
		t.ids, t.events, t.recent = append(t.ids, id), t.events+events, t.recent || updated >= before.UnixMicro()
		if !final(corev1.RunState(state)) {
			t.unfinished++
		}
		return nil
	})
}

// removeTree looks at a tree again, now that it can't gain a run, and removes it if it may still go.
func (s *Store) removeTree(ctx context.Context, root string, before time.Time) (t *tree, err error) {
	err = s.pruning(ctx, func(tx *sql.Tx) error {
		trees, err := oldTrees(ctx, tx, before, root)
		if t = trees[root]; err != nil || !t.prunable() {
			return err
		}
		if err := deleteWhere(ctx, tx, "events", "run_id", t.ids); err != nil {
			return err
		}
		return deleteWhere(ctx, tx, "runs", "id", t.ids)
	})
	return t, err
}

func (s *Store) pruneBlobs(ctx context.Context, r *reach, dryRun bool) (removed int, err error) {
	// The long read holds up no writer. Each transaction below then reads only what has come since.
	var doomed []string
	err = s.read(ctx, func(q querier) (err error) {
		if err = r.start(ctx, q); err == nil && len(r.unneeded) > 0 {
			doomed, err = listsFirst(ctx, q, r.unneeded)
		}
		return err
	})
	if err != nil || dryRun {
		return len(doomed), err
	}
	for hashes := range slices.Chunk(doomed, blobsPerDelete) {
		err := s.pruning(ctx, func(tx *sql.Tx) error {
			if err := r.update(ctx, tx); err != nil {
				return err
			}
			hashes = slices.DeleteFunc(hashes, func(hash string) bool { return !r.unneeded[hash] })
			return deleteWhere(ctx, tx, "blobs", "hash", hashes)
		})
		if err != nil {
			return removed, err
		}
		removed += len(hashes)
	}
	return removed, nil
}

// pruning runs the one kind of transaction that the schema lets delete. It shuts out every other
// writer, so afterwards it gives them a turn.
func (s *Store) pruning(ctx context.Context, do func(*sql.Tx) error) error {
	start := time.Now()
	err := s.write(ctx, func(tx *sql.Tx) error {
		if err := execIfAny(ctx, tx, s.dialect.lockRecord); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO pruning (active) VALUES (1)"); err != nil {
			return err
		}
		if err := do(tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM pruning")
		return err
	})
	time.Sleep(min(time.Since(start), longestYield))
	return err
}

func deleteWhere(ctx context.Context, tx *sql.Tx, table, column string, values []string) error {
	for chunk := range slices.Chunk(values, keysPerQuery) {
		var p params
		statement := "DELETE FROM " + table + " WHERE " + column + " IN (" + p.add(texts(chunk)...) + ")"
		if _, err := tx.ExecContext(ctx, statement, p...); err != nil {
			return err
		}
	}
	return nil
}
