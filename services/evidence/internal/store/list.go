package store

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

const defaultPageSize = 50

// ListRuns returns a page of runs, newest first. A page's token is the number of the run before it,
// so new runs never shift a page.
func (s *Store) ListRuns(ctx context.Context, req *evidencev1.ListRunsRequest) (*evidencev1.ListRunsResponse, error) {
	before := int64(math.MaxInt32)
	if token := req.GetPageToken(); token != "" {
		var err error
		if before, err = strconv.ParseInt(token, 10, 32); err != nil || before < 1 {
			return nil, status.Errorf(codes.InvalidArgument, "the page token %.64q is not valid: pass the last page's next_page_token", token)
		}
	}
	size := int(cmp.Or(req.GetPageSize(), defaultPageSize))
	var p params
	query := selectRuns + " WHERE number < " + p.add(before) + s.conditions(&p, req.GetFilter()) +
		" ORDER BY number DESC LIMIT " + strconv.Itoa(size+1)
	res := &evidencev1.ListRunsResponse{}
	err := s.read(ctx, func(q querier) error {
		return each(ctx, q, query, p, func(r row) error {
			run, err := scanRun(r)
			res.Runs = append(res.Runs, run)
			return err
		})
	})
	if len(res.Runs) > size {
		res.Runs = res.Runs[:size]
		res.NextPageToken = strconv.Itoa(int(res.Runs[size-1].GetNumber()))
	}
	return res, err
}

func (s *Store) conditions(p *params, f *evidencev1.RunFilter) (where string) {
	if len(f.GetKinds()) > 0 {
		where += " AND kind IN (" + p.add(texts(f.GetKinds())...) + ")"
	}
	if len(f.GetStates()) > 0 {
		var states []any
		for _, state := range f.GetStates() {
			states = append(states, int32(state))
		}
		where += " AND state IN (" + p.add(states...) + ")"
	}
	if f.GetVerdict() != 0 {
		where += " AND verdict = " + p.add(int32(f.GetVerdict()))
	}
	if f.GetParentId() != "" {
		where += " AND parent_id = " + p.add(text(f.GetParentId()))
	}
	if f.GetTopLevel() {
		where += " AND parent_id = ''"
	}
	if f.GetQueue() != "" {
		where += " AND queue = " + p.add(text(f.GetQueue()))
	}
	if f.GetSubject() != "" {
		where += " AND " + s.dialect.position + "(subject_folded, " + p.add(text(fold(f.GetSubject()))) + ") > 0"
	}
	if f.GetUnleased() {
		where += " AND NOT EXISTS (SELECT 1 FROM leases WHERE run_id = runs.id AND expires_at > " + s.dialect.now + ")"
	}
	return where
}
