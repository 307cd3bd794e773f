package studio_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

const patience = 90 * time.Second

// chromium is the one browser that all tests share.
var chromium struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func sharedBrowser(t *testing.T) context.Context {
	t.Helper()
	names := []string{os.Getenv("ASSAY_TEST_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		testenv.Missing(t, "Chromium is not on PATH (or set ASSAY_TEST_CHROMIUM)")
	}
	chromium.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(names[found]), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("hide-scrollbars", true), chromedp.Flag("force-prefers-reduced-motion", true),
			chromedp.Flag("font-render-hinting", "none"),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // As root it won't start otherwise.
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, closeBrowser := chromedp.NewContext(allocator)
		chromium.ctx, chromium.err = ctx, chromedp.Do(ctx)
		chromium.stop = func() { closeBrowser(); release() }
	})
	require.NoError(t, chromium.err)
	return chromium.ctx
}

// A tab is one visitor, with storage and cookies of their own. It works controls by keyboard, so
// every test also shows that its path needs no mouse. Any complaint in the console fails the test.
type tab struct {
	t    *testing.T
	ctx  context.Context
	site string

	mu       sync.Mutex
	expected []string
}

func openTab(t *testing.T, site string) *tab {
	t.Helper()
	return newTab(sharedBrowser(t), t, site, chromedp.WithNewBrowserContext())
}

// sibling opens another tab of the same visitor.
func (b *tab) sibling() *tab {
	b.t.Helper()
	return newTab(b.ctx, b.t, b.site)
}

func newTab(parent context.Context, t *testing.T, site string, options ...chromedp.ContextOption) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, options...)
	b := &tab{t: t, ctx: ctx, site: site}
	require.NoError(t, chromedp.Do(ctx))
	messages, read := chromedp.Console(ctx), make(chan []string)
	go func() {
		var complaints []string
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error" || message.Type == "warning") {
				complaints = append(complaints, message.Text+" at "+message.URL)
			}
		}
		read <- complaints
	}()
	t.Cleanup(func() {
		closeTab()
		assert.Empty(t, slices.DeleteFunc(<-read, b.expects), "the console")
	})
	call(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.resize(1440)
	b.prefer("light")
	return b
}

// expect allows complaints that hold this text, as the browser makes for any request that fails.
func (b *tab) expect(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, text)
}

func (b *tab) expects(complaint string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.expected, func(text string) bool { return strings.Contains(complaint, text) })
}

func call[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, params)
	require.NoError(b.t, err)
	return result
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func try[T any](b *tab, function string, args ...any) (T, error) {
	encoded, _ := json.Marshal(append([]any{}, args...))
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
}

// eval calls a JavaScript function in the page.
func eval[T any](b *tab, function string, args ...any) T {
	b.t.Helper()
	result, err := try[T](b, function, args...)
	require.NoError(b.t, err)
	return result
}

// until waits for a JavaScript function to return true, also across a change of page.
func (b *tab) until(function string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(40 * time.Millisecond) {
		done, err := try[bool](b, function, args...)
		if done {
			return
		}
		if time.Now().After(deadline) {
			shown, _ := try[string](b, `() => document.body.innerText.slice(0, 3000)`)
			b.t.Fatalf("waited in vain for %q (%v). The page says:\n%s", args, cmp.Or(err, context.DeadlineExceeded), shown)
		}
	}
}

// find is JavaScript for the first visible element that matches a selector and holds a text.
const find = `[...document.querySelectorAll(selector)].find(e => e.checkVisibility() && (e.textContent + (e.ariaLabel ?? '')).includes(text))`

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.until(`(selector, text) => Boolean(`+find+`)`, selector, text)
}

func (b *tab) seeCount(selector string, count int) {
	b.t.Helper()
	b.until(`(selector, count) => document.querySelectorAll(selector).length === count`, selector, count)
}

func (b *tab) focus(selector, text string) {
	b.t.Helper()
	b.until(`(selector, text) => { const e = `+find+`; e?.focus(); return e?.tabIndex >= 0 && e === document.activeElement }`, selector, text)
}

// press works a button, link or summary with the Enter key.
func (b *tab) press(selector, text string) {
	b.t.Helper()
	b.focus(selector, text)
	b.keys(kb.Enter)
}

// doubleClick clicks a button twice, the second time once the first click's request has been answered.
func (b *tab) doubleClick(text string) {
	b.t.Helper()
	b.focus("button", text)
	eval[bool](b, `() => {
		const button = document.activeElement;
		new MutationObserver((_, observer) => button.ariaDisabled || (observer.disconnect(), button.click())).observe(button, {attributes: true});
		button.click();
		return true;
	}`)
}

func (b *tab) back() {
	b.t.Helper()
	eval[bool](b, `() => (history.back(), true)`)
}

func (b *tab) seeValue(selector, value string) {
	b.t.Helper()
	b.until(`(selector, value) => document.querySelector(selector)?.value === value`, selector, value)
}

// requirePlainWords fails if the page's own text, outside code, has a field's name, an enum's value or a decoder's error.
func (b *tab) requirePlainWords(page string) {
	b.t.Helper()
	assert.Empty(b.t, eval[[]string](b, `() => {
		const main = document.querySelector('main').cloneNode(true);
		for (const quoted of main.querySelectorAll('pre, code, textarea, .mono, .place, .as-written, th[scope=row]:has(+ td .trials), .finder-list')) quoted.remove();
		const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), found = [];
		while (walker.nextNode()) found.push(...walker.currentNode.data.match(/\b[a-z]+(_[a-z]+)+\b|\b[A-Z]+(_[A-Z]+)+\b|proto:|rpc error|\bundefined\b(?!:)|\[object|NaN/g) ?? []);
		return found.filter(name => !/^(LLM|ASSAY)_/.test(name)); // A setting goes by its name.
	}`), page)
}

func (b *tab) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// write replaces the text of a field.
func (b *tab) write(selector, text string) {
	b.t.Helper()
	b.focus(selector, "")
	eval[bool](b, `() => (document.activeElement.select(), true)`)
	call(b, input.InsertText, input.InsertTextParams{Text: text})
}

// choose moves to an option with the arrow keys.
func (b *tab) choose(selector, label string) {
	b.t.Helper()
	b.focus(selector, label)
	steps := eval[int](b, `label => [...document.activeElement.options].findIndex(o => o.text.startsWith(label)) - document.activeElement.selectedIndex`, label)
	b.keys(strings.Repeat(kb.ArrowDown, max(steps, 0)) + strings.Repeat(kb.ArrowUp, max(-steps, 0)))
}

func (b *tab) value(selector string) string {
	b.t.Helper()
	return eval[string](b, `selector => document.querySelector(selector).value`, selector)
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
}

func (b *tab) reload() {
	b.t.Helper()
	b.do(chromedp.Reload())
}

func (b *tab) resize(width int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 900))
}

// prefer sets the system's theme.
func (b *tab) prefer(theme string) {
	b.t.Helper()
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
}

// settle waits until nothing is loading and all is drawn.
func (b *tab) settle() {
	b.t.Helper()
	b.until(`async () => {
		await document.fonts.ready;
		for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
		return !document.querySelector('[aria-busy=true]');
	}`)
}

func (b *tab) clipboard() string {
	b.t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
		BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	require.NoError(b.t, err)
	return eval[string](b, `() => navigator.clipboard.readText()`)
}

// downloads returns the folder that this tab saves files in.
func (b *tab) downloads() string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	require.NoError(b.t, err)
	return dir
}
