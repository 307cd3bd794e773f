package studio_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/scripted"
)

func (b *tab) ask(question, tests string) {
	b.t.Helper()
	b.visit("/interactive")
	b.write("#question", question)
	b.write("#tests", tests)
	b.press("button", "Ask and verify")
}

// row returns the outcomes in one row of the matrix, as a screen reader gives them.
func (b *tab) row(test string) []string {
	b.t.Helper()
	b.see(".matrix-test", test)
	return eval[[]string](b, `(selector, text) => [...`+find+`.querySelectorAll('td [role=img]')].map(e => e.ariaLabel)`, ".matrix-test", test)
}

func TestAnAnswerComesWithItsEvidenceAndCanBeCopied(t *testing.T) {
	b := openTab(t, serve(t, model(t)).URL)
	b.ask(mergeQuestion, mergeTests)
	b.see(".answer.pass", "Verified against your tests")
	b.see(".notice", "Scripted replies")
	b.see(".lane.selected", "repair-0")
	b.see(".decisions", "repair-0 is the new best")
	b.see(".decisions", "better on your tests (75% against 50%)")
	b.see(".diff del", "merged[-1] = (merged[-1][0], end)")
	b.see(".diff ins", "max(end, merged[-1][1])")

	const nested = "merge([(1, 9), (2, 3)])"
	assert.ElementsMatch(t, []string{"Failed", "Failed", "Raised or died", "Passed"}, b.row(nested))
	assert.Equal(t, []string{"Passed", "Passed", "Passed", "Passed"}, b.row("merge([]) == []"))
	assert.Equal(t, 3, eval[int](b, `() => new Set([...document.querySelectorAll('.matrix :is(.pass, .fail) path')].map(e => e.getAttribute('d'))).size`),
		"each outcome has a shape of its own")
	b.press(".matrix button", nested)
	b.see(".matrix-detail .values", "[(1, 3)]")
	b.see(".matrix button:focus", nested)

	b.press("button", "Copy the answer")
	b.see(".toast", "Copied")
	assert.Equal(t, strings.TrimSpace(mergeCode), strings.TrimSpace(b.clipboard()))
}

func TestAFailedVerificationStillGivesItsBestAnswer(t *testing.T) {
	b := openTab(t, serve(t, scripted.Sequence(scripted.Code(mergeDraft))).URL)
	b.ask(mergeQuestion, mergeTests)
	b.see(".answer.fail", "Not verified: it fails your tests, passing 3 of 4")
	b.see(".listing", "Nothing changed")
	// Over plain HTTP from another machine, there is no clipboard API.
	eval[bool](b, `() => (navigator.clipboard.writeText = undefined, true)`)
	b.press("button", "Copy the answer")
	b.see(".toast", "Copied")
	assert.Equal(t, strings.TrimSpace(mergeDraft), strings.TrimSpace(b.clipboard()))

	b.expect("/v1/ask")
	b.write("#tests", "assert merge([]) ==")
	b.press("button", "Ask and verify")
	b.see("form [role=alert]", "line 1")
}

func TestADisagreementBecomesATestAndBackShowsEachRunWithItsOwnForm(t *testing.T) {
	// Only the first question's candidates include the lower median.
	b := openTab(t, serve(t, scripted.Sequence(
		scripted.Code(medianLower, "assert median([3, 1, 2]) == 2"), scripted.Code(medianMean, "assert median([1, 2, 3, 4]) == 2.5"))).URL)
	b.visit("/interactive")
	b.write("#question", medianQuestion)
	b.doubleClick("Ask and verify")
	b.see(".answer.info", "Self-verified, no independent ground truth")
	b.see(".run-foot", "of run 1")

	b.press(".dispute li:first-child button", "Make it a test")
	b.seeValue("#tests", "assert median([1, 2, 3, 4]) == 2.5\n")
	b.press(".dispute li:last-child button", "Make it a test")
	b.see(".toast", "in place of 1 test")
	b.seeValue("#tests", "assert median([1, 2, 3, 4]) == 2\n")
	b.see(".notice", "The form has changed")
	b.press("button", "Ask and verify")
	b.see(".answer.pass", "Verified against your tests")
	b.see(".answer", "(len(ordered) - 1) // 2")
	b.see(".lane.selected", "kept-0")
	b.see(".run-foot", "of run 2")

	b.write("#question", "Another question.")
	b.write("#tests", "assert median([1]) == 5")
	b.press("button", "Ask and verify")
	b.see(".answer.fail", "What to try nextNo candidate passes 1 of your 1 tests")
	b.back()
	b.see(".answer.pass", "Verified against your tests")
	assert.Equal(t, []string{medianQuestion, "assert median([1, 2, 3, 4]) == 2\n"}, []string{b.value("#question"), b.value("#tests")})
	b.back()
	b.see(".answer.info", "Self-verified")
	assert.Empty(t, b.value("#tests"))
}

func TestAModelThatIsDownIsNoVerdictAndTheRunResumes(t *testing.T) {
	var up atomic.Bool
	b := openTab(t, serve(t, func(scripted.Request) scripted.Reply {
		if up.Load() {
			return scripted.Code(mergeCode)
		}
		return scripted.Reply{Status: http.StatusServiceUnavailable, Text: "the model is loading"}
	}).URL)
	b.ask(mergeQuestion, mergeTests)
	b.see(".run-state", "System failure")
	b.see(".run-state", "the model is loading")
	b.seeCount(".answer, .icon-spinner", 0)
	up.Store(true)
	b.press("button", "Resume")
	b.see(".answer", "Verified against your tests")
}

func TestAReloadOrADroppedConnectionPicksTheRunUp(t *testing.T) {
	script, release := held(scripted.Sequence(scripted.Code(mergeCode)))
	target, err := url.Parse(serve(t, script).URL)
	require.NoError(t, err)
	var down atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	b := openTab(t, proxy.URL)
	b.ask(mergeQuestion, mergeTests)
	b.see(".lane", "Written")
	b.reload()
	b.see(".run-state", "Running")
	b.see(".lane", "Written")
	b.see(".lane", "The model is writing")
	assert.Equal(t, mergeTests, b.value("#tests"))

	b.expect("/watch")
	b.press("a", "The whole record")
	b.see(".timeline", "Model call")
	down.Store(true)
	proxy.CloseClientConnections()
	b.see(".run-state", "Reconnecting")
	release()
	down.Store(false)
	b.see(".answer", "Verified against your tests")
	b.see("#audit", "The record holds")
	b.until(`() => document.querySelector('#facts').innerText.includes('Events\n' + document.querySelectorAll('.timeline > li').length + '\n')`)
}

func TestMarkupShowsAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)></pre><script>alert(2)</script>&amp;`
	reply := scripted.Code("def f(x):\n    print('"+markup+"')\n    return '"+markup+"'", "assert f(0) == '"+markup+"'")
	reply.Text = markup + "\n" + reply.Text
	b := openTab(t, serve(t, scripted.Sequence(reply)).URL)
	b.ask("Explain "+markup, "import pytest\n\n@pytest.mark.parametrize('x', ['"+markup+"'])\ndef test_f(x):\n    assert f(x) == 1\n")
	b.see(".answer", markup)
	b.press(".matrix button", "test_f["+markup)
	b.see(".matrix-detail", markup)
	b.seeCount("main :is(img, script)", 0)

	b.press("a", "The whole record")
	b.see("h1", markup)
	b.press(".timeline summary", "Model call")
	b.see(".listing", "ReplyCopy"+markup)
	b.press(".timeline summary", "/generated")
	b.see(".listing", "stdoutCopy"+markup)
	b.seeCount("main :is(img, script)", 0)

	b.visit("/runs")
	b.see(".run-row", markup)
	b.seeCount("main :is(img, script)", 0)

	b.expect("Trusted")
	_, err := try[string](b, `() => document.body.innerHTML = '<b>'`)
	assert.ErrorContains(t, err, "TrustedHTML")
}
