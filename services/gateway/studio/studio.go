// Package studio serves the web pages. They are static: all that they show comes from the public API.
package studio

import (
	"bytes"
	_ "embed" // for the shell
	"html/template"
	"net/http"
	"strings"
	"sync"
)

// policy allows no inline script or style and no other host. Trusted Types makes the browser refuse
// innerHTML and its kin, so that no text can become markup even by mistake.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// A page is the shell with one module of static/pages in it.
type page struct {
	Path   string
	Module string
	Title  string
	// Label is its name in the menu, if it is listed there.
	Label string
}

var (
	pages = []page{
		{Path: "/{$}", Module: "home", Title: "Verify AI-written code"},
		{Path: "/check", Module: "check", Title: "Check", Label: "Check"},
		{Path: "/interactive", Module: "ask", Title: "Ask", Label: "Ask"},
		{Path: "/humaneval", Module: "tasks", Title: "Tasks", Label: "Tasks"},
		{Path: "/runs", Module: "runs", Title: "Runs", Label: "Runs"},
		{Path: "/runs/{id}", Module: "run", Title: "Run"},
		{Path: "/evals", Module: "evals", Title: "Evaluations", Label: "Evaluations"},
		{Path: "/evals/{id}", Module: "eval", Title: "Evaluation"},
		{Path: "/compare", Module: "compare", Title: "Compare runs"},
		{Path: "/searches", Module: "searches", Title: "Searches", Label: "Searches"},
		{Path: "/searches/{id}", Module: "search", Title: "Search"},
		{Path: "/docs", Module: "docs", Title: "API reference", Label: "API"},
	}
	signIn  = page{Path: "/signin", Module: "signin", Title: "Sign in"}
	missing = page{Module: "missing", Title: "No such page"}
)

//go:embed shell.html.tmpl
var shellSource string

var shell = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("shell").Funcs(template.FuncMap{"within": strings.HasPrefix}).Parse(shellSource))
})

// New returns the handler of the pages and their files.
func New() http.Handler {
	mux := http.NewServeMux()
	for _, p := range pages {
		mux.Handle("GET "+p.Path, p.handler(http.StatusOK, "/assets/", pages))
	}
	mux.HandleFunc("GET /assets/{version}/{file...}", serveAsset)
	// Only /signin and what is under it can be reached without a key.
	mux.Handle("GET /signin", signIn.handler(http.StatusOK, "/signin/assets/", nil))
	mux.HandleFunc("GET /signin/assets/{version}/{file...}", serveAsset)
	mux.Handle("/signin/", http.NotFoundHandler())
	mux.Handle("/", trimSlash(missing.handler(http.StatusNotFound, "/assets/", pages)))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	})
}

func (p page) handler(status int, assets string, menu []page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var html bytes.Buffer
		if err := shell().Execute(&html, map[string]any{"Page": p, "Menu": menu, "Assets": assets + assetVersion()}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w) // It fails only when the client has gone.
	})
}

// trimSlash sends /runs/ to /runs.
func trimSlash(otherwise http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, p := range pages {
			if p.Label != "" && r.URL.Path == p.Path+"/" {
				target := *r.URL
				target.Path, target.RawPath = p.Path, ""
				http.Redirect(w, r, target.RequestURI(), http.StatusMovedPermanently)
				return
			}
		}
		otherwise.ServeHTTP(w, r)
	})
}
