//go:build long

package studio_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
	"github.com/assay/assay/services/mesh"
)

// store adds finished runs straight to the record.
func (s *site) store(runs int) {
	evidence := evidencev1.NewEvidenceServiceClient(s.Conn(mesh.Evidence))
	done := &corev1.RunStatus{State: corev1.RunState_RUN_STATE_COMPLETED, Verdict: corev1.Verdict_VERDICT_ACCEPTED, Message: "passed"}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range runs {
		group.Go(func() error {
			_, err := evidence.CreateRun(s.t.Context(), &evidencev1.CreateRunRequest{
				Kind: "verified", Subject: fmt.Sprint("HumanEval/", i),
				Events: []*evidencev1.NewEvent{{Key: "completed", Type: "assay.orchestrator.v1.RunStopped", Payload: []byte("{}"), Status: done}},
			})
			return err
		})
	}
	require.NoError(s.t, group.Wait())
}

// fetched returns how long a route took, and how long after the start of the page it had arrived, in milliseconds.
func (b *tab) fetched(route string) [2]float64 {
	return eval[[2]float64](b, `route => {
		const entry = performance.getEntriesByType('resource').find(e => e.name.includes(route));
		return [entry.duration, entry.responseEnd];
	}`, route)
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func TestScaleOfHistory(t *testing.T) {
	sizes := []int{100, 10000}
	var sites []*site
	for _, size := range sizes {
		s := serve(t, nil)
		s.store(size)
		sites = append(sites, s)
	}
	b := openTab(t, "")
	var calls, pages [2][]float64
	for range 11 {
		for i, s := range sites {
			b.do(chromedp.Navigate(s.URL + "/runs"))
			b.see(".run-row:first-child", fmt.Sprint("#", sizes[i]))
			times := b.fetched("/v1/runs")
			calls[i], pages[i] = append(calls[i], times[0]), append(pages[i], times[1])
		}
	}
	for i, size := range sizes {
		t.Logf("%d runs: the call takes %.1f ms, and the page has its rows after %.0f ms", size, median(calls[i]), median(pages[i]))
	}
}

func TestScaleOfASearch(t *testing.T) {
	s := serve(t, model(t))
	b := openTab(t, s.URL)
	b.visit("/searches/" + s.search(1000))
	b.see(".figures", "1,000 of 1,000")
	b.see("#candidate .listing", "")
	t.Logf("the first candidate's code has arrived after %.0f ms", b.fetched("/candidates/")[1])

	t.Logf("a move in the tree takes %.0f ms to draw", median(eval[[]float64](b, `async () => {
		const times = [];
		for (let i = 0; i < 21; i++) {
			const start = performance.now();
			document.querySelector('#lineage').dispatchEvent(new KeyboardEvent('keydown', {key: i % 2 ? 'PageUp' : 'PageDown'}));
			await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
			times.push(performance.now() - start);
		}
		return times;
	}`)))
	b.focus("#lineage", "")
	b.keys(kb.Home)
	b.see("#candidate", "Code of c1Copy")
	assert.Less(t, eval[int](b, `() => document.querySelectorAll('[role=treeitem]').length`), 100, "only the rows in view are drawn")
}
