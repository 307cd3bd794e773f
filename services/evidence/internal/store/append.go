package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/evidence/internal/chain"
)

// Statements take several rows to save round trips, and few enough that binding stays cheap.
const (
	rowsPerInsert = 16
	keysPerQuery  = 128
)

// Append adds the events whose keys the run does not have yet.
func (s *Store) Append(ctx context.Context, req *evidencev1.AppendRequest) (*evidencev1.AppendResponse, error) {
	res := &evidencev1.AppendResponse{}
	return res, s.write(ctx, func(tx *sql.Tx) error {
		run, err := findRun(ctx, tx, req.GetRunId(), s.dialect.forUpdate)
		if err != nil {
			return err
		}
		res.Run = run
		if res.Existing, err = eventsWithKeys(ctx, tx, run.GetId(), req.GetEvents()); err != nil {
			return err
		}
		events, err := extend(run, req.GetEvents(), res.Existing)
		if err != nil {
			return err
		}
		if owner := req.GetLeaseOwner(); owner != "" {
			if err := requireLease(ctx, tx, run.GetId(), owner); err != nil {
				return err
			}
		}
		if len(events) == 0 {
			return nil
		}
		if err := insertEvents(ctx, tx, run.GetId(), events); err != nil {
			return err
		}
		st := run.GetStatus()
		_, err = tx.ExecContext(ctx, `UPDATE runs SET state = $1, verdict = $2, failure_kind = $3, message = $4,
			updated_at = $5, event_count = $6, head = $7 WHERE number = $8`,
			int32(st.GetState()), int32(st.GetVerdict()), int32(st.GetFailureKind()), text(st.GetMessage()),
			micros(run.GetUpdatedAt()), run.GetEventCount(), run.GetHead(), run.GetNumber())
		return err
	})
}

// extend links to run the first event of each key that is not among existing, and returns those events.
func extend(run *evidencev1.Run, offered []*evidencev1.NewEvent, existing []*evidencev1.Event) ([]*evidencev1.Event, error) {
	seen := make(map[string]bool, len(offered))
	for _, event := range existing {
		seen[event.GetKey()] = true
	}
	// Replicas' clocks differ, and a run's times must not go back.
	now := timestamp(max(time.Now().UnixMicro(), micros(run.GetUpdatedAt())))
	wasFinal := final(run.GetStatus().GetState())
	var events []*evidencev1.Event
	for _, offer := range offered {
		if seen[offer.GetKey()] {
			continue
		}
		seen[offer.GetKey()] = true
		st := unlessEmpty(offer.GetStatus())
		if st != nil && st.GetState() == corev1.RunState_RUN_STATE_UNSPECIFIED {
			return nil, status.Errorf(codes.InvalidArgument, "the status of event %q has no state", offer.GetKey())
		}
		if state := run.GetStatus().GetState(); wasFinal || (final(state) && st != nil) {
			return nil, refusal(codes.FailedPrecondition, "RUN_FINISHED", "run %s is %s and takes no more events",
				run.GetId(), strings.ToLower(strings.TrimPrefix(state.String(), "RUN_STATE_")))
		}
		event := &evidencev1.Event{Key: offer.GetKey(), Type: offer.GetType(), Payload: offer.GetPayload(), Status: st, Time: now}
		chain.Extend(run, event)
		events = append(events, event)
	}
	return events, nil
}

func final(state corev1.RunState) bool {
	return state == corev1.RunState_RUN_STATE_COMPLETED || state == corev1.RunState_RUN_STATE_CANCELLED
}

func unlessEmpty(st *corev1.RunStatus) *corev1.RunStatus {
	if proto.Size(st) == 0 {
		return nil
	}
	return st
}

func eventsWithKeys(ctx context.Context, q querier, runID string, offered []*evidencev1.NewEvent) (found []*evidencev1.Event, err error) {
	keys := make([]string, len(offered))
	for i, offer := range offered {
		keys[i] = offer.GetKey()
	}
	slices.Sort(keys)
	for chunk := range slices.Chunk(slices.Compact(keys), keysPerQuery) {
		var p params
		query := selectEvents + " WHERE " + hasKey(&p, runID, chunk)
		err := each(ctx, q, query, p, func(r row) error {
			event, err := scanEvent(r)
			found = append(found, event)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b *evidencev1.Event) int { return int(a.GetSeq() - b.GetSeq()) })
	return found, nil
}

func insertEvents(ctx context.Context, tx *sql.Tx, runID string, events []*evidencev1.Event) error {
	rows := make([][]any, len(events))
	for i, e := range events {
		st := e.GetStatus()
		rows[i] = []any{
			runID, e.GetSeq(), text(e.GetKey()), text(e.GetType()),
			int32(st.GetState()), int32(st.GetVerdict()), int32(st.GetFailureKind()), text(st.GetMessage()),
			micros(e.GetTime()), e.GetHash(), notNull(e.GetPayload()),
		}
	}
	return insertRows(ctx, tx, "events", "run_id, "+eventFields, rows)
}

func insertRows(ctx context.Context, tx *sql.Tx, table, columns string, rows [][]any) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		var p params
		tuples := make([]string, len(chunk))
		for i, values := range chunk {
			tuples[i] = "(" + p.add(values...) + ")"
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO "+table+" ("+columns+") VALUES "+strings.Join(tuples, ", "), p...); err != nil {
			return err
		}
	}
	return nil
}
