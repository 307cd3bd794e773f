package store

import (
	"context"
	"database/sql"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence/internal/chain"
)

const (
	eventFields  = "seq, key, type, state, verdict, failure_kind, message, time, hash, payload"
	selectEvents = "SELECT " + eventFields + " FROM events"
	// A page of events ends at either bound. The second keeps it under a gRPC client's default limit.
	pageEvents = 512
	pageBytes  = 1 << 20
)

// Span selects events of one run.
type Span struct {
	RunID string
	// The events after the first seq, up to and including the second.
	After, Through int32
	// Empty means all.
	Types, Keys []string
	Limit       int
}

// Events returns the first page of a span, which is empty only if the span is. The connection is
// free again on return, so a slow reader holds up nobody.
func (s *Store) Events(ctx context.Context, span Span) (page []*evidencev1.Event, err error) {
	var p params
	where := " WHERE run_id = " + p.add(span.RunID) + " AND seq > " + p.add(span.After) + " AND seq <= " + p.add(span.Through)
	if len(span.Types) > 0 {
		where += " AND type IN (" + p.add(texts(span.Types)...) + ")"
	}
	if len(span.Keys) > 0 {
		where += " AND seq IN (SELECT seq FROM events WHERE " + hasKey(&p, span.RunID, span.Keys) + ")"
	}
	where += " ORDER BY seq"
	err = s.read(ctx, func(q querier) error {
		// Sizes come first, so that no payload is fetched only to be left for the next page.
		count, total := 0, 0
		sizes := append(params{}, p...)
		err := each(ctx, q, "SELECT length(payload) FROM events"+where+" LIMIT "+sizes.add(min(span.Limit, pageEvents)), sizes, func(r row) error {
			var size int
			err := r.Scan(&size)
			if total += size; count == 0 || total <= pageBytes {
				count++
			}
			return err
		})
		if err != nil || count == 0 {
			return err
		}
		query := selectEvents + where + " LIMIT " + p.add(count)
		return each(ctx, q, query, p, func(r row) error {
			event, err := scanEvent(r)
			page = append(page, event)
			return err
		})
	})
	return page, err
}

// CheckChain returns the breaks in a stored run, which may be growing meanwhile.
func (s *Store) CheckChain(ctx context.Context, ref string) (breaks []*evidencev1.ChainBreak, err error) {
	err = s.snapshot(ctx, func(tx *sql.Tx) error {
		run, err := findRun(ctx, tx, ref, "")
		if err != nil {
			return err
		}
		checker := chain.NewChecker(run)
		err = each(ctx, tx, selectEvents+" WHERE run_id = $1 ORDER BY seq", []any{run.GetId()}, func(r row) error {
			event, err := scanEvent(r)
			checker.Add(event)
			return err
		})
		breaks = checker.Finish()
		return err
	})
	return breaks, err
}

// hasKey returns a condition in the form of the index events_by_key.
func hasKey(p *params, runID string, keys []string) string {
	values := make([]any, len(keys))
	for i, key := range keys {
		values[i] = text(runID + " " + key)
	}
	return "run_id || ' ' || key IN (" + p.add(values...) + ")"
}

func scanEvent(r row) (*evidencev1.Event, error) {
	event, st := &evidencev1.Event{}, &corev1.RunStatus{}
	var at int64
	err := r.Scan(&event.Seq, (*text)(&event.Key), (*text)(&event.Type),
		(*int32)(&st.State), (*int32)(&st.Verdict), (*int32)(&st.FailureKind), (*text)(&st.Message),
		&at, &event.Hash, &event.Payload)
	if err != nil {
		return nil, err
	}
	event.Status, event.Time = unlessEmpty(st), timestamp(at)
	return event, nil
}
