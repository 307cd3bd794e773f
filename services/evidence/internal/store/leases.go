package store

import (
	"context"
	"database/sql"

	"google.golang.org/grpc/codes"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const microsPerSecond = 1e6

// AcquireLease takes or renews a run's lease, unless another owner's is still in force.
func (s *Store) AcquireLease(ctx context.Context, req *evidencev1.AcquireLeaseRequest) (*evidencev1.AcquireLeaseResponse, error) {
	res := &evidencev1.AcquireLeaseResponse{}
	return res, s.write(ctx, func(tx *sql.Tx) error {
		// Append takes the same lock, so a lease never changes hands in the middle of one.
		run, err := findRun(ctx, tx, req.GetRunId(), s.dialect.forUpdate)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO leases (run_id, owner, expires_at) VALUES ($1, $2, `+s.dialect.now+` + $3)
			ON CONFLICT (run_id) DO UPDATE SET owner = excluded.owner, expires_at = excluded.expires_at
			WHERE leases.owner = excluded.owner OR leases.expires_at <= `+s.dialect.now,
			run.GetId(), text(req.GetOwner()), int64(req.GetTtlSeconds()*microsPerSecond))
		if err != nil {
			return err
		}
		var remaining int64
		err = tx.QueryRowContext(ctx, "SELECT owner, expires_at - "+s.dialect.now+" FROM leases WHERE run_id = $1", run.GetId()).
			Scan((*text)(&res.Owner), &remaining)
		res.Acquired, res.RemainingSeconds = res.Owner == req.GetOwner(), float64(max(remaining, 0))/microsPerSecond
		return err
	})
}

// ReleaseLease frees a run's lease if owner has it.
func (s *Store) ReleaseLease(ctx context.Context, ref, owner string) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		run, err := findRun(ctx, tx, ref, s.dialect.forUpdate)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "DELETE FROM leases WHERE run_id = $1 AND owner = $2", run.GetId(), text(owner))
		return err
	})
}

// requireLease accepts an expired lease that nobody has taken over: its owner is still the only writer.
func requireLease(ctx context.Context, q querier, runID, owner string) error {
	var held bool
	err := q.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM leases WHERE run_id = $1 AND owner = $2)", runID, text(owner)).Scan(&held)
	if err == nil && !held {
		return refusal(codes.Aborted, "LEASE_LOST", "%q no longer holds the lease on run %s: another worker has taken it over", owner, runID)
	}
	return err
}
