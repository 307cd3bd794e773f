package studio_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/config"
	"github.com/assay/assay/services/internal/testing/scripted"
)

const (
	firstKey  = "a-key-that-only-this-test-uses"
	secondKey = "another-key-that-only-this-test-uses"
)

func serveWithKeys(t *testing.T) *site {
	return serveWith(t, scripted.Sequence(scripted.Code(mergeCode)), config.Values{"ASSAY_API_KEYS": firstKey + "," + secondKey})
}

func (b *tab) signIn(key string) {
	b.t.Helper()
	b.write("#key", key)
	b.keys(kb.Enter)
	b.see("button", "Sign out")
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	s := serveWithKeys(t)
	b := openTab(t, s.URL)
	b.expect("401")
	b.visit("/runs?kind=ask")
	b.write("#key", "a wrong key")
	b.keys(kb.Enter)
	b.see("[role=alert]", "key")
	b.signIn(firstKey)
	b.see(".empty", "No run matches")

	// A draft outlasts its session, for the same key alone.
	for _, next := range []struct{ key, draft string }{{firstKey, "A draft."}, {secondKey, ""}} {
		b.visit("/interactive")
		b.write("#question", "A draft.")
		eval[bool](b, `async () => (await fetch('/signout', {method: 'POST'})).ok`)
		b.press("button", "Ask and verify")
		b.signIn(next.key)
		b.seeValue("#question", next.draft)
	}

	b.visit("/docs#CheckService_Check")
	b.press("[open] button", "Copy as curl")
	b.see(".toast", "ASSAY_API_KEY")
	assert.Contains(t, b.clipboard(), `-H "Authorization: Bearer $ASSAY_API_KEY"`)
	b.press("button", "Sign out")
	b.see("h1", "Sign in")

	// The same server under another name is another site, where a visitor is never sent.
	address, err := url.Parse(s.URL)
	require.NoError(t, err)
	b.visit("/signin?next=//localhost:" + address.Port() + "/runs")
	b.signIn(firstKey)
	assert.Equal(t, s.URL+"/", eval[string](b, `() => location.href`))
}

func TestSigningOutLeavesNothingBehind(t *testing.T) {
	// Without the header that forbids it, the browser keeps pages in its back/forward cache, as some do regardless.
	target, err := url.Parse(serveWithKeys(t).URL)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = func(reply *http.Response) error {
		if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
			reply.Header.Set("Cache-Control", "no-cache")
		}
		return nil
	}
	proxy := httptest.NewServer(forward)
	t.Cleanup(proxy.Close)

	b := openTab(t, proxy.URL)
	b.expect("401")
	b.visit("/signin")
	b.signIn(firstKey)
	b.ask(mergeQuestion, mergeTests)
	b.see(".answer", "Verified against your tests")
	eval[bool](b, `() => (addEventListener('pageshow', e => sessionStorage.setItem('restored', e.persisted + ' ' + document.body.textContent)), true)`)
	b.press("a", "The whole record")
	b.see("#audit", "The record holds")
	other := b.sibling()
	other.expect("401")
	other.visit("/runs/1")
	other.see(".matrix", "merge([])")
	assert.NotContains(t, eval[string](other, `() => document.title`), "merge")

	b.press("button", "Sign out")
	b.see("h1", "Sign in")
	other.see("h1", "Sign in")
	b.back()
	b.until(`() => location.search.includes('interactive') && Boolean(document.querySelector('#key'))`)
	assert.Equal(t, "true ", eval[string](b, `() => sessionStorage.getItem('restored')`), "the page came from the cache, and was blank")

	b.signIn(secondKey)
	b.see(".notice", "tests of its own")
	assert.Empty(t, b.value("#tests"))
	assert.NotContains(t, eval[string](b, `() => JSON.stringify([history.state, sessionStorage, localStorage, document.body.innerText])`), "(1, 9), (2, 3)")
	b.press("a", "The whole record")
	b.see("#audit", "Your export leaves out private tests")
}
