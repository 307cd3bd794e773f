package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const (
	runFields  = "id, kind, subject, parent_id, queue, state, verdict, failure_kind, message, created_at, updated_at, event_count, head"
	selectRuns = "SELECT number, " + runFields + " FROM runs"
	idLength   = 16
)

// newRunID returns 44 bits of milliseconds and 36 random bits in Crockford's base 32, which sorts by time.
func newRunID(now time.Time) string {
	var id [10]byte
	_, _ = rand.Read(id[:]) // It never fails.
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<20|binary.BigEndian.Uint64(id[:])&(1<<20-1))
	return base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").EncodeToString(id[:])
}

// CreateRun stores a run with its first events, unless its idempotency key is known.
func (s *Store) CreateRun(ctx context.Context, req *evidencev1.CreateRunRequest) (*evidencev1.CreateRunResponse, error) {
	var requestHash sql.NullString
	if key := req.GetIdempotencyKey(); key != "" {
		requestHash = sql.NullString{String: hashOf([]byte(key)), Valid: true}
	}
	res := &evidencev1.CreateRunResponse{}
	return res, s.write(ctx, func(tx *sql.Tx) (err error) {
		if requestHash.Valid {
			res.Run, err = s.claimRequest(ctx, tx, requestHash.String)
			if res.Existed = err == nil; !errors.Is(err, sql.ErrNoRows) {
				return err
			}
		}
		res.Run, err = s.insertRun(ctx, tx, req, requestHash)
		return err
	})
}

// claimRequest returns the run made for an idempotency key. If there is none, nobody else can make
// one until tx ends.
func (s *Store) claimRequest(ctx context.Context, tx *sql.Tx, requestHash string) (*evidencev1.Run, error) {
	if err := execIfAny(ctx, tx, s.dialect.lockKey, requestHash); err != nil {
		return nil, err
	}
	return scanRun(tx.QueryRowContext(ctx, selectRuns+" WHERE request_hash = $1", requestHash))
}

func (s *Store) insertRun(ctx context.Context, tx *sql.Tx, req *evidencev1.CreateRunRequest, requestHash sql.NullString) (*evidencev1.Run, error) {
	run := &evidencev1.Run{Id: newRunID(time.Now()), Kind: req.GetKind(), Subject: req.GetSubject(), Queue: req.GetQueue()}
	if req.GetParentId() != "" {
		// The lock keeps a prune from taking the parent before its child is stored.
		parent, err := findRun(ctx, tx, req.GetParentId(), s.dialect.forShare)
		if err != nil {
			return nil, err
		}
		run.ParentId = parent.GetId()
	}
	events, err := extend(run, req.GetEvents(), nil)
	if err != nil {
		return nil, err
	}
	var p params
	st := run.GetStatus()
	values := p.add(run.Id, text(run.Kind), text(run.Subject), run.ParentId, text(run.Queue),
		int32(st.GetState()), int32(st.GetVerdict()), int32(st.GetFailureKind()), text(st.GetMessage()),
		micros(run.CreatedAt), micros(run.UpdatedAt), run.EventCount, run.Head, text(fold(run.Subject)), requestHash)
	insert := "INSERT INTO runs (" + runFields + ", subject_folded, request_hash) VALUES (" + values + ") RETURNING number"
	if err := tx.QueryRowContext(ctx, insert, p...).Scan(&run.Number); err != nil {
		return nil, err
	}
	return run, insertEvents(ctx, tx, run.Id, events)
}

// Run returns a run's entry, given its id or its number.
func (s *Store) Run(ctx context.Context, ref string) (run *evidencev1.Run, err error) {
	err = s.read(ctx, func(q querier) error {
		run, err = findRun(ctx, q, ref, "")
		return err
	})
	return run, err
}

func findRun(ctx context.Context, q querier, ref, lock string) (*evidencev1.Run, error) {
	column, value := "id", any(text(ref))
	if number, err := strconv.ParseInt(ref, 10, 32); err == nil && len(ref) < idLength {
		column, value = "number", number
	}
	run, err := scanRun(q.QueryRowContext(ctx, selectRuns+" WHERE "+column+" = $1"+lock, value))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, status.Errorf(codes.NotFound, "there is no run %.64q: `assay runs` lists those on record", ref)
	}
	return run, err
}

func scanRun(r row) (*evidencev1.Run, error) {
	run, st := &evidencev1.Run{}, &corev1.RunStatus{}
	var created, updated int64
	err := r.Scan(&run.Number, &run.Id, (*text)(&run.Kind), (*text)(&run.Subject), &run.ParentId, (*text)(&run.Queue),
		(*int32)(&st.State), (*int32)(&st.Verdict), (*int32)(&st.FailureKind), (*text)(&st.Message),
		&created, &updated, &run.EventCount, &run.Head)
	if err != nil {
		return nil, err
	}
	run.Status, run.CreatedAt, run.UpdatedAt = unlessEmpty(st), timestamp(created), timestamp(updated)
	return run, nil
}

// execIfAny runs a statement that some dialects don't need.
func execIfAny(ctx context.Context, tx *sql.Tx, statement string, args ...any) error {
	if statement == "" {
		return nil
	}
	_, err := tx.ExecContext(ctx, statement, args...)
	return err
}

// fold removes case in Go, because the engines agree only on ASCII.
func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }

func micros(t *timestamppb.Timestamp) int64 { return t.AsTime().UnixMicro() }

func timestamp(micros int64) *timestamppb.Timestamp { return timestamppb.New(time.UnixMicro(micros)) }
