package store

import (
	"cmp"
	"context"
	"fmt"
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
	query := s.listQuery(&p, req.GetFilter(), before, size+1)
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

// wantedClasses hops along the index from each class in use to the next, and keeps those whose first
// run meets the conditions. There are few classes, however many runs there are.
const wantedClasses = `WITH RECURSIVE classes (class) AS (
		SELECT min(class) FROM runs
		UNION ALL
		SELECT (SELECT min(class) FROM runs WHERE class > classes.class) FROM classes WHERE class IS NOT NULL
	), wanted AS MATERIALIZED (
		SELECT class FROM classes WHERE (SELECT TRUE %s FROM runs WHERE class >= classes.class ORDER BY class LIMIT 1)
	) `

// listQuery merges the newest runs of each matching class. Left to choose among an index for each
// column, both engines read the whole table for a combination that few runs have.
func (s *Store) listQuery(p *params, f *evidencev1.RunFilter, before int64, limit int) string {
	ofClass, ofRun := classConditions(p, f), s.runConditions(p, f)
	if f.GetParentId() != "" || (ofClass == "" && f.GetSubject() == "") {
		return fmt.Sprintf("%s WHERE number < %d%s%s ORDER BY number DESC LIMIT %d", selectRuns, before, ofRun, ofClass, limit)
	}
	return fmt.Sprintf(wantedClasses, ofClass) + selectRuns +
		" WHERE number IN (" + fmt.Sprintf(s.dialect.newestOfClasses, before, ofRun, limit) + ") ORDER BY number DESC"
}

func classConditions(p *params, f *evidencev1.RunFilter) (where string) {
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
	if f.GetTopLevel() {
		where += " AND parent_id = ''"
	}
	return where
}

func (s *Store) runConditions(p *params, f *evidencev1.RunFilter) (where string) {
	if f.GetParentId() != "" {
		where += " AND parent_id = " + p.add(text(f.GetParentId()))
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
