package studio_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/internal/testing/testenv"
)

var (
	screenshots = flag.String("screenshots", "", "the folder for TestScreenshots to write to")
	everyView   = flag.Bool("every-view", false, "shoot every page whole, at each width and in both themes")

	widths = []int64{375, 768, 1440}
	themes = []string{"light", "dark"}
)

// A view is a page in a state worth looking at.
type view struct {
	name string
	open func(*tab)
}

// gallery starts a site with one run of each kind, and returns a tab and every page.
func gallery(t *testing.T) (*tab, []view) {
	s, bare := serve(t, model(t)), serve(t, nil)
	builtin := object{"name": "builtin"}
	search := s.search(36)
	experiment := s.run("/v1/evals", object{"dataset": builtin, "settings": object{"task_limit": 6, "trials": 2, "seed": 1}})
	solve := func(mode string) string {
		script := object{
			"candidate-0/write": "def slugify(title):\n    return \"-\".join(title.lower().split())",
			"candidate-1/write": "import re\n\ndef slugify(title):\n    return re.sub(r\"\\W+\", \"-\", title.lower())",
			"candidate-2/write": "import re\nfrom unicodedata import normalize\n\ndef slugify(title):\n    text = normalize(\"NFD\", title.lower())\n" +
				"    text = re.sub(\"[\\u0300-\\u036f]\", \"\", text)\n    words = re.findall(\"[a-z0-9]+\", text)\n    return \"-\".join(words)",
		}
		return s.run("/v1/solve", object{"dataset": builtin, "task_id": "slugify", "mode": mode, "settings": object{"model": object{"script": script}}})
	}
	baseline, verified := solve("MODE_BASELINE"), solve("MODE_VERIFIED")
	review := s.run("/v1/review", object{"code": mergeDraft, "spec": "Merge the intervals that overlap or touch."})
	median := s.run("/v1/ask", object{"question": medianQuestion})

	models := s.run("/v1/evals", object{"dataset": builtin, "settings": object{"task_limit": 3, "modes": []string{"MODE_BASELINE"}, "models": []string{"strong", "weak"}}})
	score := s.score(slugifyReplies(t, 2)...)

	at := func(path, selector, text string) func(*tab) {
		return func(b *tab) { b.visit(path); b.see(selector, text) }
	}
	elsewhere := func(path, selector, text string) func(*tab) {
		return func(b *tab) { b.do(chromedp.Navigate(bare.URL + path)); b.see(selector, text) }
	}
	b := openTab(t, s.URL)
	b.expect("/nowhere")
	return b, []view{
		{"ask", func(b *tab) {
			b.ask(mergeQuestion, mergeTests)
			b.see(".answer", "Verified against your tests")
		}},
		{"ask-empty", at("/interactive", ".empty", "")},
		{"ask-disagreement", func(b *tab) {
			b.visit("/interactive?run=" + median)
			b.see(".decisions", "")
			b.press(".matrix button", "== 2.5")
		}},
		{"check", func(b *tab) {
			b.visit("/check")
			b.press("button", "A median with a bug")
			b.press("button.primary", "Check")
			b.press(".matrix button", "== 2.5")
		}},
		{"score", func(b *tab) {
			b.visit("/runs/" + score)
			b.press(".samples summary", "Error")
			b.press("summary", "Frozen settings")
		}},
		{"models", at("/evals/"+models, "canvas", "")},
		{"compare", at("/compare?run="+models+"&reference="+experiment, ".versus", "")},
		{"budget", func(b *tab) {
			b.visit("/evals/" + s.start("/v1/evals", object{"dataset": builtin, "options": object{"budget": object{"calls": 1}}}))
			b.see(".budget", "")
		}},
		{"home", at("/", ".run-row", "")},
		{"home-no-model", elsewhere("/", "#model", "")},
		{"tasks", at("/humaneval?dataset=builtin&task=slugify&baseline="+baseline+"&verified="+verified, ".decisions", "")},
		{"runs", at("/runs", ".run-row", "")},
		{"run", func(b *tab) {
			b.visit("/runs/" + baseline)
			b.see("#audit", "The record holds")
			b.press(".timeline summary", "Model call")
			b.press(".timeline summary", "/hidden")
		}},
		{"review", at("/runs/"+review, "#audit", "The record holds")},
		{"evaluations", at("/evals", ".run-row", "")},
		{"evaluation", at("/evals/"+experiment, "canvas", "")},
		{"searches", elsewhere("/searches", ".empty", "")},
		{"search", at("/searches/"+search, "#candidate .listing", "")},
		{"api", func(b *tab) {
			b.visit("/docs#CheckService_Check")
			b.press("[open] button", "Send")
			b.see(".reply", "200 OK")
		}},
		{"sign-in", at("/signin", "#key", "")},
		{"missing", at("/nowhere", "h1", "No such page")},
	}
}

// axeSource returns axe-core, which it installs on first use. It is no part of the product.
func axeSource(t *testing.T) string {
	tools := filepath.Join(testenv.Root(t), "tools", "studio")
	path := filepath.Join(tools, "node_modules", "axe-core", "axe.min.js")
	if _, err := os.Stat(path); err != nil {
		install := exec.CommandContext(t.Context(), testenv.Program(t, "npm"), "ci", "--prefix", tools, "--ignore-scripts", "--no-audit", "--no-fund")
		if output, err := install.CombinedOutput(); err != nil {
			testenv.Missing(t, "axe-core can't be installed: %v\n%s", err, output)
		}
	}
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(source)
}

func TestEveryPageIsAccessibleAndFitsEveryWidth(t *testing.T) {
	b, views := gallery(t)
	requireAccessible(t, b, views)
}

func requireAccessible(t *testing.T, b *tab, views []view) {
	axe := axeSource(t)
	for _, v := range views {
		v.open(b)
		// The one shows the API's names, and the other a caveat that names a file.
		if v.name != "api" && v.name != "project" {
			b.requirePlainWords(v.name)
		}
		eval[bool](b, "() => {"+axe+"\nreturn true }")
		// One theme is checked wide and the other narrow, which covers both layouts too.
		for i, width := range slices.Backward(widths) {
			b.resize(width)
			b.prefer(themes[min(i, 1)])
			b.settle()
			assert.LessOrEqual(t, eval[int64](b, `() => document.documentElement.scrollWidth`), width, "%s scrolls sideways", v.name)
			if i == 1 {
				continue
			}
			assert.Empty(t, eval[[]string](b, `async () => (await axe.run({resultTypes: ['violations'], preload: false})).violations
				.flatMap(v => v.nodes.slice(0, 3).map(n => [v.impact, v.id, n.html.slice(0, 160), n.failureSummary].join(' | ')))`), "%s at %d px", v.name, width)
		}
		b.resize(1440)
	}
}

// TestScreenshots is `make screenshots`.
func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("only with -screenshots FOLDER")
	}
	b, views := gallery(t)
	shoot(t, b, views)
}

func shoot(t *testing.T, b *tab, views []view) {
	require.NoError(t, os.MkdirAll(*screenshots, 0o755))
	published := map[string]struct {
		theme  string
		height float64
	}{"ask": {"light", 1200}, "tasks": {"light", 1240}, "evaluation": {"light", 1120}, "search": {"dark", 1340}}

	for _, v := range views {
		save := func(name, theme string, width int64, height float64) {
			t.Helper()
			b.resize(width)
			b.prefer(theme)
			eval[bool](b, `() => (document.activeElement.blur(), scrollTo(0, 0), true)`)
			b.settle()
			height = min(height, eval[float64](b, `() => document.documentElement.scrollHeight`))
			shot := call(b, page.CaptureScreenshot, page.CaptureScreenshotParams{
				Clip: &page.Viewport{Width: float64(width), Height: height, Scale: 1}, CaptureBeyondViewport: new(true),
			})
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, name+".png"), shot.Data, 0o644))
		}
		if best, ok := published[v.name]; ok && !*everyView {
			v.open(b)
			save(v.name, best.theme, 1440, best.height)
		} else if *everyView {
			v.open(b)
			for _, width := range widths {
				for _, theme := range themes {
					save(fmt.Sprintf("%s-%d-%s", v.name, width, theme), theme, width, 3600)
				}
			}
		}
	}
}
