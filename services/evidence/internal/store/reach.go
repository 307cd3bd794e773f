package store

import (
	"context"
	"database/sql"
	"errors"
)

const hashLength = 64

// reach finds the old blobs that nothing needs. The store knows no payload's format, so it takes a
// hash in hex, wherever it stands, for a reference. That can keep too much, and never too little.
type reach struct {
	before   int64           // blobs stored since are needed
	gone     map[string]bool // runs whose events don't count
	unneeded map[string]bool
	needed   map[string]bool
	unread   []string // needed blobs that are yet to be searched
	readTo   map[string]int32
}

func newReach(before int64, gone map[string]bool) *reach {
	return &reach{before: before, gone: gone, unneeded: map[string]bool{}, needed: map[string]bool{}, readTo: map[string]int32{}}
}

func (r *reach) start(ctx context.Context, q querier) error {
	err := eachHash(ctx, q, "SELECT hash FROM blobs WHERE put_at < $1", []any{r.before}, func(hash string) { r.unneeded[hash] = true })
	if err != nil || len(r.unneeded) == 0 {
		return err
	}
	return r.update(ctx, q)
}

// update follows the references in whatever it has not read yet.
func (r *reach) update(ctx context.Context, q querier) error {
	err := eachHash(ctx, q, "SELECT hash FROM names UNION ALL SELECT hash FROM blobs WHERE put_at >= $1", []any{r.before}, r.need)
	if err == nil {
		err = r.readEvents(ctx, q)
	}
	for err == nil && len(r.unread) > 0 {
		var content []byte
		var parts []string
		content, parts, err = readBlob(ctx, q, r.unread[0])
		if errors.Is(err, sql.ErrNoRows) { // Another prune took it.
			err = nil
		}
		r.unread = r.unread[1:]
		r.search(content)
		for _, part := range parts {
			r.need(part)
		}
	}
	return err
}

func (r *reach) readEvents(ctx context.Context, q querier) error {
	grown := map[string]int32{}
	err := each(ctx, q, "SELECT id, event_count FROM runs", nil, func(run row) error {
		var id string
		var count int32
		err := run.Scan(&id, &count)
		if !r.gone[id] && count > r.readTo[id] {
			grown[id] = count
		}
		return err
	})
	if err != nil {
		return err
	}
	for id, count := range grown {
		err := each(ctx, q, "SELECT key, payload FROM events WHERE run_id = $1 AND seq > $2", []any{id, r.readTo[id]}, func(event row) error {
			var key, payload sql.RawBytes
			err := event.Scan(&key, &payload)
			r.search(key)
			r.search(payload)
			return err
		})
		if err != nil {
			return err
		}
		r.readTo[id] = count
	}
	return nil
}

// search tries every window of a stretch of hex digits: in binary protobuf, the bytes on either side
// of a hash can be digits too.
func (r *reach) search(content []byte) {
	digits := 0
	for i, b := range content {
		if (b < '0' || b > '9') && (b < 'a' || b > 'f') {
			digits = 0
			continue
		}
		if digits++; digits >= hashLength {
			if window := content[i+1-hashLength : i+1]; r.unneeded[string(window)] {
				r.need(string(window))
			}
		}
	}
}

func (r *reach) need(hash string) {
	if !r.needed[hash] {
		r.needed[hash] = true
		r.unread = append(r.unread, hash)
		delete(r.unneeded, hash)
	}
}

func eachHash(ctx context.Context, q querier, query string, args []any, visit func(string)) error {
	return each(ctx, q, query, args, func(r row) error {
		var hash string
		if err := r.Scan(&hash); err != nil {
			return err
		}
		visit(hash)
		return nil
	})
}
