package evidence_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/internal/testing/pgtest"
)

func BenchmarkRecord(b *testing.B) {
	for engine, newDatabase := range map[string]func(testing.TB) string{"sqlite": newSQLite, "postgresql": pgtest.URL} {
		b.Run(engine, func(b *testing.B) {
			b.Run("write", func(b *testing.B) { benchmarkWrites(b, newDatabase(b)) })
			for _, runs := range []int{100, 10000} {
				b.Run(fmt.Sprint("list-", runs), func(b *testing.B) { benchmarkFirstPage(b, open(b, newDatabase(b)), runs) })
			}
		})
	}
}

func benchmarkWrites(b *testing.B, url string) {
	r, payload := open(b, url), bytes.Repeat([]byte{'x'}, 1024)
	r.start(become(running))
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			cold := open(b, url)
			cold.start(become(running))
			require.NoError(b, cold.server.Close())
		}
	})
	b.Run("create-and-append", func(b *testing.B) {
		for b.Loop() {
			r.add(r.start(become(running)), &evidencev1.NewEvent{Key: "k", Type: "t", Payload: payload}, become(completed))
		}
	})
	b.Run("append-100", func(b *testing.B) {
		id := r.start(become(running))
		for n := 0; b.Loop(); n++ {
			events := make([]*evidencev1.NewEvent, 100)
			for i := range events {
				events[i] = &evidencev1.NewEvent{Key: fmt.Sprint(n, "/", i), Type: "t", Payload: payload}
			}
			r.add(id, events...)
		}
	})
}

func benchmarkFirstPage(b *testing.B, r *record, runs int) {
	for i := range runs {
		end := become(completed)
		end.Status.Verdict = corev1.Verdict(1 + i%2)
		r.create(&evidencev1.CreateRunRequest{Kind: []string{"check", "verified"}[i%2], Subject: fmt.Sprint("HumanEval/", i), Queue: "q", Events: batch(end)})
	}
	if !r.isSQLite() { // Autovacuum would do this within a minute.
		_, err := r.sql().Exec("ANALYZE")
		require.NoError(b, err)
	}
	for name, filter := range map[string]*evidencev1.RunFilter{
		"top-level":      {TopLevel: true},
		"kinds":          {Kinds: []string{"check", "verified"}},
		"rare-kind":      {Kinds: []string{"eval", "search"}, TopLevel: true},
		"rare-state":     {States: []corev1.RunState{failed, paused}, TopLevel: true, Kinds: []string{"check"}},
		"rare-verdict":   {Verdict: corev1.Verdict_VERDICT_UNVERIFIED, TopLevel: true},
		"rare-pair":      {Kinds: []string{"check"}, Verdict: corev1.Verdict_VERDICT_REJECTED},
		"orphans":        {States: []corev1.RunState{queued, running}, Queue: "q", Unleased: true},
		"common-subject": {Subject: "humaneval", TopLevel: true},
		"rare-subject":   {Subject: "mbpp", TopLevel: true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := r.ListRuns(b.Context(), &evidencev1.ListRunsRequest{Filter: filter})
				require.NoError(b, err)
			}
		})
	}
}
