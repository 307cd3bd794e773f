package gateway_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/gateway"
	"github.com/assay/assay/services/mesh/meshtest"
)

func newGateway(t *testing.T, keys ...string) http.Handler {
	handler, err := gateway.New(gateway.Config{
		Ready:   func() error { return nil },
		Metrics: http.NotFoundHandler(),
		Routes:  []gateway.Routes{orchestratorv1.RegisterRunServiceHandler},
		Pages: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, "page "+r.URL.Path)
		}),
		Keys: keys, Loopback: true, AllowedHosts: []string{"Assay.Example"}, MaxRequestBytes: 100,
	}, meshtest.Start(t, nil).API())
	require.NoError(t, err)
	return handler
}

type headers = map[string]string

func send(handler http.Handler, route, body string, extra headers) *httptest.ResponseRecorder {
	verb, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(verb, "http://localhost:8000"+path, strings.NewReader(body))
	if body != "" {
		r.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	for name, value := range extra {
		r.Header.Set(name, value)
	}
	if host := extra["Host"]; host != "" {
		r.Host = host
	}
	if extra["Transfer-Encoding"] != "" {
		r.ContentLength = -1
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func TestRequests(t *testing.T) {
	const cancel = "POST /v1/runs/7/cancel"
	handler, large := newGateway(t), "{"+strings.Repeat(" ", 100)+"}"
	for name, c := range map[string]struct {
		route, body string
		headers     headers
		code        int
		want        string
	}{
		"snake case, zeros shown": {"GET /v1/runs", "", nil, 200, `"next_page_token"`},
		"page":                    {"GET /runs/7", "", nil, 200, "page /runs/7"},
		"OpenAPI":                 {"GET /openapi.json", "", nil, 200, `"/v1/runs"`},
		"unknown route":           {"GET /v1/nothing", "", nil, 404, "no route"},
		"wrong method":            {"DELETE /v1/runs", "", nil, 405, "DELETE"},
		"slash in an id":          {"GET /v1/runs/a%2Fb", "", nil, 404, "a/b"},
		"rule of the proto":       {"GET /v1/runs?page_size=-1", "", nil, 400, "page_size"},
		"misspelt parameter":      {"GET /v1/runs?pagesize=1", "", nil, 400, "pagesize"},
		"bad UTF-8 in the path":   {"GET /v1/runs/%FF", "", nil, 400, "UTF-8"},
		"bad UTF-8 in the query":  {"GET /v1/runs?subject=%FF", "", nil, 400, "UTF-8"},
		"no body":                 {cancel, "", nil, 404, "7"},
		"BOM":                     {cancel, "\ufeff{}\r\n", nil, 404, "7"},
		"misspelt field":          {cancel, `{"runid": "7"}`, nil, 400, "runid"},
		"text after the JSON":     {cancel, "{} {}", nil, 400, "JSON"},
		"too large":               {cancel, large, nil, 413, "ASSAY_MAX_REQUEST_MIB"},
		"too large, in chunks":    {cancel, large, headers{"Transfer-Encoding": "chunked"}, 413, "ASSAY_MAX_REQUEST_MIB"},
		"plain text":              {cancel, "{}", headers{"Content-Type": "text/plain"}, 415, "application/json"},
		"empty form":              {cancel, "", headers{"Content-Type": "application/x-www-form-urlencoded"}, 415, "application/json"},
		"another origin":          {cancel, "{}", headers{"Origin": "http://localhost:3000"}, 403, "another site"},
		"another site":            {cancel, "{}", headers{"Sec-Fetch-Site": "cross-site"}, 403, "another site"},
		"another site's image":    {"GET /v1/runs", "", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403, "another site"},
		"another origin's read":   {"GET /v1/runs", "", headers{"Origin": "https://other.example"}, 403, "another site"},
		"another site's link":     {"GET /runs/7", "", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200, "page"},
		"own origin":              {cancel, "{}", headers{"Origin": "http://localhost:8000"}, 404, "7"},
		"rebound name":            {"GET /v1/runs", "", headers{"Host": "other.example:8000"}, 403, "ASSAY_ALLOWED_HOSTS"},
		"allowed name":            {"GET /v1/runs", "", headers{"Host": "assay.example:8000"}, 200, "runs"},
		"IP address":              {"GET /v1/runs", "", headers{"Host": "[::1]:8000"}, 200, "runs"},
		"health by any name":      {"GET /healthz", "", headers{"Host": "other.example"}, 200, "ok"},
	} {
		t.Run(name, func(t *testing.T) {
			got := send(handler, c.route, c.body, c.headers)
			assert.Equal(t, c.code, got.Code, got.Body.String())
			assert.Contains(t, got.Body.String(), c.want)
		})
	}
}

func TestLargeUploadsShareBoundedRoom(t *testing.T) {
	const cancel = "/v1/runs/7/cancel"
	handler := newGateway(t)
	var uploads sync.WaitGroup
	var writers []*io.PipeWriter
	for range 8 {
		body, writer := io.Pipe()
		r := httptest.NewRequest(http.MethodPost, "http://localhost"+cancel, body)
		r.Header.Set("Content-Type", "application/json")
		uploads.Go(func() { handler.ServeHTTP(httptest.NewRecorder(), r) })
		// The second write returns once the first has been counted.
		for _, size := range []int{99, 0} {
			_, err := writer.Write(bytes.Repeat([]byte(" "), size))
			require.NoError(t, err)
		}
		writers = append(writers, writer)
	}
	refused := send(handler, "POST "+cancel, "{          }", nil)
	assert.Equal(t, http.StatusTooManyRequests, refused.Code)
	assert.NotEmpty(t, refused.Header().Get("Retry-After"))

	for _, writer := range writers {
		require.NoError(t, writer.Close())
	}
	uploads.Wait()
	assert.Equal(t, http.StatusNotFound, send(handler, "POST "+cancel, "{          }", nil).Code)
}

func TestSignIn(t *testing.T) {
	handler := newGateway(t, "open-sesame")
	visit := send(handler, "GET /runs/7?tab=a", "", headers{"Accept": "text/html"})
	assert.Equal(t, "/signin?next=%2Fruns%2F7%3Ftab%3Da", visit.Header().Get("Location"))
	assert.Equal(t, "page /signin", send(handler, "GET /signin", "", nil).Body.String())

	wrong := send(handler, "POST /signin", `{"key": "wrong"}`, nil)
	assert.Equal(t, http.StatusUnauthorized, wrong.Code)
	assert.Empty(t, wrong.Header().Get("Set-Cookie"))

	cookie, err := http.ParseSetCookie(send(handler, "POST /signin", `{"key": "open-sesame"}`, nil).Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly)
	assert.NotContains(t, cookie.Value, "open-sesame")
	signedIn := headers{"Cookie": cookie.Name + "=" + cookie.Value}
	assert.Equal(t, http.StatusOK, send(handler, "GET /v1/runs", "", signedIn).Code)
	assert.Equal(t, http.StatusUnauthorized, send(newGateway(t, "rotated"), "GET /v1/runs", "", signedIn).Code)
	assert.Contains(t, send(handler, "POST /signout", "", signedIn).Header().Get("Set-Cookie"), "Max-Age=0")
	assert.Equal(t, http.StatusUnauthorized, send(handler, "GET /v1/runs", "", signedIn).Code, "the old cookie")

	again, err := http.ParseSetCookie(send(handler, "POST /signin", `{"key": "open-sesame"}`, nil).Header().Get("Set-Cookie"))
	require.NoError(t, err)
	listed := send(handler, "GET /v1/runs", "", headers{"Cookie": again.Name + "=" + again.Value})
	assert.Equal(t, []any{http.StatusOK, "no-store"}, []any{listed.Code, listed.Header().Get("Cache-Control")})
}
